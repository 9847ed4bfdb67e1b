"""From one SQL type to another: where a filter says CAST, and where SQL does so unasked."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from attestrum_engine.filters.sql import numbers, times
from attestrum_engine.filters.sql.values import (
    FLOATS,
    MOMENTS,
    NUMBERS,
    Kind,
    Refused,
    Value,
    constant,
    derived,
    per_batch,
    per_row,
)

_SPACE = " \t\n\r\v\f"


def _read_boolean(text: str) -> bool:
    word = text.strip(_SPACE).lower()
    if word in ("1", "on") or (word and ("true".startswith(word) or "yes".startswith(word))):
        return True
    if word in ("0", "of", "off") or (word and ("false".startswith(word) or "no".startswith(word))):
        return False
    raise Refused(f"'{text[:40]}' is neither true nor false.")


def _read_integers(texts: pl.Series) -> pl.Series:
    integers = texts.str.strip_chars(_SPACE).cast(pl.Int64, strict=False)
    if integers.null_count() > texts.null_count():
        text = texts.filter(integers.is_null()).drop_nulls()[0]
        raise Refused(f"{text[:40]!r} is not a whole number of 64 bits.")
    return integers


_READERS: dict[Kind, Callable[[str], object]] = {
    Kind.BOOLEAN: _read_boolean,
    Kind.DOUBLE: numbers.read_float,
    Kind.DATE: times.read_date,
    Kind.TIMESTAMP: times.read_timestamp,
    Kind.TIME_OF_DAY: times.read_time_of_day,
}


def cast(value: Value, kind: Kind) -> Value:
    if value.kind == kind:
        return value
    if value.kind == Kind.UNKNOWN and kind == Kind.TEXT:
        return replace(value, kind=kind)
    if value.kind == Kind.UNKNOWN and value.constant is None and kind != Kind.NESTED:
        return constant(kind, None)
    if kind == Kind.REAL:
        return numbers.single_precision(cast(value, Kind.DOUBLE))
    if value.kind in (Kind.UNKNOWN, Kind.TEXT):
        result = _from_text(value, kind)
    elif kind == Kind.TEXT:
        result = _to_text(value)
    elif value.kind in MOMENTS:
        result = _from_moment(value, kind)
    else:
        result = _from_number(value, kind)
    if result is None:
        raise Refused(f"A filter can't turn {value.kind.value} into {kind.value}.")
    return result


def to_decimal(value: Value, precision: int, scale: int) -> Value:
    """The cast to numeric(precision, scale)."""

    def check(digits: pl.Series) -> pl.Series:
        if (digits.abs() >= pl.Series([10**precision], dtype=pl.Int128)).any():
            raise Refused(f"A number does not fit in numeric({precision}, {scale}).")
        return digits

    if not 0 <= scale <= precision <= numbers.DIGITS:
        raise Refused(f"A decimal number has at most {numbers.DIGITS} digits.")
    if value.kind in FLOATS:
        rounded = numbers.float_as_decimal(value, scale)
    elif value.kind in (Kind.UNKNOWN, Kind.TEXT):
        rounded = numbers.text_as_decimal(value, scale)
    else:
        rounded = numbers.rescaled(cast(value, Kind.NUMERIC), scale)
    return replace(per_batch(Kind.NUMERIC, check, rounded), scale=scale)


def _from_text(text: Value, kind: Kind) -> Value | None:
    if kind == Kind.INTEGER:
        return per_batch(kind, _read_integers, text)
    if kind == Kind.NUMERIC:
        return numbers.text_as_decimal(text, None)
    if kind == Kind.INTERVAL and text.constant is not None:
        return times.read_interval(text.constant)
    return per_row(kind, _READERS[kind], text) if kind in _READERS else None


def _to_text(value: Value) -> Value | None:
    if value.kind in (Kind.BOOLEAN, Kind.INTEGER):
        return derived(Kind.TEXT, value.expr.cast(pl.String), value)
    return times.as_text(value) if value.kind in (*MOMENTS, Kind.TIME_OF_DAY) else None


def _from_moment(moment: Value, kind: Kind) -> Value | None:
    if kind == Kind.TIMESTAMP:
        return replace(moment, kind=kind)
    if kind == Kind.DATE:
        return derived(kind, moment.expr // times.DAY * times.DAY, moment)
    return derived(kind, moment.expr % times.DAY, moment) if kind == Kind.TIME_OF_DAY else None


def _from_number(number: Value, kind: Kind) -> Value | None:
    match number.kind, kind:
        case Kind.BOOLEAN, Kind.INTEGER:
            return derived(kind, number.expr.cast(pl.Int64), number)
        case Kind.INTEGER, Kind.BOOLEAN:
            return derived(kind, number.expr != 0, number)
        case Kind.INTEGER, Kind.NUMERIC:
            return numbers.widened(number)
        case Kind.INTEGER | Kind.REAL, Kind.DOUBLE:
            return derived(kind, number.expr.cast(pl.Float64), number)
        case Kind.NUMERIC, Kind.INTEGER:
            return numbers.in_64_bits(numbers.rescaled(number, 0))
        case Kind.NUMERIC, Kind.DOUBLE:  # By way of text, which rounds only once.
            written = number.expr.cast(pl.String) + f"e-{number.scale}"
            return derived(kind, written.cast(pl.Float64), number)
        case Kind.REAL | Kind.DOUBLE, Kind.INTEGER:
            return numbers.nearest_integer(number)
        case Kind.REAL | Kind.DOUBLE, Kind.NUMERIC:
            return numbers.float_as_decimal(number, None)
    return None


def expect(value: Value, kind: Kind, where: str) -> Value:
    """An operand of the operator or function `where`, which must be of this kind."""
    if value.kind not in (kind, Kind.UNKNOWN):
        raise Refused(f"{where} needs {kind.value}, and is given {value.kind.value}.")
    return cast(value, kind)


def common_kind(values: Sequence[Value], verb: str) -> Kind:
    """The kind that all the values convert to without a CAST. `verb` is for the message."""
    kinds = list(dict.fromkeys(value.kind for value in values if value.kind != Kind.UNKNOWN))
    if Kind.NESTED in kinds:
        raise Refused(f"A filter can't {verb} {Kind.NESTED.value}.")
    if len(kinds) <= 1:
        return kinds[0] if kinds else Kind.TEXT
    for family in NUMBERS, MOMENTS:
        if set(kinds) <= set(family):
            return max(kinds, key=family.index)
    if Kind.TIMESTAMP in kinds and set(kinds) & set(NUMBERS):
        raise Refused("One side is a time, and one a number. Write a time as '2023-01-31'.")
    raise Refused(f"A filter can't {verb} {kinds[0].value} with {kinds[1].value}.")


def operator_kind(left: Value, right: Value, verb: str) -> Kind:
    """As `common_kind`, but an operator works in single precision only if neither side has more."""
    kind = common_kind([left, right], verb)
    is_mixed = not {left.kind, right.kind} <= {Kind.REAL, Kind.UNKNOWN}
    return Kind.DOUBLE if kind == Kind.REAL and is_mixed else kind


def all_as(kind: Kind, values: Sequence[Value]) -> list[Value]:
    """The values in one form, so that polars can compare them or choose among them."""
    converted = [cast(value, kind) for value in values]
    if kind != Kind.NUMERIC:
        return converted
    scale = max(value.scale for value in converted)
    return [numbers.rescaled(value, scale) for value in converted]
