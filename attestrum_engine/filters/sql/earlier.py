"""Which filters surely meant in release 0.1.0 what they mean today."""

import re
from collections.abc import Callable

import sqlglot
from sqlglot import exp

from attestrum_engine.filters.spellings import current_spellings, spellings

_UNCHANGED_SYNTAX = (
    exp.And, exp.Or, exp.Not, exp.Paren, exp.Is, exp.Coalesce,
    exp.EQ, exp.NEQ, exp.In, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.Like, exp.ILike,
    exp.Column, exp.Identifier, exp.Literal, exp.Boolean, exp.Null,
)  # fmt: skip


def meant_the_same(where: str, *, of_new_rows: bool = False) -> bool:
    """Whether a filter only compares columns with values that both releases read alike.

    New rows, which this release labelled, hold no earlier spellings.
    """
    spelt = current_spellings if of_new_rows else spellings
    for node in sqlglot.parse_one(where, read="postgres").walk():
        if type(node) not in _UNCHANGED_SYNTAX:
            return False
        if isinstance(node, exp.Literal) and not _is_plain_value(node, spelt):
            return False
    return True


def _is_plain_value(literal: exp.Literal, spelt: Callable[[str, str], list[str]]) -> bool:
    text, comparison = literal.name, literal.find_ancestor(exp.Predicate)
    if not literal.is_string:
        return bool(re.fullmatch(r"[0-9]{1,15}", text))
    if isinstance(comparison, exp.Like | exp.ILike):
        return text.isascii() and "\\" not in text
    columns = [one.name.lower() for one in (comparison or literal.root()).find_all(exp.Column)]
    if "fetched_at" in columns:
        return bool(re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text))
    return all(spelt(column, text) == [text] for column in columns)
