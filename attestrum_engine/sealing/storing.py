"""A task's pack: its included documents that neither it nor the store has yet."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

import numpy as np
import pyarrow as pa
from blake3 import blake3

from attestrum_engine.base.errors import reading, writing
from attestrum_engine.manifest import ids
from attestrum_engine.sealing.runs import ids_of
from attestrum_engine.sources.documents import Content
from attestrum_engine.store.packs import PIECE_BYTES, PackWriter, Written, draft_path
from attestrum_engine.store.writing import AlreadyStored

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

    def add(
        self, contents: Sequence[Content], digests: list[bytes], rows: pa.Table, included: ids.Mask
    ) -> pa.Array:
        """Each document's place, or null where it was not stored."""
        if len(self._seen) > REMEMBERED_IDS:
            self._seen.clear()
        stored = np.zeros(len(rows), bool)
        candidates = np.flatnonzero(included & ~self._held.among(ids_of(rows))).tolist()
        unseen = {digests[row]: row for row in candidates if digests[row] not in self._seen}
        self._seen.update(unseen)
        stored[list(unseen.values())] = True

        sizes, places = rows["size_bytes"].to_numpy(), np.zeros(len(rows), np.uint64)
        if unseen:
            with writing(self._store):
                self._pack = self._pack or PackWriter(self._path, self._number)
                small = np.flatnonzero(stored & (sizes <= PIECE_BYTES))
                held = cast(list[bytes], [contents[row] for row in small.tolist()])
                places[small] = self._pack.add(held, sizes[small])
                for row in np.flatnonzero(stored & (sizes > PIECE_BYTES)).tolist():
                    places[row] = self._pack.add_large(_pieces(contents[row], digests[row]))
            self._bytes += int(sizes[stored].sum())
        return pa.array(places, mask=~stored)

    def close(self) -> Written | None:
        if self._pack is None:
            return None
        with writing(self._store):
            return Written(self._path.name, self._bytes, self._pack.close())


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
