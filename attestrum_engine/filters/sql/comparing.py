"""Comparisons. A label equals a value in the spelling given, and in the one that a seal gives it."""

from collections.abc import Callable, Sequence

import polars as pl

from attestrum_engine.base.errors import nearest
from attestrum_engine.base.names import CHOICES
from attestrum_engine.filters.spellings import DIGESTS, label_of, spellings
from attestrum_engine.filters.sql import times
from attestrum_engine.filters.sql.casts import all_as, common_kind, operator_kind
from attestrum_engine.filters.sql.values import (
    STORED,
    Bindings,
    Kind,
    Refused,
    Value,
    constant,
    derived,
)


def negated(condition: Value) -> Value:
    return derived(Kind.BOOLEAN, ~condition.expr, condition)


def ordered(operation: Callable[[pl.Expr, pl.Expr], pl.Expr], left: Value, right: Value) -> Value:
    left, right = _comparable(operator_kind(left, right, "compare"), [left, right])
    left, right = as_digest(left, right), as_digest(right, left)
    return derived(Kind.BOOLEAN, operation(left.expr, right.expr), left, right)


def equal(left: Value, right: Value) -> Value:
    left, right = _equatable(left, right)
    if right.constant is None:
        return derived(Kind.BOOLEAN, left.expr == right.expr, left, right)
    return _among_constants(left, [right])


def not_distinct(left: Value, right: Value) -> Value:
    left, right = _equatable(left, right)
    if right.constant is None:
        return derived(Kind.BOOLEAN, left.expr.eq_missing(right.expr), left, right)
    return derived(Kind.BOOLEAN, _among_constants(left, [right]).expr.fill_null(False), left)


def among(value: Value, options: Sequence[Value], bindings: Bindings) -> Value:
    """SQL's IN."""
    if len(options) > 1 and all(option.constant is not None for option in options):
        value, *options = _comparable(common_kind([value, *options], "compare"), [value, *options])
        return _among_constants(value, options)
    if len(options) > 1:
        value = bindings.bind(value)
    matches = [equal(value, option) for option in options]
    return derived(Kind.BOOLEAN, pl.any_horizontal(match.expr for match in matches), *matches)


def as_digest(text: Value, other: Value) -> Value:
    """A constant in lower case, if `other` is a column of digests. Any other as it is."""
    if isinstance(text.constant, str) and other.labels and other.labels <= set(DIGESTS):
        return constant(Kind.TEXT, text.constant.lower())
    return text


def impossible(value: Value, text: str) -> Refused:
    """The error for a value that a column of codes can't hold, which must not pass for no rows."""
    label = min(set(map(label_of, value.labels)) & set(CHOICES))
    return Refused(f"No {label} is called {text}. {nearest(text, CHOICES[label])}")


def _comparable(kind: Kind, values: Sequence[Value]) -> list[Value]:
    converted = all_as(kind, values)
    return list(map(times.fixed_length, converted)) if kind == Kind.INTERVAL else converted


def _equatable(left: Value, right: Value) -> list[Value]:
    """Both sides in one form, with the constant, if there is one, on the right."""
    pair = [right, left] if left.is_constant else [left, right]
    return _comparable(operator_kind(left, right, "compare"), pair)


def _among_constants(value: Value, options: Sequence[Value]) -> Value:
    wanted = [option.constant for option in options]
    if value.labels:
        wanted = [spelling for text in wanted for spelling in _spellings(value, text)]
    dtype = STORED[value.kind]
    if len(wanted) == 1:
        return derived(Kind.BOOLEAN, value.expr == pl.lit(wanted[0], dtype), value)
    return derived(Kind.BOOLEAN, value.expr.is_in(pl.Series(wanted, dtype=dtype).implode()), value)


def _spellings(value: Value, text: str) -> list[str]:
    found = {spelling for column in value.labels for spelling in spellings(column, text)}
    if value.choices is not None and not found & value.choices:
        raise impossible(value, text)
    return sorted(found)
