"""How each share of a lens moved over the versions."""

from collections.abc import Sequence
from typing import NamedTuple

from attestrum_engine.diffing.movement import Movement, Share
from attestrum_engine.query.breakdown import Measure
from attestrum_engine.query.history.version import Split, Version

MOST_TRENDS = 100


class Trend(NamedTuple):
    key: object
    label: str
    shares: Sequence[Share | None]
    """In each version. None where it can't be told."""

    @property
    def fractions(self) -> list[float | None]:
        """None also where the scope is empty, since nothing has a share of that."""
        return [one[0] / one[1] if one and one[1] else None for one in self.shares]

    @property
    def swing(self) -> float:
        known = [one for one in self.fractions if one is not None]
        return max(known, default=0) - min(known, default=0)

    @property
    def movement(self) -> Movement | None:
        """From the first version that has a share to the last."""
        known = [one for one in self.shares if one and one[1]]
        return Movement(self.key, self.label, known[0], known[-1]) if known else None


def trends(versions: Sequence[Version], lens: str, measure: Measure) -> list[Trend]:
    """Of the `MOST_TRENDS` buckets that were ever largest, those that moved most come first."""
    splits = [version.splits.get(lens) for version in versions]
    largest: dict[tuple[str, object], float] = {}
    for split in filter(None, splits):
        for key, label, weight in split.buckets.values():
            share = getattr(weight, measure) / max(1, getattr(split.total, measure))
            largest[label, key] = max(share, largest.get((label, key), 0))
    chosen = sorted(largest, key=lambda one: (-largest[one], one[0]))[:MOST_TRENDS]
    found = [
        Trend(key, label, [_share(split, key, measure) for split in splits])
        for label, key in chosen
    ]
    return sorted(found, key=lambda trend: -trend.swing)


def _share(split: Split | None, key: object, measure: Measure) -> Share | None:
    if split is None or not (key in split.buckets or split.is_whole):
        return None
    part = getattr(split.buckets[key].weight, measure) if key in split.buckets else 0
    return Share(part, getattr(split.total, measure))
