"""How each share of a lens moved over the versions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, get_args

from attestrum_engine.diffing.movement import Movement, Share
from attestrum_engine.query.counts.breakdown import Measure
from attestrum_engine.query.history.version import Split, Version

MOST_TRENDS = 100


class Trend(NamedTuple):
    key: object
    label: str
    shares: Sequence[Share | None]
    """In each version. None where it can't be told."""
    tiny: frozenset[int]
    """The positions at which it is under 0.1%, and perhaps absent. Its part is given as 0 there."""

    @property
    def fractions(self) -> list[float | None]:
        """Its share of each version. None where that is unknown, or the scope is empty."""
        return [one.part / one.whole if one and one.whole else None for one in self.shares]

    @property
    def swing(self) -> float:
        known = [one for one in self.fractions if one is not None]
        return max(known, default=0) - min(known, default=0)

    @property
    def movement(self) -> Movement | None:
        """How it moved from the first version that has a share to the last."""
        known = [one for one in self.shares if one and one.whole]
        return Movement(self.key, self.label, known[0], known[-1]) if known else None


@dataclass(frozen=True)
class Timeline:
    """All versions, oldest first, with the trends of their lenses in place of every bucket."""

    versions: Sequence[Version] = ()
    trends: Mapping[tuple[str, Measure], Sequence[Trend]] = field(default_factory=dict)

    @classmethod
    def of(cls, versions: Sequence[Version], lenses: Sequence[str]) -> Self:
        found = {
            (lens, measure): _trends(versions, lens, measure)
            for lens in lenses
            for measure in get_args(Measure)
        }
        return cls([replace(one, splits={}) for one in versions], found)

    def only_value(self, lens: str) -> str | None:
        """A lens's one label, if every matching row of every version is known to have it."""
        found = self.trends.get((lens, "documents"), ())
        if len(found) != 1:
            return None
        shares = zip(found[0].shares, self.versions, strict=True)
        return found[0].label if all(share for share, one in shares if one.rows) else None


def _trends(versions: Sequence[Version], lens: str, measure: Measure) -> list[Trend]:
    """The trends of the `MOST_TRENDS` buckets that were ever largest, by how far they moved."""
    splits = [version.splits.get(lens) for version in versions]
    largest: dict[tuple[str, object], float] = {}
    for split in filter(None, splits):
        for key, label, weight in split.buckets.values():
            share = getattr(weight, measure) / max(1, getattr(split.total, measure))
            largest[label, key] = max(share, largest.get((label, key), 0))
    chosen = sorted(largest, key=lambda one: (-largest[one], one[0]))[:MOST_TRENDS]
    found = [_trend(key, label, splits, measure) for label, key in chosen]
    return sorted(found, key=lambda trend: -trend.swing)


def _trend(key: object, label: str, splits: Sequence[Split | None], measure: Measure) -> Trend:
    shares: list[Share | None] = [None] * len(splits)
    tiny = set()
    for position, split in enumerate(splits):
        if split is None:
            continue
        bucket = split.buckets.get(key)
        part = getattr(bucket.weight, measure) if bucket else 0
        shares[position] = Share(part, getattr(split.total, measure))
        if not (bucket or split.is_whole):
            tiny.add(position)
    return Trend(key, label, shares, frozenset(tiny))
