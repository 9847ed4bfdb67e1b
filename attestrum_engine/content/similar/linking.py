"""Joins a version's near copies into groups, in three rounds.

1. Documents with the same runs. Only the first of them takes part in the rest.
2. Documents that share a bucket.
3. Where a crowded bucket is still not one group, its members with the one that is most like the
   template, and with those that share their rare runs.

A pair that is in one group already is not checked. That saves work and can't change the groups.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from fractions import Fraction
from functools import partial
from itertools import chain

import numpy as np
from numpy import uint64

from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.spool import Spool
from attestrum_engine.base.threads import mapped
from attestrum_engine.content.coverage import READ
from attestrum_engine.content.similar.buckets import (
    CROWD,
    NEIGHBOURS,
    Keyed,
    Pairs,
    buckets_of,
    packed,
    pairs_within,
    unpacked,
)
from attestrum_engine.content.similar.crowds import CrowdedBuckets, RareRuns
from attestrum_engine.content.similar.groups import Groups
from attestrum_engine.content.similar.pairs import Overlaps
from attestrum_engine.content.similar.run_sets import RunSets
from attestrum_engine.content.similar.signatures import Signatures
from attestrum_engine.content.similar.verdicts import Verdicts
from attestrum_engine.content.values import disk_array
from attestrum_engine.manifest.ids import Mask
from attestrum_engine.store.tables import release

LEAST_SIMILARITY = Fraction(4, 5)
PAIRS_AT_ONCE = 1 << 12
ORDERED_AT_ONCE = 1 << 19


class Linking:
    def __init__(
        self, signatures: Signatures, sets: RunSets, verdicts: Verdicts, progress: Progress
    ) -> None:
        self._signatures, self._sets, self._verdicts = signatures, sets, verdicts
        self._progress, self._documents = progress, len(sets.states)
        self._groups = Groups(self._documents)
        self._takes_part: Mask = sets.states == READ
        self._crowds = CrowdedBuckets(self._documents)

    def groups(self) -> Groups:
        self._join_equals()
        self._check(self._sharing_buckets())
        if (is_unsettled := self._crowds.unsettled(self._groups)).any():
            with_hubs = map(self._groups.apart, self._crowds.with_hubs())
            self._check(chain(with_hubs, self._sharing_rare_runs(is_unsettled)))
        return self._groups

    def _keyed(self, keys: Spool) -> Keyed:
        for some, numbers in self._signatures.keyed(keys):
            kept = self._takes_part[numbers]
            yield some[kept], numbers[kept]

    def _join_equals(self) -> None:
        sums = [disk_array(self._documents, uint64) for _ in self._signatures.sums]
        for by_number, spool in zip(sums, self._signatures.sums, strict=True):
            for some, numbers in self._keyed(spool):
                by_number[numbers] = some
                release(by_number)
        for buckets in buckets_of(self._keyed(self._signatures.sums[0]), self._documents):
            firsts, members = buckets.members[buckets.starts], buckets.members
            is_copy = firsts != members
            for by_number in sums:
                is_copy &= by_number[firsts] == by_number[members]
                release(by_number)
            self._groups.join((firsts[is_copy], members[is_copy]))
            self._takes_part[members[is_copy]] = False

    def _sharing_buckets(self) -> Iterator[Pairs]:
        bands = self._signatures.bands
        for band, keys in enumerate(bands):
            self._progress(Status("Finding near copies", band, len(bands)))
            for buckets in buckets_of(self._keyed(keys), self._documents):
                self._crowds.add(band, buckets)
                yield from pairs_within(buckets, CROWD)

    def _sharing_rare_runs(self, is_member: Mask) -> Iterator[Pairs]:
        crowd = self._sets, is_member
        for buckets in buckets_of(RareRuns([crowd], self._progress).keys(crowd), self._documents):
            yield from pairs_within(buckets, NEIGHBOURS)

    def _check(self, proposed: Iterable[Pairs]) -> None:
        """Compare the proposed pairs, and join those that are near copies."""
        unchecked = Spool(uint64)
        for some in self._verdicts.sift(proposed):
            self._progress(Status("Sorting pairs", 0, 1))
            self._groups.join(some.linked)
            unchecked.append(packed(some.unchecked))
        wanted = self._crowds.unsettled(self._groups)  # The next round would read them anyway.
        for left, right in self._still_apart(unchecked, "Sorting pairs"):
            wanted[left] = wanted[right] = True
        self._sets.read(wanted, self._progress)
        compare = partial(Overlaps.of, self._sets, self._sets)
        pairs = self._still_apart(self._by_family(unchecked), "Comparing texts")
        with closing(mapped(compare, pairs)) as compared:
            for overlaps in compared:
                are_linked = overlaps.reaches(LEAST_SIMILARITY)
                self._verdicts.add((overlaps.left, overlaps.right), are_linked)
                self._groups.join((overlaps.left[are_linked], overlaps.right[are_linked]))

    def _by_family(self, pairs: Spool) -> Spool:
        """The pairs with connected ones together, so that a batch takes few documents' runs."""
        families, ordered = Groups(self._documents), Spool(uint64)
        for some in pairs.batches(ORDERED_AT_ONCE):
            left, right = unpacked(some)
            families.join((left, right))
            ordered.append(some[np.argsort(families.roots(left), kind="stable")])
            self._progress(Status("Sorting pairs", len(ordered), len(pairs)))
        return ordered

    def _still_apart(self, pairs: Spool, doing: str) -> Iterator[Pairs]:
        for number, some in enumerate(pairs.batches(PAIRS_AT_ONCE)):
            self._progress(Status(doing, number * PAIRS_AT_ONCE, len(pairs)))
            yield self._groups.apart(unpacked(some))
