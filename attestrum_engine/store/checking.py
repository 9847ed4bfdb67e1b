"""Which of many ids have a sound copy in a store."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.base.files import checksum
from attestrum_engine.manifest import ids
from attestrum_engine.store.damage import Damaged, decoding
from attestrum_engine.store.packs import BATCH_BYTES, BATCH_SHIFT, PACK_SHIFT, pack_path
from attestrum_engine.store.parts import pack_parts
from attestrum_engine.store.segment import PLACES_FILE, STEP, Entries, Segment

_BATCH_COST = 4 * BATCH_BYTES  # A checksum covers this much in the time that decoding one takes.


def readable(
    segments: Iterable[Path], wanted: ids.Ids, executor: Executor, tick: Callable[[int], None]
) -> ids.Mask:
    """Which of the sorted ids have a sound copy. `tick` gets the number found so far.

    A pack that matches its checksum is as it was written, which is quicker to learn than whether
    each document in it hashes to its id.
    """
    sound, count = np.zeros(len(wanted), bool), 0

    def doubtful(segment: Segment) -> Iterator[tuple[ids.Indices, Entries]]:
        nonlocal count
        packs = _Packs(segment, executor, steps=-(-min(len(wanted), len(segment.ids)) // STEP))
        for positions, entries in segment.matches(wanted):
            needed = ~sound[positions]
            positions, entries = positions[needed], entries[needed]
            intact = packs.intact(entries["place"])
            sound[positions[intact]] = True
            count += int(intact.sum())
            tick(count)
            yield positions[~intact], entries[~intact]

    for folder in segments:
        if count >= len(wanted) and sound.all():
            break
        for part in pack_parts(folder, wanted, doubtful(Segment(folder))):
            for found in part.sound():
                sound[found.positions] = True
                count += len(found.positions)
                tick(count)
    return sound


class _Packs:
    """A segment's packs, each compared with its checksum once enough of it is wanted."""

    def __init__(self, segment: Segment, executor: Executor, steps: int) -> None:
        self._folder, self._executor, self._steps = segment.folder, executor, steps
        self._checksums = segment.checksums()
        self._verdicts: dict[Path, bool] = {}

    def intact(self, places: NDArray[np.uint64]) -> ids.Mask:
        """Whether each place is known to be as it was written."""
        if not self._checksums:
            return np.zeros(len(places), bool)
        touched = np.unique(places >> BATCH_SHIFT) >> (PACK_SHIFT - BATCH_SHIFT)
        numbers, counts = np.unique(touched, return_counts=True)
        paths = {number: pack_path(self._folder, number) for number in numbers.tolist()}
        index = self._folder / PLACES_FILE
        due = [
            path
            for path, count in zip(paths.values(), counts.tolist(), strict=True)
            if self._is_due(path, count * self._steps * _BATCH_COST)
        ]
        if due and index not in self._verdicts:
            due.append(index)
        expected = [self._checksums.get(path.name) for path in due]
        self._verdicts |= zip(due, self._executor.map(_matches, due, expected), strict=True)
        if not self._verdicts.get(index):
            return np.zeros(len(places), bool)
        sound = [number for number, path in paths.items() if self._verdicts.get(path)]
        return np.isin(places >> PACK_SHIFT, np.array(sound, np.uint64))

    def _is_due(self, path: Path, budget: int) -> bool:
        """Whether a pack is still to be compared with its checksum, and is small enough to be worth it."""
        if path.name in self._checksums and path not in self._verdicts:
            with suppress(Damaged), decoding(path):
                return path.stat().st_size <= budget
        return False


def _matches(path: Path, expected: str | None) -> bool:
    with suppress(Damaged), decoding(path):
        return checksum(path) == expected
    return False
