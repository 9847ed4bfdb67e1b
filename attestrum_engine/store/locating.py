"""Where the bytes of purged documents lie in a segment's packs.

The index alone can't tell: it leaves out the spare copies that two tasks of one seal stored, and
it may be damaged. So every row is hashed, and the index only adds the rows that are damaged.
"""

import os
import tempfile
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

import numpy as np
import pyarrow as pa
from blake3 import blake3

from attestrum_engine.base.errors import writing
from attestrum_engine.base.sorting import sorted_records
from attestrum_engine.manifest import ids
from attestrum_engine.store.bulk import hash_small
from attestrum_engine.store.damage import Damaged, decoding
from attestrum_engine.store.packs import (
    BATCH_SHIFT,
    PACK_SHIFT,
    PIECE_BYTES,
    Pack,
    Places,
    checked_column,
    piece_count,
)
from attestrum_engine.store.parts import SORTED_AT_ONCE
from attestrum_engine.store.purged import among
from attestrum_engine.store.segment import STEP, Entries, Segment, is_erased
from attestrum_engine.store.tables import release, rows_in

MOST_STARTS = 8  # Documents of whole pieces may follow each other without end.
_MAGIC_BYTES = 8  # After these, an Arrow file is an Arrow stream.


def columns_of(path: Path) -> Iterator[pa.Array | None]:
    """Each batch of a pack, or None for one that can't be decoded.

    A pack that has lost its end gives those before the cut, and then None.
    """
    try:
        pack = Pack(path)
    except Damaged:
        with suppress(Damaged), decoding(path), pa.OSFile(os.fsencode(path)) as file:
            file.seek(_MAGIC_BYTES)
            yield from map(checked_column, pa.ipc.open_stream(file))
        yield None
        return
    for number in range(pack.batches):
        try:
            yield pack.column(number)
        except Damaged:
            yield None


@dataclass
class Located:
    rows: dict[int, ids.Mask] = field(default_factory=dict)
    """By batch, the rows to empty. A batch that can't be decoded has an empty mask."""
    is_partly_unread: bool = False

    def add(self, batch: int, rows: ids.Mask) -> None:
        if rows.any():
            self.rows[batch] = rows | self.rows.get(batch, False)


