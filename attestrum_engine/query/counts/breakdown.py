"""A scope, split by one lens."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import polars as pl

from attestrum_engine.composing.tally import Weight
from attestrum_engine.diffing.movement import Movement, Share
from attestrum_engine.filters.columns.column import Lens

Measure = Literal["documents", "bytes"]
MOST_BUCKETS = 2000
JOINED_AT_ONCE = 1 << 18


class Bucket(NamedTuple):
    key: object
    label: str
    weight: Weight


def weight_of(frame: pl.DataFrame) -> Weight:
    return Weight(int(frame["documents"].sum()), int(frame["bytes"].sum()))


@dataclass(frozen=True, eq=False)
class Breakdown:
    lens: Lens
    frame: pl.DataFrame
    """`key`, `documents` and `bytes`, in no order."""

    @cached_property
    def total(self) -> Weight:
        return weight_of(self.frame)

    @cached_property
    def unspecified(self) -> Weight:
        return weight_of(self.frame.filter(pl.col("key").is_null()))

    def ordered(self, measure: Measure, limit: int | None = None) -> pl.DataFrame:
        if self.lens.buckets.order == "weight":
            by, descending = [measure, "key"], [True, False]
        else:
            by, descending = ["key"], [self.lens.buckets.order == "falling"]
        frame = self.frame.lazy().sort(by, descending=descending, nulls_last=True)
        return (frame if limit is None else frame.head(limit)).collect()

    def buckets(self, measure: Measure) -> list[Bucket]:
        """The first `MOST_BUCKETS`, and always the unspecified one."""
        rows = self.ordered(measure, MOST_BUCKETS).iter_rows()
        buckets = [Bucket(key, self.lens.label_of(key), Weight(*weight)) for key, *weight in rows]
        if self.unspecified.documents and all(bucket.key is not None for bucket in buckets):
            buckets.append(Bucket(None, self.lens.label_of(None), self.unspecified))
        return buckets


def movements(old: Breakdown, new: Breakdown, measure: Measure) -> list[Movement]:
    """The buckets of either version, the heaviest first."""
    buckets = moved_most(old, new, measure, by_change=False)
    return as_movements(buckets, new.lens, measure, old.total, new.total)


def moved_most(old: Breakdown, new: Breakdown, measure: Measure, by_change: bool) -> pl.DataFrame:
    """The keys that weigh most, or else changed most, with their old and new amounts."""
    before, after = old.frame, new.frame
    if not by_change:  # The heaviest of both are among the heaviest of each, and a join is costly.
        keys = pl.concat([_heaviest(before, measure), _heaviest(after, measure)])
        before, after = (one.join(keys, "key", "semi", nulls_equal=True) for one in (before, after))
    ranks = [pl.max_horizontal(measure, f"{measure}_new")]
    if by_change:
        ranks.insert(0, (pl.col(f"{measure}_new") - pl.col(measure)).abs())

    def first(both: pl.DataFrame) -> pl.DataFrame:
        ranked = both.lazy().sort(*(-rank for rank in ranks), "key", nulls_last=True)
        return ranked.head(MOST_BUCKETS).collect()

    candidates = map(first, _joined(before.select("key", measure), after.select("key", measure)))
    return first(pl.concat(candidates))


def as_movements(
    buckets: pl.DataFrame, lens: Lens, measure: Measure, old: Weight, new: Weight
) -> list[Movement]:
    old_whole, new_whole = getattr(old, measure), getattr(new, measure)
    return [
        Movement(key, lens.label_of(key), Share(old_part, old_whole), Share(new_part, new_whole))
        for key, old_part, new_part in buckets.iter_rows()
    ]


def _joined(*sides: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Some keys at a time, since a join takes several times the memory of its sides."""
    count = 1 + sum(map(len, sides)) // JOINED_AT_ONCE
    numbers = [(side["key"].hash() % count).shrink_dtype() for side in sides]
    for number in range(count):
        old, new = (side.filter(own == number) for side, own in zip(sides, numbers, strict=True))
        both = old.join(new, "key", "full", nulls_equal=True, coalesce=True, suffix="_new")
        yield both.with_columns(pl.exclude("key").fill_null(0))


def _heaviest(frame: pl.DataFrame, measure: Measure) -> pl.DataFrame:
    ranked = frame.lazy().sort(-pl.col(measure), "key", nulls_last=True)
    return ranked.head(MOST_BUCKETS).select("key").collect()
