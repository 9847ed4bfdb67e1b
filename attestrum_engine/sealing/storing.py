"""A task's pack: its included documents that neither it nor the store has yet."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from blake3 import blake3

from attestrum_engine.base.errors import reading, writing
from attestrum_engine.base.files import sync
from attestrum_engine.manifest import ids
from attestrum_engine.sealing.runs import ids_of
from attestrum_engine.sources.document_bytes import Content, DocumentBytes
from attestrum_engine.store.packs import PIECE_BYTES, PackWriter, Written, draft_path
from attestrum_engine.store.writing import AlreadyStored, NewSegment

REMEMBERED_IDS = 1 << 19  # Repeats from further back are found when the runs merge.


class Storer:
    def __init__(self, store: Path, segment: Path, number: int) -> None:
        self._store, self._number = store, number
        with reading(store):
            self._held = AlreadyStored(segment)
        self._path = draft_path(segment)
        self._pack: PackWriter | None = None
        self._seen: set[bytes] = set()
        self._bytes = 0

    def add(self, contents: DocumentBytes, rows: pa.Table, included: ids.Mask) -> pa.Array:
        """Each document's place, or null where it was not stored."""
        digests, sizes = ids_of(rows), rows["size_bytes"].to_numpy()
        is_new = self._first_seen(digests, included & ~self._held.among(digests))
        places = np.zeros(len(rows), np.uint64)
        if is_new.any():
            is_small = is_new.copy()
            is_small[list(contents.large)] = False
            small = np.flatnonzero(is_small)
            with writing(self._store):
                self._pack = self._pack or PackWriter(self._path, self._number)
                places[small] = self._pack.add(contents.small, small, sizes[small])
                for row, content in contents.large.items():
                    if is_new[row]:
                        places[row] = self._pack.add_large(_pieces(content, digests[row].tobytes()))
            self._bytes += int(sizes[is_new].sum())
        return pa.array(places, mask=~is_new)

    def _first_seen(self, digests: ids.Ids, wanted: ids.Mask) -> ids.Mask:
        """One wanted row of each id that this task has not stored lately."""
        if len(self._seen) > REMEMBERED_IDS:
            self._seen.clear()
        rows = np.flatnonzero(wanted)
        unseen = dict(zip(digests[rows].view("V32")[:, 0].tolist(), rows.tolist(), strict=True))
        for digest in self._seen.intersection(unseen):
            del unseen[digest]
        self._seen.update(unseen)
        is_first = np.zeros(len(digests), bool)
        is_first[list(unseen.values())] = True
        return is_first

    def close(self) -> Written | None:
        if self._pack is None:
            return None
        with writing(self._store):
            return Written(self._path.name, self._bytes, self._pack.close())


@contextmanager
def syncing(segment: NewSegment | None, packs: Sequence[Path]) -> Iterator[None]:
    """The packs go to the disk during the block, so that the segment's commit need not wait."""
    thread = ThreadPoolExecutor(1, thread_name_prefix="attestrum-sync")
    try:
        syncs = [thread.submit(sync, path) for path in packs]
        yield
        if segment:
            with writing(segment.store):
                for one in syncs:
                    one.result()  # A disk reports a failed write only once.
    finally:
        thread.shutdown(cancel_futures=True)


def _pieces(content: Content, digest: bytes) -> Iterator[bytes]:
    if isinstance(content, bytes):
        yield from (content[at : at + PIECE_BYTES] for at in range(0, len(content), PIECE_BYTES))
        return
    hasher = blake3()  # This is a second reading of the file.
    for piece in content.pieces(PIECE_BYTES):
        hasher.update(piece)
        yield piece
    if hasher.digest() != digest:
        raise content.changed()
