"""Documents' sets of runs in a temporary file, and exactly how many runs two of them share."""

from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy import uint64

from attestrum_engine.base.compiled import kernel
from attestrum_engine.base.merging import Cursor, in_step
from attestrum_engine.base.progress import Progress
from attestrum_engine.base.sorting import distinct, sorted_distinct
from attestrum_engine.base.spool import Spool
from attestrum_engine.content.coverage import READ, Unread
from attestrum_engine.content.documents import States
from attestrum_engine.content.parts import Pieces, TextPart
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.similar.runs import RUN_WORDS, EndlessWord, long_runs
from attestrum_engine.content.texts import Texts
from attestrum_engine.content.values import disk_array
from attestrum_engine.content.words import Hashes, HashLists, Offsets, runs_of
from attestrum_engine.manifest.ids import Indices, Mask
from attestrum_engine.store.tables import release

RUNS_AT_ONCE = 1 << 22


class RunSets:
    """Each document's distinct runs, sorted. It marks in `states` those that it can't read."""

    def __init__(self, reader: Reader, states: States) -> None:
        self.reader, self.states = reader, states
        self._runs = Spool(uint64)
        self._is_held = np.zeros(len(states), bool)
        self._starts, self._sizes = (disk_array(len(states), np.int64) for _ in range(2))

    def read(self, wanted: Mask, progress: Progress) -> None:
        asked = wanted & ~self._is_held & (self.states == READ)
        if not asked.any():
            return
        states = np.full(len(asked), Unread.NOT_ASKED, np.uint8)
        states[asked] = READ
        with closing(self.reader.map(_sets_of_part, states, progress)) as results:
            for batches, part, is_left in results:
                for numbers, sets in batches:
                    self._add(numbers, sets)
                if part is not None:
                    self._read_here(part, is_left, states)
        lost = np.flatnonzero((states == READ) & ~self._is_held)  # Between its two readings.
        states[lost] = Unread.DAMAGED
        if len(lost):
            for store in self.reader.stores:
                is_purged = store.purged().among(self.reader.documents.ids[lost])
                states[lost[is_purged]] = Unread.PURGED
        self.states[asked] = states[asked]

    def sizes(self, numbers: Indices) -> Offsets:
        """How many runs each document has, or -1 for one that has not been read."""
        sizes = np.where(self._is_held[numbers], self._sizes[numbers], -1)
        release(self._sizes)
        return sizes

    def take(self, numbers: Indices) -> HashLists:
        """These documents' sets. The caller sees to it that they fit in memory."""
        starts, sizes = self._starts[numbers], self._sizes[numbers]
        release(self._starts, self._sizes)
        runs = self._runs.gather(starts, starts + sizes)
        return HashLists(runs, np.append(0, np.cumsum(sizes)))

    def pieces(self, number: int) -> Iterator[Hashes]:
        first = int(self._starts[number])
        end = first + int(self._sizes[number])
        for start in range(first, end, RUNS_AT_ONCE):
            yield self._runs.read(start, min(start + RUNS_AT_ONCE, end))

    def _read_here(self, part: TextPart, wanted: Mask, states: States) -> None:
        for rows, texts in part.texts(wanted):
            numbers = part.numbers[rows]
            if isinstance(texts, Texts):
                self._add(numbers, sets_of(texts))
                continue
            try:
                self._add_long(numbers, texts)
            except EndlessWord:
                states[numbers] = Unread.TOO_LONG

    def _add(self, numbers: Indices, sets: HashLists) -> None:
        self._place(numbers, len(self._runs) + sets.offsets)
        self._runs.append(sets.hashes)

    def _add_long(self, numbers: Indices, pieces: Pieces) -> None:
        start = len(self._runs)
        for runs in sorted_distinct(long_runs(pieces), RUNS_AT_ONCE):
            self._runs.append(runs)
        self._place(numbers, np.array([start, len(self._runs)]))

    def _place(self, numbers: Indices, offsets: Offsets) -> None:
        self._starts[numbers], self._sizes[numbers] = offsets[:-1], np.diff(offsets)
        self._is_held[numbers] = True
        release(self._starts, self._sizes)


