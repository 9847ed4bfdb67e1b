"""A part of a filter: its SQL type, and the polars expression that computes it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import polars as pl
from polars.exceptions import InvalidOperationError


class Refused(Exception):
    """The filter, or a value that it meets, has no meaning. The text says why."""


class Kind(Enum):
    """The SQL types, as messages name them."""

    UNKNOWN = "text in quotes"  # Or NULL. Either takes the type of what it stands beside.
    BOOLEAN = "a condition"
    TEXT = "text"
    INTEGER = "a whole number"
    NUMERIC = "a decimal number"
    REAL = "a single-precision number"
    DOUBLE = "a floating-point number"
    DATE = "a date"
    TIMESTAMP = "a time"
    TIME_OF_DAY = "a time of day"
    INTERVAL = "an interval"
    NESTED = "a list or a group of fields"


NUMBERS = (Kind.INTEGER, Kind.NUMERIC, Kind.REAL, Kind.DOUBLE)
"""Each converts to the later ones without a CAST."""
FLOATS = (Kind.REAL, Kind.DOUBLE)
MOMENTS = (Kind.DATE, Kind.TIMESTAMP)

STORED: dict[Kind, pl.DataType] = {
    **dict.fromkeys((Kind.UNKNOWN, Kind.TEXT), pl.String()),
    **dict.fromkeys(FLOATS, pl.Float64()),
    **dict.fromkeys((Kind.INTEGER, *MOMENTS, Kind.TIME_OF_DAY, Kind.INTERVAL), pl.Int64()),
    Kind.BOOLEAN: pl.Boolean(),
    Kind.NUMERIC: pl.Int128(),
}
"""Times and intervals are microseconds. A decimal number is its digits, without the point."""


@dataclass(frozen=True, eq=False)
class Value:
    kind: Kind
    expr: pl.Expr
    is_constant: bool = False
    constant: Any = None
    scale: int = 0
    """How many digits of a decimal number follow its point."""
    months: int = 0
    """The part of an interval that has no fixed length."""
    labels: frozenset[str] = frozenset()
    """The columns whose text this passes on."""
    choices: frozenset[str] | None = None
    """Every text that this can be, where it comes from a column of codes."""


def constant(kind: Kind, value: object, *, scale: int = 0, months: int = 0) -> Value:
    return Value(kind, pl.lit(value, STORED[kind]), True, value, scale, months)


def derived(kind: Kind, expr: pl.Expr, *operands: Value, scale: int = 0) -> Value:
    """The result of an operation. One on constants is worked out now, so its faults show at once."""
    if all(operand.is_constant for operand in operands):
        return constant(kind, pl.select(expr).item(), scale=scale)
    return Value(kind, expr, scale=scale)


def per_batch(kind: Kind, function: Callable[..., pl.Series], *operands: Value) -> Value:
    """An operation on whole series, which may raise `Refused`."""

    def apply(rows: pl.Series) -> pl.Series:
        try:
            return function(*rows.struct.unnest())
        except Refused as fault:  # Callers know polars's errors as those of a filter.
            raise InvalidOperationError(str(fault)) from None

    together = pl.struct(operand.expr.alias(str(n)) for n, operand in enumerate(operands))
    return derived(kind, together.map_batches(apply, STORED[kind], is_elementwise=True), *operands)


def per_row(kind: Kind, function: Callable[..., object], *operands: Value) -> Value:
    """An operation that polars lacks, done in Python. It is null where an operand is."""

    def answer(row: tuple[object, ...]) -> object:
        return None if None in row else function(*row)

    def apply(*columns: pl.Series) -> pl.Series:
        rows = list(zip(*(column.to_list() for column in columns), strict=True))
        answers = {row: answer(row) for row in dict.fromkeys(rows)}
        return pl.Series([answers[row] for row in rows], dtype=STORED[kind])

    if all(operand.is_constant for operand in operands):
        return constant(kind, answer(tuple(operand.constant for operand in operands)))
    return per_batch(kind, apply, *operands)


class Bindings:
    """Names for values that are used twice, so that each is computed once.

    Without them, nesting would double the work at each level.
    """

    MOST = 1000

    def __init__(self) -> None:
        self._steps: dict[str, pl.Expr] = {}

    def bind(self, value: Value) -> Value:
        """The same value, as a column that is computed once."""
        if value.is_constant or value.expr.meta.is_column():
            return value
        if len(self._steps) == self.MOST:
            raise Refused("The condition has too many steps. For a long list, use IN.")
        name = f"step {len(self._steps)}"
        self._steps[name] = value.expr
        return replace(value, expr=pl.col(name))

    def around(self, condition: pl.Expr, kind: pl.DataType = STORED[Kind.BOOLEAN]) -> pl.Expr:
        """The condition and its steps as one expression, over a manifest's own columns."""
        steps = self._steps
        if not steps:
            return condition

        # Not with `struct.with_fields`, which takes seconds to plan a hundred steps.
        def apply(rows: pl.Series) -> pl.Series:
            frame = rows.struct.unnest()
            for name, step in steps.items():
                frame = frame.with_columns(step.alias(name))
            return frame.with_columns(answer=condition)["answer"]

        read = {name for part in (*steps.values(), condition) for name in part.meta.root_names()}
        columns = pl.struct(sorted(read - steps.keys()))
        return columns.map_batches(apply, kind, is_elementwise=True)
