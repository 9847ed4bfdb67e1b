"""A sample is a true-or-false column of its own, whose name says how it is drawn.

So each version's table draws its own, and the rows of one are never taken for another's.
"""

import json
from dataclasses import astuple, dataclass
from typing import Self

import polars as pl

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.messages import Option
from attestrum_engine.filters.condition import Condition

_PREFIX = "sample:"


@dataclass(frozen=True)
class Sample:
    size: int
    """In all, or in each bucket."""
    seed: str
    by: str | None = None
    where: str = ""
    """The SQL of the rows that it is drawn from."""
    reads: tuple[str, ...] = ()
    """The columns that `where` and `by` name."""

    @classmethod
    def of(cls, population: Condition, size: int, seed: str | None, by: str | None) -> Self:
        if size < 1:
            raise UsageError(f"A sample has at least one document, not {size}.")
        if not seed:
            raise UsageError(
                "A sample needs a seed, so that anyone can draw it again. Give any text as ",
                Option("seed"),
                ".",
            )
        if seed != seed.encode(errors="replace").decode():
            raise UsageError("The seed is not valid UTF-8.")
        reads = population.columns | ({by} if by else set())
        return cls(size, seed, by, population.sql, tuple(sorted(reads)))

    @classmethod
    def named(cls, column: str) -> Self:
        size, seed, by, where, reads = json.loads(column.removeprefix(_PREFIX))
        return cls(size, seed, by, where, tuple(reads))

    @property
    def column(self) -> str:
        return _PREFIX + json.dumps(astuple(self))

    @property
    def condition(self) -> Condition:
        """The rows of the sample. Its `sql` is only a name: `Scope.command` gives options instead."""
        return Condition(self.column, pl.col(self.column))


def is_sample(column: str) -> bool:
    return column.startswith(_PREFIX)


def required_sample(where: Condition) -> Sample | None:
    """The sample that every matching row is in, if there is one."""
    names = (term.sql for term in where.terms or [where])
    return next(
        (Sample.named(name) for name in names if name in where.columns and is_sample(name)), None
    )
