"""Arithmetic. It never wraps around: a result that is too large is an error."""

import operator
import re
from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

import numpy as np
import polars as pl

from attestrum_engine.filters.sql.values import (
    FLOATS,
    Bindings,
    Kind,
    Refused,
    Value,
    constant,
    derived,
    per_batch,
    per_row,
)

Operation = Callable[[Any, Any], Any]

DIGITS = 38
CAST_SCALE = 19
"""The digits after the point where a CAST to numeric names none. As many fit before it."""

_TOO_LONG = f"A decimal number has more than {DIGITS} digits."
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,4})?\s*", re.ASCII | re.IGNORECASE)


def read_number(text: str) -> Decimal:
    if not _NUMBER.fullmatch(text):
        raise Refused(f"'{text[:40]}' is not a number.")
    return Decimal(text)


def read_float(text: str) -> float:
    number = read_number(text)
    if number and abs(float(number)) in (0, float("inf")):
        raise Refused(f"{text[:40]} is out of range.")
    return float(number)


def digits_of(number: Decimal, scale: int, *, may_round: bool = False) -> int:
    """A decimal number as the integer that is stored: `number` times 10 to the `scale`."""
    if number and number.adjusted() + scale >= DIGITS:
        raise Refused(_TOO_LONG)
    shifted = number.scaleb(scale, Context(prec=len(number.as_tuple().digits)))
    digits = shifted.to_integral_value(ROUND_HALF_UP)
    if digits != shifted and not may_round:
        raise Refused(f"{number:.40} has more than {scale} digits after the point.")
    return int(digits)


def decimal_constant(number: Decimal) -> Value:
    scale = min(DIGITS - 1, max(0, -int(number.as_tuple().exponent)))
    return constant(Kind.NUMERIC, digits_of(number, scale), scale=scale)


def in_64_bits(wide: Value) -> Value:
    """A wider number as an integer. One that does not fit is an error."""

    def narrow(numbers: pl.Series) -> pl.Series:
        narrowed = numbers.cast(pl.Int64, strict=False)
        if narrowed.null_count() > numbers.null_count():
            raise Refused("A whole number does not fit in 64 bits.")
        return narrowed

    return per_batch(Kind.INTEGER, narrow, wide)


def nearest_integer(number: Value) -> Value:
    """A floating-point number, rounded. A half goes to the even side."""
    return in_64_bits(derived(Kind.DOUBLE, number.expr.round(mode="half_to_even"), number))


def widened(whole: Value) -> Value:
    """An integer as a decimal number, which has room for any sum or product of two."""
    if whole.is_constant:
        return constant(Kind.NUMERIC, whole.constant)
    return Value(Kind.NUMERIC, whole.expr.cast(pl.Int128))


def rescaled(number: Value, scale: int) -> Value:
    """A decimal number with this many digits after the point. A half is rounded away from zero."""
    if scale == number.scale:
        return number
    factor = 10 ** abs(scale - number.scale)
    if scale > number.scale:
        return _exactly(operator.mul, number, constant(Kind.NUMERIC, factor), scale)

    def shorten(digits: pl.Series) -> pl.Series:
        divisor = pl.Series([factor], dtype=pl.Int128)
        return (digits.abs() + divisor // 2) // divisor * digits.sign()

    return replace(per_batch(Kind.NUMERIC, shorten, number), scale=scale)


def single_precision(number: Value) -> Value:
    def shorten(numbers: pl.Series) -> pl.Series:
        return _with_numpy(lambda doubles: doubles.astype(np.float32), numbers)

    return per_batch(Kind.REAL, shorten, number)


def float_as_decimal(number: Value, scale: int | None) -> Value:
    """The cast to numeric. As in PostgreSQL, it keeps only the digits that the float is sure of."""
    digits = 6 if number.kind == Kind.REAL else 15
    return text_as_decimal(per_row(Kind.TEXT, lambda one: f"{one:.{digits}g}", number), scale)


def text_as_decimal(text: Value, scale: int | None) -> Value:
    if scale is None and text.constant is not None:
        return decimal_constant(read_number(text.constant))
    places = CAST_SCALE if scale is None else scale

    def read(written: str) -> int:
        return digits_of(read_number(written), places, may_round=scale is not None)

    return replace(per_row(Kind.NUMERIC, read, text), scale=places)


def calculate(operation: Operation, left: Value, right: Value) -> Value:
    """Adds, subtracts or multiplies two numbers of one kind."""
    if left.kind == Kind.INTEGER:
        wide = operation(widened(left).expr, widened(right).expr)
        return in_64_bits(derived(Kind.NUMERIC, wide, left, right))
    if left.kind in FLOATS:
        result = per_batch(Kind.DOUBLE, lambda *pair: _with_numpy(operation, *pair), left, right)
        return single_precision(result) if left.kind == Kind.REAL else result
    if operation is operator.mul:
        return _exactly(operation, left, right, left.scale + right.scale)
    scale = max(left.scale, right.scale)
    return _exactly(operation, rescaled(left, scale), rescaled(right, scale), scale)


def divide(left: Value, right: Value) -> Value:
    """Divides with NumPy. polars multiplies by the reciprocal, so that 49 / 49 is less than 1."""
    return per_batch(
        Kind.DOUBLE, lambda *pair: _with_numpy(operator.truediv, *pair), left, _divisor(right)
    )


def remainder(left: Value, right: Value, bindings: Bindings) -> Value:
    """SQL's `%`, which has the sign of `left`. polars gives it that of `right`."""
    left, right = bindings.bind(left), _divisor(right)
    size = left.expr.cast(pl.Int128).abs() % right.expr.cast(pl.Int128).abs()
    signed = size * left.expr.sign()
    if left.kind == Kind.INTEGER:
        signed = signed.cast(pl.Int64)
    return derived(left.kind, signed, left, right, scale=left.scale)


def signed(function: Callable[[pl.Expr], pl.Expr], number: Value) -> Value:
    """The negation or the absolute value."""
    if number.kind == Kind.INTEGER:
        return in_64_bits(derived(Kind.NUMERIC, function(widened(number).expr), number))
    return derived(number.kind, function(number.expr), number, scale=number.scale)


def _divisor(number: Value) -> Value:
    """The number, with null for a zero. A constant zero is an error."""
    if number.constant == 0:
        raise Refused("That is a division by zero.")
    return number if number.is_constant else replace(number, expr=number.expr.replace(0, None))


def _exactly(operation: Operation, left: Value, right: Value, scale: int) -> Value:
    def apply(*pair: pl.Series) -> pl.Series:
        try:  # polars checks its decimals for overflow, and not its integers.
            result: pl.Series = operation(*(one.cast(pl.Decimal(DIGITS, 0)) for one in pair))
        except pl.exceptions.PolarsError:
            raise Refused(_TOO_LONG) from None
        return result.to_physical()

    if scale >= DIGITS:
        raise Refused(_TOO_LONG)
    return replace(per_batch(Kind.NUMERIC, apply, left, right), scale=scale)


def _with_numpy(function: Callable[..., Any], *operands: pl.Series) -> pl.Series:
    """Applies a NumPy function. Null goes there and back as NaN, which is no value of the language."""
    try:
        with np.errstate(all="raise"):
            result = function(*(operand.to_numpy() for operand in operands))
    except FloatingPointError:
        raise Refused("A floating-point number is out of range.") from None
    return pl.Series(result, nan_to_null=True).cast(pl.Float64)
