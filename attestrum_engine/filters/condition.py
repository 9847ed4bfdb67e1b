"""A condition on one row, as SQL for people and as an expression for polars."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import polars as pl


@dataclass(frozen=True)
class Condition:
    sql: str
    expression: pl.Expr = field(compare=False, repr=False)

    @classmethod
    def ours(cls, sql: str) -> Self:
        """From SQL that this program wrote. A user's goes through `parse_filter`."""
        return cls(sql, pl.sql_expr(sql))

    @classmethod
    def all_of(cls, conditions: Iterable["Condition"]) -> Self:
        parts = list(conditions)
        bracketed = (
            f"({part.sql})" if " OR " in part.sql and len(parts) > 1 else part.sql for part in parts
        )
        expression = pl.all_horizontal(part.expression for part in parts) if parts else pl.lit(True)
        return cls(" AND ".join(bracketed), expression)

    @cached_property
    def columns(self) -> frozenset[str]:
        return frozenset(self.expression.meta.root_names())


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
