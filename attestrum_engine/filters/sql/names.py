"""What a filter's column names, type names and literals stand for."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal

import polars as pl
from sqlglot import exp

from attestrum_engine.base.names import CHOICES
from attestrum_engine.filters.columns.declared import column_advice
from attestrum_engine.filters.spellings import label_of
from attestrum_engine.filters.sql import casts, numbers, texts
from attestrum_engine.filters.sql.values import Kind, Refused, Value, constant

_TYPES = {
    **dict.fromkeys(("SMALLINT", "INT", "BIGINT"), Kind.INTEGER),
    **dict.fromkeys(("TEXT", "VARCHAR"), Kind.TEXT),
    **dict.fromkeys(("TIMESTAMP", "TIMESTAMPTZ", "DATETIME"), Kind.TIMESTAMP),
    "BOOLEAN": Kind.BOOLEAN,
    "DECIMAL": Kind.NUMERIC,
    "FLOAT": Kind.REAL,
    "DOUBLE": Kind.DOUBLE,
    "DATE": Kind.DATE,
    "TIME": Kind.TIME_OF_DAY,
    "INTERVAL": Kind.INTERVAL,
}


def column(node: exp.Column, columns: Mapping[str, pl.DataType]) -> Value:
    """The column that a name stands for. A signal needs no `signals.` before its name."""
    name = ".".join(part.name.lower() for part in node.parts)
    if name.startswith("fields."):
        name = _field_called(".".join(["fields", *(part.name for part in node.parts[1:])]), columns)
    group = columns.get("signals")
    signals = dict(group.to_schema()) if isinstance(group, pl.Struct) else {}
    if name in columns:
        return _typed(name, pl.col(name), columns[name])
    if (signal := name.removeprefix("signals.")) in signals:
        return _typed(signal, pl.col("signals").struct.field(signal), signals[signal])
    advice = column_advice(name, [*columns, *(f"signals.{signal}" for signal in signals)])
    quotes = " Text goes in single quotes." if node.arg_key != "this" else ""
    raise Refused(f"There is no column {name}.{quotes} {advice}")


def _field_called(written: str, columns: Mapping[str, pl.DataType]) -> str:
    """The kept field that a name stands for. Any letter case will do, if only one field fits."""
    alike = [name for name in columns if name.lower() == written.lower()]
    return alike[0] if len(alike) == 1 else written


def _typed(name: str, expr: pl.Expr, dtype: object) -> Value:
    if dtype == pl.String:
        codes = CHOICES.get(label_of(name))
        choices = frozenset(codes) if codes else None
        return Value(Kind.TEXT, expr, labels=frozenset({name}), choices=choices)
    if dtype == pl.Boolean:
        return Value(Kind.BOOLEAN, expr)
    if dtype == pl.Float64:
        return Value(Kind.DOUBLE, expr)
    if dtype == pl.Datetime("ms"):
        return Value(Kind.TIMESTAMP, expr.cast(pl.Int64) * 1000)
    if isinstance(dtype, pl.DataType) and dtype.is_integer():
        return Value(Kind.INTEGER, expr if dtype == pl.Int64 else expr.cast(pl.Int64))
    return Value(Kind.NESTED, expr)


def literal(node: exp.Literal) -> Value:
    if node.is_string:
        return constant(Kind.UNKNOWN, node.name)
    number = numbers.read_number(node.name)
    if node.name.isdigit() and number < 1 << 63:
        return constant(Kind.INTEGER, int(number))
    try:
        return numbers.decimal_constant(number)
    except Refused:
        # Such as 1e100: too long to calculate with exactly, but a fair bound.
        around = node.parent.parent if isinstance(node.parent, exp.Neg) else node.parent
        is_bound = isinstance(around, exp.Predicate)
        if not is_bound or Decimal(repr(float(number))) != number:
            raise
        return constant(Kind.DOUBLE, float(number))


def cast_to(value: Value, target: exp.DataType) -> Value:
    kind = _TYPES.get(target.this.name)
    written = [parameter.name for parameter in target.expressions]
    sizes = [int(size) for size in written if size.isdecimal() and 0 < len(size) < 9]
    if kind and not written:
        return casts.cast(value, kind)
    if kind == Kind.NUMERIC and len(sizes) == len(written) <= 2:
        scale = sizes[1] if len(sizes) == 2 else 0
        return casts.to_decimal(value, sizes[0], scale)
    if kind == Kind.TEXT and len(sizes) == len(written) == 1:
        text = casts.cast(value, kind)
        return replace(texts.left(text, constant(Kind.INTEGER, sizes[0])), labels=text.labels)
    raise Refused(f"A filter has no type {target.sql('postgres')[:40].lower()}.")