class Locator:
    """Finds the purged documents in one segment's packs."""

    def __init__(self, segment: Segment, purged: ids.Ids) -> None:
        self._segment, self._purged = segment, purged
        self._large: dict[bool, list[tuple[int, int]]] = {True: [], False: []}
        """Places and sizes, by whether they are purged."""
        with writing(tempfile.gettempdir()), tempfile.TemporaryFile() as file:
            for entries in sorted_records(self._purged_entries(), "place", SORTED_AT_ONCE):
                file.write(entries["place"].tobytes())
            self._places: Places = rows_in(file, "<u8")

    @property
    def lists_any(self) -> bool:
        """Whether the index still gives a place for a purged document."""
        return len(self._places) > 0

    def _purged_entries(self) -> Iterator[Entries]:
        segment = self._segment
        for start in range(0, len(segment.ids), STEP):
            entries = segment.entries[start : start + STEP]
            is_purged = among(self._purged, segment.ids[start : start + STEP])
            for row in np.flatnonzero(entries["size"] > PIECE_BYTES).tolist():
                self._large[bool(is_purged[row])].append(entries[row].tolist())
            yield entries[is_purged & ~is_erased(entries)]
            release(segment.ids, segment.entries)

    def locate(self, path: Path, tick: Callable[[], None]) -> Located:
        # A file under another name is no reader's, so no place is in it.
        number = int(path.stem) if path.stem.isdecimal() else None
        purged_pieces, kept_pieces = (self._pieces(number, which) for which in (True, False))
        found, large = Located(), _LargeDocuments(self._segment.ids, self._purged)
        batch, column = 0, None
        for batch, column in enumerate(columns_of(path)):
            tick()
            listed = self._listed(number, batch, batch + 1) % (1 << BATCH_SHIFT)
            if column is None:
                found.is_partly_unread = True
                if len(listed) or batch in purged_pieces:
                    found.rows[batch] = np.zeros(0, bool)
                large.reset()
                continue
            digests, _, sizes = hash_small(column, False)
            if len(column) == 1 and kept_pieces.get(batch) == sizes[0]:
                large.reset()  # A piece may equal a purged document, and must stay all the same.
                continue
            is_listed = np.zeros(len(column), bool)
            is_listed[listed[listed < len(column)]] = True
            is_listed |= len(column) == 1 and batch in purged_pieces
            found.add(batch, self._to_empty(ids.from_bytes(digests), is_listed) & (sizes > 0))
            for piece in large.purged_ending_with(batch, column):
                found.add(piece, np.ones(1, bool))
        if column is None and found.is_partly_unread and len(self._listed(number, batch, None)):
            found.rows[batch] = np.zeros(0, bool)  # Somewhere past a cut.
        return found

    def _to_empty(self, digests: ids.Ids, is_listed: ids.Mask) -> ids.Mask:
        """The rows that hash to a purged id, and those that the index lists for one.

        A damaged index may give a purged document the place of another, which then stays.
        """
        rows = among(self._purged, digests)
        doubtful = np.flatnonzero(is_listed & ~rows)
        rows[doubtful] = ~among(self._segment.ids, digests[doubtful])
        return rows

    def _listed(self, pack: int | None, start: int, stop: int | None) -> Places:
        """The places of purged documents in some batches. With no `stop`, to the pack's end."""
        if pack is None or pack + 1 >= 1 << (64 - PACK_SHIFT):
            return self._places[:0]
        stop = 1 << (PACK_SHIFT - BATCH_SHIFT) if stop is None else stop
        bounds = [(pack << PACK_SHIFT) + (batch << BATCH_SHIFT) for batch in (start, stop)]
        low, high = np.searchsorted(self._places, np.array(bounds, np.uint64))
        release(self._places)
        return self._places[low:high]

    def _pieces(self, pack: int | None, are_purged: bool) -> "_Pieces":
        return _Pieces(
            sorted(
                (place % (1 << PACK_SHIFT) >> BATCH_SHIFT, size)
                for place, size in self._large[are_purged]
                if place >> PACK_SHIFT == pack
            )
        )


class _Pieces:
    """The batches that the index gives to some large documents, from their first batches and sizes."""

    def __init__(self, documents: list[tuple[int, int]]) -> None:
        self._documents = documents

    def __contains__(self, batch: int) -> bool:
        return self.get(batch) is not None

    def get(self, batch: int) -> int | None:
        """The size that its piece should have."""
        if not (after := bisect_right(self._documents, batch, key=itemgetter(0))):
            return None
        first, size = self._documents[after - 1]
        if batch >= first + piece_count(size):
            return None
        return min(PIECE_BYTES, size - (batch - first) * PIECE_BYTES)


class _LargeDocuments:
    """Finds large documents by their content, in batches of one row that follow each other.

    One may start at a full piece that follows none, or follows the end of a known document.
    """

    def __init__(self, known: ids.Ids, purged: ids.Ids) -> None:
        self._known, self._purged = known, purged
        self.reset()

    def reset(self) -> None:
        self._hashers: dict[int, blake3] = {}
        self._may_start = True

    def purged_ending_with(self, batch: int, column: pa.Array) -> range:
        """The batches of the purged document that this one ends, if there is one."""
        piece = column[0].as_py() if len(column) == 1 else b""
        if len(piece) == PIECE_BYTES and self._may_start:
            self._hashers[batch] = blake3()
        found = range(0)
        if piece and self._hashers:
            digests = ids.from_bytes(
                b"".join(hasher.update(piece).digest() for hasher in self._hashers.values())
            )
            is_purged = among(self._purged, digests)
            self._may_start = bool((is_purged | among(self._known, digests)).any())
            if is_purged.any():
                found = range(list(self._hashers)[is_purged.argmax()], batch + 1)
            if len(self._hashers) > MOST_STARTS:
                del self._hashers[next(iter(self._hashers))]
        if len(piece) < PIECE_BYTES:
            self.reset()
        return found
