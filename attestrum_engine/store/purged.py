"""The ids that were purged from a store. Once an id is listed, no reader or seal uses its bytes.

The file holds sorted ids and then their BLAKE3, since a list that had quietly lost one would let
the next seal store it again. It is replaced whole, and only under the lock.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from blake3 import blake3

from attestrum_engine.base.errors import InputError, reading
from attestrum_engine.base.files import Identity, restrict, sync
from attestrum_engine.base.merging import Cursor, in_step
from attestrum_engine.base.names import PURGED, SEGMENTS, STORE_MARKER
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.workspace import lock_file
from attestrum_engine.manifest import ids
from attestrum_engine.store.packs import DRAFT
from attestrum_engine.store.tables import ID, find, release, rows_in

STEP = 1 << 16
VERSION = 2
"""Of a store that has the list. Release 0.1.0 would store the ids again, so it must refuse one."""
REPAIR = (
    f'Bring it back from a backup. Or remove {PURGED}, put {{"version":1}} into {STORE_MARKER}, '
    "and repeat every purge before the next seal."
)

_checked: set[Identity] = set()


def list_path(store: Path) -> Path:
    return store / PURGED / "ids"


class PurgedIds:
    """The list as it was when this was made."""

    def __init__(self, store: Path) -> None:
        self.ids = ids.from_bytes(b"")
        self.identity: Identity | None = None
        """Differs after every purge. None if there has been none."""
        path = list_path(store)
        with reading(path), suppress(FileNotFoundError), path.open("rb") as file:
            self.identity = Identity.of(os.fstat(file.fileno()))
            rows = rows_in(file, ID)
            self.ids = rows[:-1]
            if self.identity not in _checked:
                if _digest(steps(self.ids)) != rows[-1:].tobytes():
                    raise InputError(f"{path}: the list of purged documents is damaged. {REPAIR}")
                _checked.add(self.identity)

    def __len__(self) -> int:
        return len(self.ids)

    def __contains__(self, document_id: str) -> bool:
        return bool(self.among(ids.from_bytes(bytes.fromhex(document_id)))[0])

    def among(self, wanted: ids.Ids) -> ids.Mask:
        return among(self.ids, wanted)


def among(known: ids.Ids, wanted: ids.Ids) -> ids.Mask:
    """Which of the wanted ids are among the sorted `known` ones. Either may be a mapped file."""
    found = np.zeros(len(wanted), bool)
    for start in range(0, len(wanted) if len(known) else 0, STEP):
        found[start : start + STEP] = find(known, wanted[start : start + STEP])[1]
        release(known, wanted)
    return found


def steps(sorted_ids: ids.Ids) -> Iterator[ids.Ids]:
    """The ids in batches, with only one in memory at a time."""
    for start in range(0, len(sorted_ids), STEP):
        yield sorted_ids[start : start + STEP]
        release(sorted_ids)


@contextmanager
def locked(store: Path, progress: Progress) -> Iterator[None]:
    """Hold the lock for changing the list, or a segment that is in place. It waits for others."""
    folder, like = store / PURGED, store / SEGMENTS
    folder.mkdir(exist_ok=True)
    restrict(folder, like)
    with open(folder / "lock", "ab") as file:
        restrict(folder / "lock", like)
        while True:
            with suppress(BlockingIOError):
                lock_file(file.fileno())
                break
            progress(Status("Waiting for another purge", 0, 1))
            time.sleep(0.05)
        yield


def add(store: Path, more: ids.Ids) -> None:
    _write(store, _union(PurgedIds(store).ids, more))


def remove(store: Path, restored: ids.Ids) -> int:
    """Take ids off the list, and return how many of them were on it."""
    before = len(PurgedIds(store))
    _write(store, (some[~among(restored, some)] for some in steps(PurgedIds(store).ids)))
    return before - len(PurgedIds(store))


def _union(*lists: ids.Ids) -> Iterator[ids.Ids]:
    cursors = [Cursor(steps(one), lambda some, row: some[row].tobytes()) for one in lists]
    for parts in in_step(cursors):
        joined = np.concatenate(list(parts.values()))
        joined = joined.take(np.argsort(ids.keys(joined), kind="stable"), 0)
        yield joined[ids.Steps().next(joined) > 0]


def _write(store: Path, sorted_ids: Iterable[ids.Ids]) -> None:
    path, hasher = list_path(store), blake3()
    draft = path.with_suffix(DRAFT)
    try:
        with draft.open("wb") as file:
            for some in sorted_ids:
                file.write(data := some.tobytes())
                hasher.update(data)
            file.write(hasher.digest())
        restrict(draft, like=store / SEGMENTS)
        sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync(path.parent)
    sync(store)


def _digest(sorted_ids: Iterable[ids.Ids]) -> bytes:
    hasher = blake3()
    for some in sorted_ids:
        hasher.update(some.tobytes())
    return hasher.digest()