class _SetsOfPart(NamedTuple):
    batches: list[tuple[Indices, HashLists]]
    part: TextPart | None
    is_left: Mask
    """Sound documents whose sets would be too much to send. The receiver reads them itself."""


def _sets_of_part(part: TextPart) -> _SetsOfPart:
    batches, is_left, held = [], np.zeros(len(part.numbers), bool), 0
    for rows, texts in part.texts():
        if isinstance(texts, Texts) and held < RUNS_AT_ONCE and len(texts.data) < 2 * RUNS_AT_ONCE:
            sets = sets_of(texts)
            batches.append((part.numbers[rows], sets))
            held += len(sets.hashes)
        else:
            is_left[rows] = True
    return _SetsOfPart(batches, part if is_left.any() else None, is_left)


def sets_of(texts: Texts) -> HashLists:
    runs, offsets = runs_of(texts.words, RUN_WORDS)
    for start, stop in pairwise(offsets.tolist()):
        runs[start:stop].sort()
    _drop_repeats(runs, offsets)
    return HashLists(runs[: offsets[-1]], offsets)


def shared_runs(left_sets: RunSets, left: Indices, right_sets: RunSets, right: Indices) -> Offsets:
    """How many runs each pair shares. It is quickest if neighbouring pairs have documents in common."""
    if left_sets is right_sets:
        lefts = rights = distinct(np.concatenate([left, right]))
    else:
        lefts, rights = distinct(left.copy()), distinct(right.copy())
    if left_sets.sizes(lefts).sum() + right_sets.sizes(rights).sum() <= RUNS_AT_ONCE:
        ours = left_sets.take(lefts)
        theirs = ours if left_sets is right_sets else right_sets.take(rights)
        shared = np.empty(len(left), np.int64)
        _count_shared(*ours, lefts.searchsorted(left), *theirs, rights.searchsorted(right), shared)
        return shared
    if len(left) == 1:
        return np.array([_shared_in_pieces(left_sets.pieces(left[0]), right_sets.pieces(right[0]))])
    halves = slice(len(left) // 2), slice(len(left) // 2, None)
    return np.concatenate([shared_runs(left_sets, left[h], right_sets, right[h]) for h in halves])


def _shared_in_pieces(*sets: Iterator[Hashes]) -> int:
    shared = 0
    for parts in in_step(Cursor(one, lambda runs, row: runs[row]) for one in sets):
        both = np.concatenate(list(parts.values()))
        shared += len(both) - len(distinct(both))
    return shared


@kernel
def _drop_repeats(runs: Hashes, offsets: Offsets) -> None:
    start = count = 0
    for text in range(1, len(offsets)):
        own, start, last = runs[start : offsets[text]], offsets[text], uint64(0)
        for at, run in enumerate(own):
            runs[count] = run
            count += at == 0 or run != last
            last = run
        offsets[text] = count


@kernel
def _count_shared(
    left_runs: Hashes,
    left_offsets: Offsets,
    left: Indices,
    right_runs: Hashes,
    right_offsets: Offsets,
    right: Indices,
    shared: Offsets,
) -> None:
    for pair in range(len(left)):
        at, end = uint64(left_offsets[left[pair]]), uint64(left_offsets[left[pair] + 1])
        other, other_end = (
            uint64(right_offsets[right[pair]]),
            uint64(right_offsets[right[pair] + 1]),
        )
        count, one = 0, uint64(1)
        # From both ends at once, since each step has to wait for the one before it on its side.
        while at + one < end and other + one < other_end:
            ours, theirs = left_runs[at], right_runs[other]
            our_last, their_last = left_runs[end - one], right_runs[other_end - one]
            count += (ours == theirs) + (our_last == their_last)
            at += uint64(ours <= theirs)
            other += uint64(theirs <= ours)
            end -= uint64(our_last >= their_last)
            other_end -= uint64(their_last >= our_last)
        while at < end and other < other_end:
            ours, theirs = left_runs[at], right_runs[other]
            count += ours == theirs
            at += uint64(ours <= theirs)
            other += uint64(theirs <= ours)
        shared[pair] = count
