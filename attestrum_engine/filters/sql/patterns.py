"""Whether text matches a pattern: LIKE, regular expressions, prefixes and suffixes."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from attestrum_engine.filters.sql import regexes, texts
from attestrum_engine.filters.sql.casts import expect
from attestrum_engine.filters.sql.comparing import as_digest, impossible
from attestrum_engine.filters.sql.values import Kind, Refused, Value, derived, per_batch, per_row

Matcher = Callable[[Value, Value], Value]


def like(text: Value, pattern: Value, escape: str = "\\", *, any_case: bool = False) -> Value:
    text, pattern = expect(text, Kind.TEXT, "LIKE"), expect(pattern, Kind.TEXT, "LIKE")
    if len(escape) > 1:
        raise Refused("ESCAPE takes one character.")
    if escape != "\\":
        pattern = per_row(Kind.TEXT, lambda written: with_backslashes(written, escape), pattern)
    if any_case:
        text, pattern = texts.lower(text), texts.lower(pattern)
    return _checked(_like, text, as_digest(pattern, text))


def regex(text: Value, pattern: Value, *, any_case: bool = False) -> Value:
    def match(text: Value, pattern: Value) -> Value:
        return _search(text, pattern, lambda one: regexes.translated(one, any_case=any_case))

    return _checked(match, expect(text, Kind.TEXT, "~"), expect(pattern, Kind.TEXT, "~"))


def starts_with(text: Value, start: Value) -> Value:
    text, start = expect(text, Kind.TEXT, "starts_with"), expect(start, Kind.TEXT, "starts_with")
    return _checked(_starts_with, text, as_digest(start, text))


def ends_with(text: Value, end: Value) -> Value:
    text, end = expect(text, Kind.TEXT, "ends_with"), expect(end, Kind.TEXT, "ends_with")
    return _checked(_ends_with, text, as_digest(end, text))


def _checked(match: Matcher, text: Value, pattern: Value) -> Value:
    """The match, after refusing a pattern that fits none of the values of a column of codes."""
    if text.choices is not None and pattern.constant is not None:
        choices = replace(text, expr=pl.lit(pl.Series(list(text.choices))))
        if not pl.select(match(choices, pattern).expr.any()).item():
            raise impossible(text, pattern.constant)
    return match(text, pattern)


def _starts_with(text: Value, start: Value) -> Value:
    return derived(Kind.BOOLEAN, text.expr.str.starts_with(start.expr), text, start)


def _ends_with(text: Value, end: Value) -> Value:
    return derived(Kind.BOOLEAN, text.expr.str.ends_with(end.expr), text, end)


def _like(text: Value, pattern: Value) -> Value:
    written = pattern.constant
    if written is None or set(word := written.strip("%")) & set("%_\\"):
        return _search(text, pattern, _like_as_regex)
    # The usual shapes are quicker without a regular expression.
    if written.startswith("%") and written.endswith("%"):
        test = text.expr.str.contains(word, literal=True)
    elif written.startswith("%"):
        test = text.expr.str.ends_with(word)
    elif written.endswith("%"):
        test = text.expr.str.starts_with(word)
    else:
        test = text.expr == word
    return derived(Kind.BOOLEAN, test, text)


def with_backslashes(pattern: str, escape: str) -> str:
    """The same pattern, with the usual escape character."""
    parts, characters = [], iter(pattern)
    for character in characters:
        if character == escape:
            parts.append("\\" + next(characters, ""))
        else:
            parts.append("\\\\" if character == "\\" else character)
    return "".join(parts)


def _like_as_regex(pattern: str) -> str:
    parts, characters = ["^"], iter(pattern)
    for character in characters:
        if character == "\\":
            if not (plain := next(characters, "")):
                raise Refused("A LIKE pattern can't end with its escape character.")
            parts.append(regexes.escaped(plain))
        else:
            parts.append({"%": ".*", "_": "."}.get(character) or regexes.escaped(character))
    parts.append("$")
    if parts[-2] == ".*":  # Leaving an end open is quicker than matching anything up to it.
        del parts[-2:]
    if parts[1:2] == [".*"]:
        del parts[:2]
    return "(?s)" + "".join(parts)


def _search(text: Value, pattern: Value, translate: Callable[[str], str]) -> Value:
    pattern = per_row(Kind.TEXT, translate, pattern)
    if pattern.constant is None:
        return per_batch(Kind.BOOLEAN, _contains, text, pattern)
    _contains(pl.Series([""]), pl.Series([pattern.constant]))  # To refuse a bad one now.
    return derived(Kind.BOOLEAN, text.expr.str.contains(pattern.constant), text)


def _contains(subjects: pl.Series, patterns: pl.Series) -> pl.Series:
    try:
        return pl.select(pl.lit(subjects).str.contains(pl.lit(patterns))).to_series()
    except pl.exceptions.ComputeError:
        raise Refused("A pattern is too large, or nested too deeply.") from None
