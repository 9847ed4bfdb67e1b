"""What tells apart documents that are made from one template: the runs that few of them have.

MinHash puts them all into the same buckets, where there are too many pairs to compare.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.content.compiled import kernel
from attestrum_engine.content.similar import run_sets
from attestrum_engine.content.similar.buckets import CROWD
from attestrum_engine.content.similar.run_sets import RunSets
from attestrum_engine.content.words import Hashes, HashLists
from attestrum_engine.manifest.ids import Indices, Mask

RARE_RUNS = 8
"""A document's keys are the least of its runs that are shared, but not by a crowd."""
MOST_COUNTERS = 1 << 26
STEP = 1 << 16

Crowd = tuple[RunSets, Mask]


class RareRuns:
    """Runs that share a counter seem more common than they are, which can only lose a key."""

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
        sets, at_once = crowd[0], run_sets.RUNS_AT_ONCE // 4
        for numbers, sizes in _members(crowd):
            cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // at_once)) + 1
            for some in np.split(numbers, cuts):
                self._progress(Status("Telling copies apart", int(some[0]), len(sets.states)))
                yield some, sets.take(some)


def _members(crowd: Crowd) -> Iterator[tuple[Indices, Indices]]:
    """With their sizes. One that is too long to hold has to do with its neighbours."""
    sets, is_member = crowd
    for start in range(0, len(is_member), STEP):
        numbers = start + np.flatnonzero(is_member[start : start + STEP])
        sizes = sets.sizes(numbers)
        if (fits := (sizes > 0) & (sizes <= run_sets.RUNS_AT_ONCE)).any():
            yield numbers[fits], sizes[fits]


@kernel
def _count(runs: Hashes, counts: NDArray[np.uint8]) -> None:
    for run in runs:
        place = run & uint64(len(counts) - 1)
        counts[place] += counts[place] <= CROWD
