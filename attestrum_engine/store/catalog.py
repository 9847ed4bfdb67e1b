"""Which segments may hold an id, in a few files however many segments there are.

A part of the catalog is a sorted table of an id's first eight bytes, its head, and the key of a
segment. It ends with a row for each segment that it covers. Small parts are merged into larger
ones, so each row is rewritten only a few times in a store's life.

It is only a hint. Whatever it says is confirmed in the segment, so a wrong one costs time or room.
"""

import os
import shutil
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

from attestrum_engine.base.files import restrict, sync
from attestrum_engine.base.merging import within_fan_in
from attestrum_engine.base.names import CATALOG, SEGMENTS
from attestrum_engine.base.workspace import workspace
from attestrum_engine.manifest import ids
from attestrum_engine.store.damage import Damaged, decoding
from attestrum_engine.store.segment import STEP, Segment
from attestrum_engine.store.tables import read_rows

Numbers = NDArray[np.uint64]
Source = Callable[[], tuple[Numbers, Numbers, Numbers]]
"""Opens sorted heads, the key of each, and the keys of the segments that they cover."""

FAN_IN = 64
MERGED_AT_ONCE = 1 << 18
_ROW = np.dtype(("<u8", 2))
_COVERS = (1 << 64) - 1  # The head of the rows that name a covered segment.
_SUFFIX = ".part"


class Catalog:
    def __init__(self, folder: Path) -> None:
        self.parts: dict[Path, Numbers] = {}
        for path in _paths(folder):
            with suppress(Damaged), decoding(path):  # A seal may have just merged it away.
                self.parts[path] = read_rows(path, _ROW)

    def may_hold(self, wanted: ids.Ids) -> ids.Mask:
        heads, held = ids.heads(wanted), np.zeros(len(wanted), bool)
        for rows in filter(len, self.parts.values()):
            positions = np.minimum(np.searchsorted(rows[:, 0], heads), len(rows) - 1)
            held |= rows[positions, 0] == heads
        return held

    def holders(self, wanted: ids.Ids, names: Iterable[str]) -> list[str]:
        """Those of the named segments that may hold any of the ids."""
        keys = set[int]()
        for start in range(0, len(wanted), STEP):
            heads = ids.heads(wanted[start : start + STEP])
            for rows in self.parts.values():
                low = np.searchsorted(rows[:, 0], heads, "left")
                counts = np.maximum(np.searchsorted(rows[:, 0], heads, "right") - low, 0)
                keys.update(np.unique(rows[ids.ranges(low, counts), 1]).tolist())
        return [name for name in names if _key(name) in keys]


def update(store: Path, snapshot: Path, names: Iterable[str]) -> None:
    """Cover the named segments, and put links to the parts into `snapshot`, where they will stay."""
    folder = store / CATALOG
    # The lock only spares seals from doing the same work. No user can wait on another's.
    user = os.getuid() if hasattr(os, "getuid") else ""
    with workspace(folder, f"the catalog of user {user}", wait=True) as scratch:
        shutil.rmtree(snapshot, ignore_errors=True)
        snapshot.mkdir()
        for path in _paths(folder):
            _link(path, snapshot / path.name)
        sizes, covered = {}, set[int]()
        for path in _paths(snapshot):
            heads, _, keys = _part(path)
            sizes[path] = len(heads)
            covered.update(keys.tolist())
            del heads, _, keys  # Windows does not remove a mapped file.
        uncovered = [name for name in names if _key(name) not in covered]
        new = _merged([partial(_segment, store / SEGMENTS / name) for name in uncovered], scratch)
        rows = new.stat().st_size // _ROW.itemsize
        if not rows:
            return
        if old := _due_for_merging(sizes, rows):
            new = _merged([partial(_part, path) for path in (new, *old)], scratch)
        sync(new)
        restrict(new, like=store / SEGMENTS)
        _link(new, snapshot / new.name)
        new.replace(folder / new.name)
        for path in old:
            with suppress(OSError):
                (folder / path.name).unlink()
            path.unlink()


def _due_for_merging(sizes: dict[Path, int], new_rows: int) -> list[Path]:
    """The smallest parts, so that each that stays has over twice the rows of all below it."""
    smallest_first = sorted(sizes, key=sizes.__getitem__)
    count, below = 0, new_rows
    for number, path in enumerate(smallest_first, 1):
        if sizes[path] <= 2 * below:
            count = number
        below += sizes[path]
    return smallest_first[:count]


def _merged(sources: Sequence[Source], scratch: Path) -> Path:
    """A new part in `scratch`, with the rows of all the sources."""

    def merge_each(groups: list[Sequence[Source]]) -> list[Source]:
        return [partial(_part, _merged(group, scratch)) for group in groups]

    opened = [source() for source in within_fan_in(sources, FAN_IN, merge_each)]
    # The steps don't depend on the rows, as `in_step`'s do, since damage may have disordered them.
    # Ids are hashes, so equal ranges of heads hold about equal numbers of rows.
    steps = -(-sum(len(heads) for heads, _, _ in opened) // MERGED_AT_ONCE)
    path = scratch / f"{os.urandom(12).hex()}{_SUFFIX}"
    with path.open("wb") as file:
        for step in range(steps):
            low, high = (_COVERS * bound // steps for bound in (step, step + 1))
            rows = np.concatenate([_between(heads, keys, low, high) for heads, keys, _ in opened])
            file.write(rows.take(np.argsort(rows[:, 0], kind="stable"), 0).tobytes())
        covered = sorted({key for _, _, keys in opened for key in keys.tolist()})
        file.write(np.array([(_COVERS, key) for key in covered], "<u8").tobytes())
    return path


def _between(heads: Numbers, keys: Numbers, low: int, high: int) -> Numbers:
    start, stop = (bisect_left(heads, bound, key=int) for bound in (low, high))
    rows = np.stack([heads[start:stop], keys[start:stop]], axis=1, dtype="<u8")
    # A damaged id may lie out of order, and must not disorder the rest.
    return rows.compress((rows[:, 0] >= low) & (rows[:, 0] < high), axis=0)


def _part(path: Path) -> tuple[Numbers, Numbers, Numbers]:
    """A part of the catalog as a `Source`."""
    rows = read_rows(path, _ROW)
    end = np.searchsorted(rows[:, 0], np.uint64(_COVERS))
    return rows[:end, 0], rows[:end, 1], rows[end:, 1]


def _segment(folder: Path) -> tuple[Numbers, Numbers, Numbers]:
    """A segment's index as a `Source`."""
    heads, key = Segment(folder).ids.view(">u8")[:, 0], np.uint64(_key(folder.name))
    # One with no index stays uncovered, since a backup may bring the index back.
    covered = np.array([key] if len(heads) else [], np.uint64)
    return heads, np.broadcast_to(key, len(heads)), covered


def _key(name: str) -> int:
    """The number that stands for a segment's name."""
    return int.from_bytes(blake3(os.fsencode(name)).digest(8), "little")


def _paths(folder: Path) -> list[Path]:
    with suppress(Damaged), decoding(folder):
        return [folder / name for name in os.listdir(folder) if name.endswith(_SUFFIX)]
    return []


def _link(source: Path, target: Path) -> None:
    with suppress(FileNotFoundError):  # Another user's seal has just merged it away.
        try:
            os.link(source, target)
        except OSError:
            shutil.copyfile(source, target)
