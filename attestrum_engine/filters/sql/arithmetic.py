"""What each arithmetic operator means for the kinds of its operands."""

import operator

from attestrum_engine.filters.sql import numbers, times
from attestrum_engine.filters.sql.casts import all_as, cast, common_kind, operator_kind
from attestrum_engine.filters.sql.values import (
    MOMENTS,
    NUMBERS,
    Bindings,
    Kind,
    Refused,
    Value,
    constant,
)

_TIMES = (*MOMENTS, Kind.INTERVAL)


def add(left: Value, right: Value) -> Value:
    if left.kind in MOMENTS and right.kind == Kind.UNKNOWN:
        right = cast(right, Kind.INTERVAL)
    if right.kind in MOMENTS and left.kind == Kind.UNKNOWN:
        left = cast(left, Kind.INTERVAL)
    return _add(operator.add, left, right)


def subtract(left: Value, right: Value) -> Value:
    return _add(operator.sub, left, right)


def _add(operation: numbers.Operation, left: Value, right: Value) -> Value:
    if left.kind not in _TIMES and right.kind not in _TIMES:
        return _calculate(operation, left, right)
    if Kind.UNKNOWN in (left.kind, right.kind):
        left, right = all_as(common_kind([left, right], "add"), [left, right])
    if (result := times.add(operation, left, right)) is None:
        raise Refused(
            f"A filter can't add or subtract {left.kind.value} and {right.kind.value}. "
            "Move a time with an interval, as in fetched_at + INTERVAL '1 day'."
        )
    return result


def multiply(left: Value, right: Value) -> Value:
    if right.kind == Kind.INTERVAL:
        left, right = right, left
    if left.kind == Kind.INTERVAL and right.kind == Kind.INTEGER:
        return times.multiply(left, right)
    if left.kind == Kind.INTERVAL:
        return times.scale(operator.mul, left, cast(positive(right), Kind.DOUBLE))
    return _calculate(operator.mul, left, right)


def divide(left: Value, right: Value) -> Value:
    if left.kind == Kind.INTERVAL:
        return times.scale(operator.truediv, left, cast(positive(right), Kind.DOUBLE))
    _number_kind(left, right)
    return numbers.divide(cast(left, Kind.DOUBLE), cast(right, Kind.DOUBLE))


def remainder(left: Value, right: Value, bindings: Bindings) -> Value:
    kind = Kind.INTEGER if _number_kind(left, right) == Kind.INTEGER else Kind.NUMERIC
    left, right = all_as(kind, [left, right])
    return numbers.remainder(left, right, bindings)


def negate(value: Value) -> Value:
    if value.kind == Kind.INTERVAL:
        return times.multiply(value, constant(Kind.INTEGER, -1))
    return numbers.signed(lambda number: 0 - number, positive(value))


def absolute(value: Value) -> Value:
    return numbers.signed(abs, positive(value))


def positive(value: Value) -> Value:
    """Unary plus: the value itself, which must be a number."""
    _number_kind(value, value)
    return value


def _calculate(operation: numbers.Operation, left: Value, right: Value) -> Value:
    kind = _number_kind(left, right)
    return numbers.calculate(operation, cast(left, kind), cast(right, kind))


def _number_kind(left: Value, right: Value) -> Kind:
    """The kind that an operator works in. One side may be quoted text, if the other is a number."""
    for value in left, right:
        if value.kind not in NUMBERS and (value.kind != Kind.UNKNOWN or left.kind == right.kind):
            raise Refused(f"Arithmetic needs numbers, and is given {value.kind.value}.")
    return operator_kind(left, right, "combine")
