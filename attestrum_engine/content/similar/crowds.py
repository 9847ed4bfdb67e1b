"""Documents made from one template crowd the same buckets, with too many pairs to compare.

A member's likeliest partners are the template itself, and whoever shares its rare runs.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from attestrum_engine.base.compiled import kernel
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.spool import Spool
from attestrum_engine.content.documents import numbers_where
from attestrum_engine.content.similar.buckets import CROWD, Buckets, Pairs, packed, unpacked
from attestrum_engine.content.similar.groups import Groups
from attestrum_engine.content.similar.run_sets import RunSets
from attestrum_engine.content.words import Hashes, HashLists
from attestrum_engine.manifest.ids import Indices, Mask

RARE_RUNS = 8
"""A document's keys are the least of its runs that are shared, but not by a crowd."""
MOST_COUNTERS = 1 << 26
MOST_RUNS = 1 << 20
STEP = 1 << 16

Crowd = tuple[RunSets, Mask]
"""One version's sets of runs, and which of its documents are in crowded buckets."""


class CrowdedBuckets:
    """The buckets that have more than `CROWD` members.

    A bucket's hub is the member that is in most crowds, since the template is in all of them.
    """

    def __init__(self, documents: int) -> None:
        self._crowds_of = np.zeros(documents, np.uint8)
        self._bands: dict[int, _Band] = {}

    def add(self, band: int, buckets: Buckets) -> None:
        if (rows := buckets.is_crowded).any():
            self._crowds_of[buckets.members[rows]] += 1
            self._bands.setdefault(band, _Band()).add(buckets.keys[rows], buckets.members[rows])

    def unsettled(self, groups: Groups) -> Mask:
        """The members of the crowds that are not one group."""
        is_unsettled = np.zeros(len(self._crowds_of), bool)
        for band in self._bands.values():
            is_split, roots = np.zeros(band.crowds, bool), groups.roots(self._hubs(band))
            for crowds, members in band.members():
                is_split[crowds[groups.roots(members) != roots[crowds]]] = True
            for crowds, members in band.members():
                is_unsettled[members[is_split[crowds]]] = True
        return is_unsettled

    def with_hubs(self) -> Iterator[Pairs]:
        """Each member of a crowd, paired with that crowd's hub."""
        for band in self._bands.values():
            hubs = self._hubs(band)
            for crowds, members in band.members():
                yield np.minimum(hubs[crowds], members), np.maximum(hubs[crowds], members)

    def _hubs(self, band: "_Band") -> Indices:
        best = np.zeros(band.crowds, uint64)
        for crowds, members in band.members():
            counts = self._crowds_of[members].astype(np.int64)
            np.maximum.at(best, crowds, packed((counts, members)))
        return unpacked(best)[1]


class _Band:
    """One band's crowds, by number. The pieces of a bucket that was cut are one crowd again."""

    def __init__(self) -> None:
        self.crowds = 0
        self._members, self._last_key = Spool(uint64, 1 << 20), ~uint64(0)

    def add(self, keys: Hashes, members: Indices) -> None:
        crowds = self.crowds - 1 + np.cumsum(keys != np.append(self._last_key, keys[:-1]))
        self._members.append(packed((crowds, members)))
        self.crowds, self._last_key = int(crowds[-1]) + 1, keys[-1]

    def members(self) -> Iterator[Pairs]:
        return map(unpacked, self._members.batches(STEP))


class RareRuns:
    """Keys for the members of crowds, from the runs that few of them share.

    Runs that share a counter seem more common than they are, which can only lose a key.
    """

    def __init__(self, crowds: Sequence[Crowd], progress: Progress) -> None:
        self._progress = progress
        runs = sum(int(sizes.sum()) for crowd in crowds for _, sizes in _members(crowd))
        self._counts = np.zeros(min(MOST_COUNTERS, 16 << runs.bit_length()), np.uint8)
        for crowd in crowds:
            for _, sets in self._sets(crowd):
                _count(sets.hashes, self._counts)

    def keys(self, crowd: Crowd) -> Iterator[tuple[Hashes, Indices]]:
        for numbers, sets in self._sets(crowd):
            counts = self._counts[sets.hashes & uint64(len(self._counts) - 1)]
            rare = np.flatnonzero((counts > 1) & (counts <= CROWD))
            owners = sets.offsets.searchsorted(rare, "right") - 1
            is_least = np.arange(len(rare)) - owners.searchsorted(owners) < RARE_RUNS
            # The least runs start with zeros, and it is the start of a key that counts.
            yield sets.hashes[rare[is_least]].byteswap(), numbers[owners[is_least]]

    def _sets(self, crowd: Crowd) -> Iterator[tuple[Indices, HashLists]]:
        sets = crowd[0]
        for numbers, sizes in _members(crowd):
            cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // MOST_RUNS)) + 1
            for some in np.split(numbers, cuts):
                self._progress(Status("Telling copies apart", int(some[0]), len(sets.states)))
                yield some, sets.take(some)


def _members(crowd: Crowd) -> Iterator[tuple[Indices, Indices]]:
    """A crowd's members with their sizes, less any that is too long to hold."""
    sets, is_member = crowd
    for numbers in numbers_where(is_member, STEP):
        sizes = sets.sizes(numbers)
        if (fits := (sizes > 0) & (sizes <= MOST_RUNS)).any():
            yield numbers[fits], sizes[fits]


@kernel
def _count(runs: Hashes, counts: NDArray[np.uint8]) -> None:
    for run in runs:
        place = run & uint64(len(counts) - 1)
        counts[place] += counts[place] <= CROWD
