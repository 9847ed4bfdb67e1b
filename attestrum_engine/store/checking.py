"""Which of many ids have a sound copy in a store."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

from attestrum_engine.base.files import checksum
from attestrum_engine.manifest import ids
from attestrum_engine.store.bulk import Batch, Pieces, batches
from attestrum_engine.store.damage import Damaged, decoding
from attestrum_engine.store.packs import BATCH_BYTES, BATCH_SHIFT, PACK_SHIFT, pack_path
from attestrum_engine.store.segment import PLACES_FILE, STEP, Entries, Segment

_BATCH_COST = 4 * BATCH_BYTES  # A checksum covers this much in the time that decoding one takes.


class Sound(NamedTuple):
    """Documents whose stored bytes hash to their ids."""

    positions: ids.Indices
    sha256s: ids.Ids
    sizes: NDArray[np.uint64]


def sound_in(batch: Batch, wanted: ids.Ids) -> Sound:
    digests, checksums, sizes = [], [], []
    hasher = blake3()  # Resetting one is quicker than making one for each document.
    for content in batch.contents:
        hasher.reset()
        if isinstance(content, bytes):
            hasher.update(content)
            second, size = sha256(content).digest(), len(content)
        else:
            second, size = _hash_pieces(content, hasher)
        digests.append(hasher.digest())
        checksums.append(second)
        sizes.append(size)
    agree = (ids.from_bytes(b"".join(digests)) == wanted[batch.positions]).all(axis=1)
    agree &= np.array(sizes) >= 0
    return Sound(
        batch.positions[agree],
        ids.from_bytes(b"".join(checksums))[agree],
        np.array(sizes)[agree].astype(np.uint64),
    )


def _hash_pieces(pieces: Pieces, hasher: blake3) -> tuple[bytes, int]:
    """The SHA-256 and the size, which is -1 if the pieces can't all be read."""
    second, size = sha256(), 0
    try:
        for piece in pieces():
            hasher.update(piece)
            second.update(piece)
            size += len(piece)
    except Damaged:
        size = -1
    return second.digest(), size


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
            tick(count := count + int(intact.sum()))
            yield positions[~intact], entries[~intact]

    for folder in segments:
        if count >= len(wanted) and sound.all():
            break
        for batch in batches(folder, doubtful(Segment(folder))):
            found = sound_in(batch, wanted).positions
            sound[found] = True
            tick(count := count + len(found))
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
        if path.name in self._checksums and path not in self._verdicts:
            with suppress(Damaged), decoding(path):
                return path.stat().st_size <= budget
        return False


def _matches(path: Path, expected: str | None) -> bool:
    with suppress(Damaged), decoding(path):
        return checksum(path) == expected
    return False
