"""Pairs of a document from one set and a document from another, with their exact overlap."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.sorting import sorted_distinct
from attestrum_engine.base.spool import Spool
from attestrum_engine.content.documents import States
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.running import reduced
from attestrum_engine.content.similar import buckets
from attestrum_engine.content.similar.buckets import Keyed, Pairs, buckets_of, pairs_across
from attestrum_engine.content.similar.crowds import RareRuns
from attestrum_engine.content.similar.run_sets import RunSets, shared_runs
from attestrum_engine.content.similar.signatures import MinHash, Signatures
from attestrum_engine.content.words import Offsets
from attestrum_engine.manifest.ids import Indices, Mask

PAIRS_AT_ONCE = 1 << 16


class Overlaps(NamedTuple):
    """A row for each pair: the documents' numbers, and their counts of distinct runs."""

    left: Indices
    right: Indices
    left_runs: Offsets
    right_runs: Offsets
    shared: Offsets

    @classmethod
    def of(cls, left_sets: RunSets, right_sets: RunSets, pairs: Pairs) -> Self:
        """Count the runs that each pair shares. A pair with an unread document is left out."""
        left, right = pairs
        left_runs, right_runs = left_sets.sizes(left), right_sets.sizes(right)
        are_read = (left_runs >= 0) & (right_runs >= 0)
        left, right = left[are_read], right[are_read]
        shared = shared_runs(left_sets, left, right_sets, right)
        return cls(left, right, left_runs[are_read], right_runs[are_read], shared)

    @property
    def union(self) -> Offsets:
        return self.left_runs + self.right_runs - self.shared

    def reaches(self, similarity: Fraction) -> Mask:
        is_enough = self.shared * similarity.denominator >= self.union * similarity.numerator
        return is_enough & (self.left_runs > 0) & (self.right_runs > 0)

    def only(self, kept: Mask) -> Self:
        return type(self)(*(column[kept] for column in self))


def overlaps_of(
    left_reader: Reader,
    left_states: States,
    right_reader: Reader,
    right_states: States,
    pairs: Callable[[], Iterable[Pairs]],
    progress: Progress,
) -> Iterator[Overlaps]:
    """The overlaps of each batch of `pairs`, which is called twice. It marks the states."""
    sides = RunSets(left_reader, left_states), RunSets(right_reader, right_states)
    _read(sides, pairs(), progress)
    for some in pairs():
        yield Overlaps.of(*sides, some)


def similar_pairs(
    left_reader: Reader,
    left_states: States,
    right_reader: Reader,
    right_states: States,
    least_similarity: Fraction,
    progress: Progress,
) -> Iterator[Overlaps]:
    """Each pair that reaches the similarity, once and checked. States change as in `Reader.map`."""
    sides = RunSets(left_reader, left_states), RunSets(right_reader, right_states)
    candidates = Spool(np.uint64)
    proposed = map(buckets.packed, _proposed(sides, MinHash(least_similarity), progress))
    for some in sorted_distinct(proposed, buckets.SORTED_AT_ONCE):
        candidates.append(some)
    _read(sides, map(buckets.unpacked, candidates.batches(PAIRS_AT_ONCE)), progress)
    for number, some in enumerate(candidates.batches(PAIRS_AT_ONCE)):
        progress(Status("Comparing texts", number * PAIRS_AT_ONCE, len(candidates)))
        overlaps = Overlaps.of(*sides, buckets.unpacked(some))
        if (are_similar := overlaps.reaches(least_similarity)).any():
            yield overlaps.only(are_similar)


def _read(sides: tuple[RunSets, RunSets], pairs: Iterable[Pairs], progress: Progress) -> None:
    wanted = [np.zeros(len(sets.states), bool) for sets in sides]
    for left, right in pairs:
        wanted[0][left] = wanted[1][right] = True
    for sets, own in zip(sides, wanted, strict=True):
        sets.read(own, progress)


class _Members:
    """One numbering for both sides: even for the left, odd for the right.

    They are evenly mixed, so that each document has neighbours from the other side.
    """

    def __init__(self, left: int, right: int) -> None:
        self._lengths, self._longest = (left, right), max(left, right)
        self.count = 2 * self._longest

    def of(self, side: int, keyed: Keyed) -> Keyed:
        for keys, numbers in keyed:
            yield keys, numbers * self._longest // self._lengths[side] * 2 + side

    def numbers(self, side: int, members: Indices) -> Indices:
        return -(-(members // 2) * self._lengths[side] // self._longest)


def _proposed(
    sides: tuple[RunSets, RunSets], minhash: MinHash, progress: Progress
) -> Iterator[Pairs]:
    """The pairs that share a band of their signatures, or in a crowd, a rare run."""
    members = _Members(*(len(sets.states) for sets in sides))
    crowds = [(sets, np.zeros(len(sets.states), bool)) for sets in sides]

    def sharing_keys(left: Keyed, right: Keyed) -> Iterator[Pairs]:
        for some in buckets_of(chain(members.of(0, left), members.of(1, right)), members.count):
            for ours, theirs in pairs_across(some):
                yield members.numbers(0, ours), members.numbers(1, theirs)
            crowded = some.members[some.is_crowded & _has_both_sides(some)]
            for side, (_, is_crowded) in enumerate(crowds):
                is_crowded[members.numbers(side, crowded[crowded % 2 == side])] = True

    signatures = [_signatures(sets, minhash, progress) for sets in sides]
    for band in range(minhash.bands):
        progress(Status("Finding similar texts", band, minhash.bands))
        yield from sharing_keys(*(one.keyed(one.bands[band]) for one in signatures))
    for sets, is_crowded in crowds:
        sets.read(is_crowded, progress)
    rare = RareRuns(crowds, progress)
    yield from sharing_keys(*(rare.keys((sets, mask.copy())) for sets, mask in crowds))


def _has_both_sides(some: buckets.Buckets) -> Mask:
    odd_before = np.append(0, np.cumsum(some.members % 2))
    odd: Indices = odd_before[some.stops] - odd_before[some.starts]
    return (odd > 0) & (odd < some.stops - some.starts)


def _signatures(sets: RunSets, minhash: MinHash, progress: Progress) -> Signatures:
    ((signatures, states),) = reduced(sets.reader, [minhash], sets.states, progress)
    assert isinstance(signatures, Signatures)
    sets.states[:] = states
    return signatures
