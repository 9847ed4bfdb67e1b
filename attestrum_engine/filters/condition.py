"""A condition on one row, as SQL for people and as an expression for polars."""

import math
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import polars as pl

from attestrum_engine.base.text import visible
from attestrum_engine.filters.spellings import spellings

_OR = re.compile(r"(?<![a-z_])or(?![a-z_])", re.IGNORECASE)


@dataclass(frozen=True)
class Condition:
    sql: str
    expression: pl.Expr = field(compare=False, repr=False)
    url_parts: tuple[str, ...] = field(default=(), compare=False)
    """Set if it only looks for ASCII in URLs, in any case. A match has one of these, in lower case."""
    terms: tuple["Condition", ...] = field(default=(), compare=False, repr=False)
    """The conditions that it joins with AND."""
    alternatives: tuple["Condition", ...] = field(default=(), compare=False, repr=False)
    """Those that it joins with OR."""
    notes: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """How the lists that it names were read."""

    @classmethod
    def ours(cls, sql: str) -> Self:
        """A condition from plain SQL that this program wrote, with no part of a user's filter in it.

        polars reads it, which is quick to start, but is not the filter language in every corner.
        """
        return cls(sql, pl.sql_expr(sql))

    @classmethod
    def all_of(cls, conditions: Iterable["Condition"]) -> Self:
        parts = list(conditions)
        bracketed = (
            f"({part.sql})" if _OR.search(part.sql) and len(parts) > 1 else part.sql
            for part in parts
        )
        expression = pl.all_horizontal(part.expression for part in parts) if parts else pl.lit(True)
        terms = tuple(term for part in parts for term in part.terms or [part])
        notes = tuple(note for part in parts for note in part.notes)
        return cls(" AND ".join(bracketed), expression, terms=terms, notes=notes)

    @classmethod
    def any_of(cls, conditions: Sequence["Condition"]) -> "Condition":
        if len(conditions) == 1:
            return conditions[0]
        sql = " OR ".join(one.sql for one in conditions)
        expression = pl.any_horizontal(one.expression for one in conditions)
        return cls(sql, expression, alternatives=tuple(conditions))

    @property
    def url_search(self) -> "Condition | None":
        """The term that looks for text in URLs, perhaps among other alternatives."""
        for term in self.terms or [self]:
            if term.url_parts or any(one.url_search for one in term.alternatives):
                return term
        return None

    def without(self, term: "Condition") -> "Condition":
        return self.all_of(other for other in self.terms if other != term)

    def negated(self) -> Self:
        return type(self)(f"NOT ({self.sql})", ~self.expression)

    def null_as(self, answer: bool) -> Self:
        """This condition, with `answer` for the rows that it leaves undecided."""
        sql = f"coalesce({self.sql}, {str(answer).lower()})"
        return type(self)(sql, self.expression.fill_null(answer))

    @cached_property
    def columns(self) -> frozenset[str]:
        return frozenset(self.expression.meta.root_names())


EVERYTHING = Condition.all_of([])


def column_sql(name: str) -> str:
    """A column's name as SQL. That of a kept field may need quotes."""
    group, dot, field = name.partition(".")
    if not dot or re.fullmatch("[a-z_][a-z0-9_]*", field):
        return name
    return group + '."' + field.replace('"', '""') + '"'


def has_value(column: str, value: object) -> Condition:
    """The rows whose column holds just this value, or is null."""
    name, values = column_sql(column), pl.col(column)
    if value is None:
        return Condition(f"{name} IS NULL", values.is_null())
    if isinstance(value, bool):
        return Condition(name, values) if value else Condition(f"NOT {name}", ~values)
    if isinstance(value, str):
        return exactly(column, value)
    if isinstance(value, float) and math.isinf(value):  # The language has no word for it.
        bound = f"> '{sys.float_info.max}'" if value > 0 else f"< '{-sys.float_info.max}'"
        return Condition(f"{name} {bound}::double precision", values == value)
    if isinstance(value, float):
        return Condition(f"{name} = '{value!r}'::double precision", values == value)
    return Condition(f"{name} = {value}", values == pl.lit(value, pl.Int64))


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literal_pattern(text: str) -> str:
    """A regular expression for just `text`, that can be shown and copied without changing it."""
    pattern = ""
    for character in text:
        if character in "\\.^$*+?()[]{}|":
            pattern += f"\\{character}"
        elif visible(f"a{character}") == f"a{character}":
            pattern += character
        else:
            code = ord(character)
            pattern += f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
    return pattern


def exactly(column: str, value: str) -> Condition:
    """The rows whose stored text is `value`. `=` would also find its normalised spelling."""
    if visible(value) != value:
        sql = f"{column_sql(column)} ~ {quoted(f'^{literal_pattern(value)}$')}"
    elif spellings(column, value) == [value]:
        sql = f"{column_sql(column)} = {quoted(value)}"
    else:
        pattern = re.sub(r"[\\%_]", r"\\\g<0>", value)
        sql = f"{column_sql(column)} LIKE {quoted(pattern)}"
    return Condition(sql, pl.col(column) == pl.lit(value))
