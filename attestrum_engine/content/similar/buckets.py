"""Documents that have a key in common, and which of them to compare.

A key and a member's number share one integer, so that a plain external sort gives the buckets, in
an order that depends on nothing else. Keys that collide by chance cost a check, and nothing more.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy import uint64

from attestrum_engine.base.sorting import sorted_distinct
from attestrum_engine.content.words import Hashes
from attestrum_engine.manifest.ids import Indices, Mask

SORTED_AT_ONCE = 1 << 21
LARGEST = 1 << 16
"""A bucket with more members is cut into several."""
CROWD = 16
"""In a bucket with more members, each is compared with a few neighbours only."""
NEIGHBOURS = 2
_NUMBER_BITS = 31

Pairs = tuple[Indices, Indices]
Keyed = Iterable[tuple[Hashes, Indices]]
"""Batches of keys, and of whose they are."""


class Buckets(NamedTuple):
    """A row for each member of some buckets. Those of one bucket are together, and in order."""

    keys: Hashes
    members: Indices
    starts: Indices
    stops: Indices
    """The rows of the member's bucket."""

    @property
    def is_crowded(self) -> Mask:
        return self.stops - self.starts > CROWD


def buckets_of(keyed: Keyed, members: int) -> Iterator[Buckets]:
    """The buckets that have several members. Each member's number is below `members`."""
    low = uint64((1 << members.bit_length()) - 1)
    packed = (keys & ~low | numbers.astype(uint64) for keys, numbers in keyed)
    held = np.zeros(0, uint64)
    for batch in sorted_distinct(packed, SORTED_AT_ONCE):
        for start in range(0, len(batch), LARGEST):
            held = np.concatenate([held, batch[start : start + LARGEST]])
            last = int(held.searchsorted(held[-1] & ~low))
            cut = max([last, *_cuts(last, len(held))])
            yield from _buckets(held[:cut], low)
            held = held[cut:]
    yield from _buckets(held, low)


def _cuts(start: int, stop: int) -> range:
    """Where a bucket is cut, so that each piece is still a crowd."""
    return range(start + LARGEST, stop - CROWD, LARGEST)


def _buckets(entries: Hashes, low: uint64) -> Iterator[Buckets]:
    keys = entries & ~low
    is_repeat = keys[1:] == keys[:-1]
    if not is_repeat.any():
        return
    rows = np.flatnonzero(np.append(is_repeat, False) | np.append(False, is_repeat))
    keys = keys[rows]
    bounds = np.concatenate([[0], np.flatnonzero(keys[1:] != keys[:-1]) + 1, [len(keys)]])
    for large in np.flatnonzero(np.diff(bounds) > LARGEST)[::-1]:
        bounds = np.insert(bounds, large + 1, _cuts(bounds[large], bounds[large + 1]))
    sizes = np.diff(bounds)
    members = (entries[rows] & low).astype(np.int64)
    yield Buckets(keys, members, bounds[:-1].repeat(sizes), bounds[1:].repeat(sizes))


def pairs_within(buckets: Buckets, farthest: int) -> Iterator[Pairs]:
    """Each member with up to `farthest` before it in its bucket. The lesser comes first."""
    rows = np.arange(len(buckets.members))
    reach = np.minimum(rows - buckets.starts, np.where(buckets.is_crowded, NEIGHBOURS, farthest))
    for distance in range(1, int(reach.max()) + 1):
        rows = rows[reach[rows] >= distance]
        yield buckets.members[rows - distance], buckets.members[rows]


def pairs_across(buckets: Buckets) -> Iterator[Pairs]:
    """Pairs of an even member, which comes first, and an odd one of the same bucket."""
    for side in 0, 1:
        is_other = buckets.members % 2 != side
        before, rows = np.append(0, np.cumsum(is_other)), np.flatnonzero(~is_other)
        first, end = before[buckets.starts[rows]], before[buckets.stops[rows]]
        count = np.minimum(end - first, np.where(buckets.is_crowded[rows], 2 * NEIGHBOURS, CROWD))
        first = np.clip(before[rows] - NEIGHBOURS, first, end - count)
        own, others = buckets.members[rows], buckets.members[is_other]
        for step in range(int(count.max(initial=0))):
            has_more = count > step
            pair = own[has_more], others[first[has_more] + step]
            yield pair[side], pair[1 - side]


def packed(pairs: Pairs) -> Hashes:
    """Each pair as one integer."""
    return (pairs[0] << _NUMBER_BITS | pairs[1]).astype(uint64)


def unpacked(pairs: Hashes) -> Pairs:
    signed = pairs.view(np.int64)
    return signed >> _NUMBER_BITS, signed & (1 << _NUMBER_BITS) - 1
