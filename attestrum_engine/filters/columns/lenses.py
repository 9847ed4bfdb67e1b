"""Ways to split a column's values into buckets. Each bucket knows the condition that selects it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any, Literal

import polars as pl

from attestrum_engine.base.text import byte_size
from attestrum_engine.filters.condition import (
    Condition,
    column_sql,
    has_value,
    literal_pattern,
    quoted,
)

SIZE_EDGES = (0, *(step * 10**power for power in range(2, 18) for step in (1, 3)))
KEY_CHARACTERS = 500


def _spelt(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True, eq=False)
class Buckets:
    """How a lens splits a column. By default each value is a bucket, and the largest come first."""

    label: Callable[[Any], str] = _spelt
    order: Literal["weight", "rising", "falling"] = "weight"
    key: Callable[[pl.Expr], pl.Expr] = lambda values: values
    condition: Callable[[str, Any], Condition] = has_value
    """Selects a bucket, from the column's name and a key that is not null."""
    finer: "Buckets | None" = None
    """What one of these is split into in its turn."""
    speak_for_themselves: bool = False
    """Whether a label makes sense without the column's title."""
    are_of_excluded_rows: bool = False
    """Whether only excluded rows have a value."""


def _size_label(low: int) -> str:
    high = dict(pairwise(SIZE_EDGES)).get(low)
    text = f"{byte_size(low)} – {byte_size(high)}" if high else f"{byte_size(low)} or more"
    return text.replace(".0", "")


def _size_key(sizes: pl.Expr) -> pl.Expr:
    edges = pl.lit(pl.Series(SIZE_EDGES))
    return edges.gather(edges.search_sorted(sizes, "right") - 1)


def _size_condition(column: str, low: int) -> Condition:
    name, high = column_sql(column), dict(pairwise(SIZE_EDGES)).get(low)
    if high is None:
        return Condition(f"{name} >= {low}", pl.col(column) >= low)
    within = pl.col(column).is_between(low, high, "left")
    return Condition(f"{name} >= {low} AND {name} < {high}", within)


def _tenth_key(shares: pl.Expr) -> pl.Expr:
    """Which tenth each share lies in, from 0 to 10. -1 stands for exactly 0."""
    edges = pl.lit(pl.Series([tenth / 10 for tenth in range(11)]))
    tenths = edges.search_sorted(shares, "right").cast(pl.Int64) - 1
    return tenths - (shares == 0).cast(pl.Int64)  # This also keeps a null one null.


def _tenth_label(tenth: int) -> str:
    return {-1: "0%", 0: "under 10%", 10: "100%"}.get(tenth, f"{tenth}0 – {tenth + 1}0%")


def _tenth_condition(column: str, tenth: int) -> Condition:
    name, key = column_sql(column), _tenth_key(pl.col(column))
    ends = {-1: f"{name} = 0", 0: f"{name} > 0 AND {name} < 0.1", 10: f"{name} = 1"}
    between = f"{name} >= {tenth / 10} AND {name} < {(tenth + 1) / 10}"
    return Condition(ends.get(tenth, between), key == tenth)


def _beginning(texts: pl.Expr) -> pl.Expr:
    """Each text's first `KEY_CHARACTERS`, with an ellipsis after them if it has more."""
    mark = pl.when(texts.str.len_chars() > KEY_CHARACTERS).then(pl.lit("…")).otherwise(pl.lit(""))
    return texts.str.head(KEY_CHARACTERS) + mark


def _beginning_condition(column: str, key: str) -> Condition:
    if len(key) <= KEY_CHARACTERS:
        return has_value(column, key)
    name, pattern = column_sql(column), quoted(f"^{literal_pattern(key[:-1])}")
    sql = f"{name} ~ {pattern} AND length({name}) > {KEY_CHARACTERS}"
    return Condition(sql, _beginning(pl.col(column)) == pl.lit(key))


def _periods(unit: str, width: int, finer: Buckets | None = None) -> Buckets:
    """Buckets of one polars `unit` of time, labelled by `width` characters of their ISO date."""

    def condition(column: str, start: datetime) -> Condition:
        end = pl.select(pl.lit(start).dt.offset_by(f"1{unit}").dt.offset_by("-1ms")).item()
        ends = f"TIMESTAMP '{start}' AND TIMESTAMP '{end.isoformat(' ', 'milliseconds')}'"
        return Condition(
            f"{column_sql(column)} BETWEEN {ends}", pl.col(column).is_between(start, end)
        )

    return Buckets(
        lambda start: start.isoformat()[:width],
        "rising",
        lambda times: times.dt.truncate(f"1{unit}"),
        condition,
        finer,
    )


BY_VALUE = Buckets()
BY_BEGINNING = Buckets(lambda key: key or "(empty)", key=_beginning, condition=_beginning_condition)
"""For text of any length, whose distinct values may not fit in memory."""
BY_SIZE = Buckets(_size_label, "rising", _size_key, _size_condition)
BY_TENTHS = Buckets(_tenth_label, "falling", _tenth_key, _tenth_condition)
"""For shares from 0 to 1."""
BY_DATE = _periods("y", 4, _periods("mo", 7, _periods("d", 10)))
