"""A term is a part of a filter that turns a document's text into a truth or a whole number.

No table holds the texts. So each term is a content column of its own, named by its SQL in brackets.
"""

import re

import polars as pl

from attestrum_engine.filters.condition import Condition, quoted

CONTENT, SNIPPET, HAS_PHRASE = "content", "snippet", "has_phrase"
_SHOWN_CHARACTERS = 60
_QUOTED = r"'([^']*+(?:''[^']*+)*+)'"


def is_term(column: str) -> bool:
    return column.startswith("(")


def term_name(sql: str) -> str:
    return f"({sql})"


def shown(column: str) -> str:
    """A column's name, short enough for a message."""
    if not is_term(column):
        return column
    sql = " ".join(column[1:-1].split())
    return sql if len(sql) <= _SHOWN_CHARACTERS else f"{sql[: _SHOWN_CHARACTERS - 1]}…"


def has_phrase(phrase: str) -> Condition:
    return _condition(f"{HAS_PHRASE}({CONTENT}, {quoted(phrase)})")


def matches_regex(pattern: str) -> Condition:
    return _condition(f"{CONTENT} ~ {quoted(pattern)}")


def phrase_of(term: str) -> str | None:
    """None unless the term is a call of `has_phrase`."""
    call = re.fullmatch(rf"\({HAS_PHRASE}\({CONTENT}, {_QUOTED}\)\)", term)
    return call[1].replace("''", "'") if call else None


def _condition(sql: str) -> Condition:
    return Condition(sql, pl.col(term_name(sql)))
