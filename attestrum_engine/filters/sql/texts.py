"""The functions on text. They count characters, from 1."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from attestrum_engine.filters.sql.casts import cast, expect
from attestrum_engine.filters.sql.values import Bindings, Kind, Refused, Value, derived, per_row

_FAR = 1 << 40  # Past the end of any text, and safe to add up.


def lower(text: Value) -> Value:
    return _recased(expect(text, Kind.TEXT, "lower"), lambda texts: texts.str.to_lowercase())


def upper(text: Value) -> Value:
    return _recased(expect(text, Kind.TEXT, "upper"), lambda texts: texts.str.to_uppercase())


def _recased(text: Value, function: Callable[[pl.Expr], pl.Expr]) -> Value:
    result = derived(Kind.TEXT, function(text.expr), text)
    if text.choices is None:
        return result
    choices = pl.select(function(pl.lit(pl.Series(list(text.choices))))).to_series()
    return replace(result, labels=text.labels, choices=frozenset(choices))


def length(text: Value) -> Value:
    characters = expect(text, Kind.TEXT, "length").expr.str.len_chars()
    return derived(Kind.INTEGER, characters.cast(pl.Int64), text)


def join(left: Value, right: Value) -> Value:
    if not {left.kind, right.kind} & {Kind.TEXT, Kind.UNKNOWN}:
        raise Refused("|| needs text on at least one side.")
    joined = pl.concat_str(cast(left, Kind.TEXT).expr, cast(right, Kind.TEXT).expr)
    return derived(Kind.TEXT, joined, left, right)


def trim(text: Value, characters: Value, side: str) -> Value:
    text, characters = expect(text, Kind.TEXT, "trim"), expect(characters, Kind.TEXT, "trim")
    in_python, in_polars = {
        "BOTH": (str.strip, text.expr.str.strip_chars),
        "LEADING": (str.lstrip, text.expr.str.strip_chars_start),
        "TRAILING": (str.rstrip, text.expr.str.strip_chars_end),
    }[side]
    if not characters.constant:
        return per_row(Kind.TEXT, in_python, text, characters)
    result = derived(Kind.TEXT, in_polars(characters.constant), text)
    if characters.constant != " ":
        return result
    choices = text.choices and frozenset(in_python(choice, " ") for choice in text.choices)
    return replace(result, labels=text.labels, choices=choices)


def left(text: Value, count: Value) -> Value:
    head = expect(text, Kind.TEXT, "left").expr.str.head(_position(count, "left"))
    return derived(Kind.TEXT, head, text, count)


def right(text: Value, count: Value) -> Value:
    tail = expect(text, Kind.TEXT, "right").expr.str.tail(_position(count, "right"))
    return derived(Kind.TEXT, tail, text, count)


def substring(text: Value, start: Value, count: Value | None, bindings: Bindings) -> Value:
    """SQL's substring. A start before the first character uses up some of the count."""
    if start.kind == Kind.UNKNOWN and start.constant is not None:
        raise Refused("substring takes positions, not a pattern. To match one, use ~.")
    text, start = expect(text, Kind.TEXT, "substring"), expect(start, Kind.INTEGER, "substring")
    if count is None:
        skipped = _position(start, "substring").clip(1) - 1
        return derived(Kind.TEXT, text.expr.str.slice(skipped), text, start)
    count, start = expect(count, Kind.INTEGER, "substring"), bindings.bind(start)
    if not count.is_constant:  # A negative one is no fault where the answer is null anyway.
        text = bindings.bind(text)
        is_asked = text.expr.is_not_null() & start.expr.is_not_null()
        count = replace(count, expr=pl.when(is_asked).then(count.expr))
    count = per_row(Kind.INTEGER, _not_negative, count)
    end = (start.expr.cast(pl.Int128) + count.expr).clip(1, _FAR).cast(pl.Int64)
    part = text.expr.str.head(end - 1).str.slice(start.expr.clip(1, _FAR) - 1)
    return derived(Kind.TEXT, part, text, start, count)


def strpos(text: Value, part: Value, bindings: Bindings) -> Value:
    text, part = expect(text, Kind.TEXT, "strpos"), expect(part, Kind.TEXT, "strpos")
    text, part = bindings.bind(text), bindings.bind(part)
    is_found = text.expr.str.contains(part.expr, literal=True)
    # polars's own `find` counts bytes.
    before = pl.when(is_found).then(text.expr).str.splitn(part.expr, 2).struct.field("field_0")
    characters = pl.when(is_found & (part.expr != "")).then(before.str.len_chars()).otherwise(0)
    return derived(Kind.INTEGER, characters.cast(pl.Int64) + is_found.cast(pl.Int64), text, part)


def split_part(text: Value, mark: Value, number: Value, bindings: Bindings) -> Value:
    text, mark = expect(text, Kind.TEXT, "split_part"), expect(mark, Kind.TEXT, "split_part")
    number = expect(number, Kind.INTEGER, "split_part")
    if not mark.constant or number.constant is None:
        return per_row(Kind.TEXT, _split_part, text, mark, number)
    text = bindings.bind(text)
    index = max(-_FAR, min(_FAR, _index(number.constant)))
    part = text.expr.str.split(mark.constant).list.get(index, null_on_oob=True)
    empty_or_null = text.expr.str.head(0)
    return derived(Kind.TEXT, pl.coalesce(part, empty_or_null), text)


def replaced(text: Value, old: Value, new: Value) -> Value:
    text, old, new = (expect(value, Kind.TEXT, "replace") for value in (text, old, new))
    if not old.constant or new.constant is None:
        return per_row(Kind.TEXT, _replace, text, old, new)
    result = text.expr.str.replace_all(old.constant, new.constant, literal=True)
    return derived(Kind.TEXT, result, text)


def _position(number: Value, function: str) -> pl.Expr:
    return expect(number, Kind.INTEGER, function).expr.clip(-_FAR, _FAR)


def _not_negative(count: int) -> int:
    if count < 0:
        raise Refused("The length of a substring can't be negative.")
    return count


def _index(number: int) -> int:
    if number == 0:
        raise Refused("split_part counts from 1, or back from -1.")
    return number - 1 if number > 0 else number


def _split_part(text: str, mark: str, number: int) -> str:
    parts = text.split(mark) if mark else [text]
    index = _index(number)
    return parts[index] if -len(parts) <= index < len(parts) else ""


def _replace(text: str, old: str, new: str) -> str:
    return text.replace(old, new) if old else text
