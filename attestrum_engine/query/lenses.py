"""The ways to split a scope into buckets. Each bucket knows the condition that selects it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any, Literal

import polars as pl

from attestrum_engine.base.text import byte_size
from attestrum_engine.composing.vocabulary import Label
from attestrum_engine.filters.condition import Condition, exactly

UNSPECIFIED = "unspecified"
SIZE_EDGES = (0, *(step * 10**power for power in range(2, 18) for step in (1, 3)))


@dataclass(frozen=True, eq=False)
class Lens:
    name: str
    title: str
    key: pl.Expr
    label: Callable[[Any], str] = str
    sql: Callable[[Any], str] | None = None
    """The condition for a key that is not null. By default, that the column equals it."""
    order: Literal["weight", "rising", "falling"] = "weight"
    blank: str = UNSPECIFIED

    def label_of(self, key: object) -> str:
        return self.blank if key is None else self.label(key)

    def condition(self, key: Any) -> Condition:
        if key is not None and self.sql:
            return Condition.ours(self.sql(key))
        return labelled(self.name, key)


def labelled(column: str, label: Label) -> Condition:
    if label is None:
        return Condition.ours(f"{column} IS NULL")
    if isinstance(label, bool):
        return Condition.ours(column if label else f"NOT {column}")
    return exactly(column, label)


def label_text(column: str, label: Label) -> str:
    """A label of one of the columns that versions are compared by."""
    if column == "included":
        return "included" if label else "excluded"
    return LENSES[column].label_of(label)


def _column(name: str, title: str) -> Lens:
    return Lens(name, title, pl.col(name))


def _sizes() -> Lens:
    edges, above = pl.lit(pl.Series(SIZE_EDGES)), dict(pairwise(SIZE_EDGES))

    def label(low: int) -> str:
        text = (
            f"{byte_size(low)} – {byte_size(above[low])}"
            if low in above
            else f"{byte_size(low)} or more"
        )
        return text.replace(".0", "")

    def sql(low: int) -> str:
        return f"size_bytes >= {low}" + (f" AND size_bytes < {above[low]}" if low in above else "")

    key = edges.gather(edges.search_sorted(pl.col("size_bytes"), "right") - 1)
    return Lens("size_bytes", "Size", key, label, sql, "rising")


def _dates(unit: str, width: int) -> Lens:
    def sql(start: datetime) -> str:
        end = pl.select(pl.lit(start).dt.offset_by(f"1{unit}").dt.offset_by("-1ms")).item()
        return f"fetched_at BETWEEN TIMESTAMP '{start}' AND TIMESTAMP '{end.isoformat(' ', 'milliseconds')}'"

    key = pl.col("fetched_at").dt.truncate(f"1{unit}")
    return Lens(
        "fetched_at", "Fetched", key, lambda start: start.isoformat()[:width], sql, "rising"
    )


DATES = (_dates("y", 4), _dates("mo", 7), _dates("d", 10))
"""Drilling into a year shows its months, and into a month its days."""

LENSES = {
    lens.name: lens
    for lens in (
        _column("license_spdx", "Licence"),
        _column("source_type", "Source type"),
        _column("language", "Language"),
        _column("modality", "Modality"),
        _column("source_dataset_id", "Dataset"),
        _column("registered_domain", "Domain"),
        Lens(
            "opt_out",
            "Opt-out",
            pl.col("opt_out"),
            lambda refused: "opted out" if refused else "no opt-out",
            order="falling",
            blank="not recorded",
        ),
        Lens(
            "copies",
            "Copies",
            pl.col("copies"),
            lambda copies: f"{copies:,} copies" if copies > 1 else "1 copy",
            lambda copies: f"copies = {copies}",
            "falling",
        ),
        _sizes(),
        DATES[0],
        _column("mime_type", "MIME type"),
        _column("exclusion_reason", "Exclusion reason"),
    )
}
