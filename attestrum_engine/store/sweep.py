"""One pass over the stores for many ids, which finds a sound copy of each or says why not."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.base.executors import Pool
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.manifest import ids
from attestrum_engine.store.bulk import Part
from attestrum_engine.store.damage import Damaged, decoding
from attestrum_engine.store.parts import loose_parts, pack_parts
from attestrum_engine.store.purged import PurgedIds
from attestrum_engine.store.reading import Store, loose_path
from attestrum_engine.store.segment import STEP, Entries, Segment
from attestrum_engine.store.tables import release

T = TypeVar("T")

MISSING, DAMAGED, PURGED, READ, UNWANTED = range(5)


class Sweep:
    """One pass for some sorted, distinct ids. Besides the parts in hand, it holds a byte for each."""

    def __init__(
        self,
        stores: Sequence[Store],
        wanted: ids.Ids,
        progress: Progress,
        *,
        only: ids.Mask | None = None,
        tags: NDArray[np.uint8] | None = None,
    ) -> None:
        """`only` narrows the wanted ids. Each part gets the `tags` of its own."""
        self._total = len(wanted) if only is None else int(only.sum())
        self.cut_indexes: list[str] = []
        """The segments, among those searched, that have lost some of their index."""
        self.counts = {MISSING: self._total, DAMAGED: 0, PURGED: 0, READ: 0}
        """How many ids are in each state. One counts as read from when a part takes it."""
        self._stores, self._wanted, self._progress = stores, wanted, progress
        self._states = np.full(len(wanted), MISSING, np.uint8)
        if only is not None:
            self._states[~only] = UNWANTED
        self._tags, self._done = tags, 0

    def map(self, function: Callable[[Part], T], pool: Pool) -> Generator[T, None, None]:
        """The result for each part that has a sound document. No document is in two of them."""
        places = self._places(MISSING)
        yield from self._run(function, (part for parts in places for part in parts), pool)
        # Other copies of what was damaged. Each place is finished before the next is asked.
        for parts in self._places(DAMAGED):
            yield from self._run(function, parts, pool)
        self._mark_purged()

    def _mark_purged(self) -> None:
        """Mark the unread ids that are listed as purged now, since a purge may run during the sweep."""
        for purged in filter(len, (store.purged() for store in self._stores)):
            for state in MISSING, DAMAGED:
                for positions in self.positions(state):
                    self._move(positions[purged.among(self._wanted[positions])], state, PURGED)
                    release(self._wanted)

    def positions(self, state: int) -> Iterator[ids.Indices]:
        """The positions of the ids that are in this state, in batches."""
        for start in range(0, len(self._states), STEP):
            if len(found := np.flatnonzero(self._states[start : start + STEP] == state)):
                yield start + found

    def _places(self, state: int) -> Iterator[Iterator[Part]]:
        """For each segment, and each store's loose files, the parts with the ids in this state."""
        for store in self._stores:
            purged = store.purged()
            for folder in store.segments():
                if not self.counts[state]:
                    return
                self._report()
                segment = Segment(folder)
                if not segment.is_whole and folder.name not in self.cut_indexes:
                    self.cut_indexes.append(folder.name)
                matches = self._matches(segment, state, purged)
                yield pack_parts(folder.absolute(), self._wanted, matches)
            if store.has_loose_copies():
                files = self._files(store, state, purged)
                yield loose_parts(store.folder.absolute(), self._wanted, files)

    def _matches(
        self, segment: Segment, state: int, purged: PurgedIds
    ) -> Iterator[tuple[ids.Indices, Entries]]:
        for positions, entries in segment.matches(self._wanted):
            positions, firsts = np.unique(positions, return_index=True)  # Damage can repeat an id.
            needed = self._states[positions] == state
            if len(purged):  # A purge that was stopped may have left their bytes.
                needed &= ~purged.among(self._wanted[positions])
            self._move(positions[needed], state, READ)
            yield positions[needed], entries[firsts[needed]]
            release(self._wanted, segment.ids, segment.entries)
            self._report()

    def _files(self, store: Store, state: int, purged: PurgedIds) -> Iterator[tuple[int, int]]:
        for positions in self.positions(state):
            self._report()
            for position in positions[~purged.among(self._wanted[positions])].tolist():
                path = loose_path(store.folder, self._wanted[position].tobytes().hex())
                with suppress(Damaged):
                    with decoding(path):
                        size = path.stat().st_size
                    self._move([position], state, READ)
                    yield position, size
            release(self._wanted)

    def _run(self, function: Callable[[Part], T], parts: Iterable[Part], pool: Pool) -> Iterator[T]:
        pending = deque[tuple[int, Future[tuple[T, ids.Indices]]]]()
        try:
            for part in parts:
                if self._tags is not None:
                    part.tags = self._tags[part.copies["position"]]
                pending.append((len(part.copies), pool.executor.submit(_apply, function, part)))
                if len(pending) >= 2 * pool.workers:
                    yield from self._collect(*pending.popleft())
            while pending:
                yield from self._collect(*pending.popleft())
        finally:
            for _, future in pending:
                future.cancel()

    def _collect(self, count: int, future: Future[tuple[T, ids.Indices]]) -> Iterator[T]:
        result, damaged = future.result()
        self._move(damaged, READ, DAMAGED)
        self._done += count - len(damaged)
        self._report()
        if len(damaged) < count:
            yield result

    def _move(self, positions: ids.Indices | list[int], old: int, new: int) -> None:
        self._states[positions] = new
        self.counts[old] -= len(positions)
        self.counts[new] += len(positions)

    def _report(self) -> None:
        self._progress(Status("Reading the store", self._done, self._total, "documents"))


def _apply(function: Callable[[Part], T], part: Part) -> tuple[T, ids.Indices]:
    return function(part), part.copies["position"][part.damaged]
