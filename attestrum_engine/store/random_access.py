"""Any part of a document of any size, with nothing unchecked and nothing written to disk."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from threading import Lock

from blake3 import blake3

from attestrum_engine.base.errors import InputError
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.store.damage import Damaged
from attestrum_engine.store.reading import Copy, Store, sound_copy

PIECES_HELD = 3


class CheckedContent:
    """One document's bytes, to be read in any order and by any thread.

    Making one checks the whole against its id, and notes the digest of each piece. A piece that
    is read again must have that digest.
    """

    def __init__(
        self, stores: Sequence[Store], document_id: str, size: int, progress: Progress
    ) -> None:
        """`size` is only for the progress."""
        self._lock, self._id = Lock(), document_id
        self._copy, self._store = sound_copy(
            stores,
            document_id,
            progress,
            lambda copy: self._check(copy, document_id, size, progress),
        )

    def __len__(self) -> int:
        return self._starts[-1]

    def read(self, start: int, end: int) -> bytes:
        parts, start, end = [], max(0, start), min(end, len(self))
        while start < end:
            number = bisect_right(self._starts, start) - 1
            offset = self._starts[number]
            parts.append(self._piece(number)[start - offset : end - offset])
            start += len(parts[-1])
        return b"".join(parts)

    def pieces(self, stage: str, progress: Progress) -> Iterator[bytes]:
        for start, end in pairwise(self._starts):
            progress(Status(stage, start, max(1, len(self)), "bytes"))
            yield self.read(start, end)

    def _check(self, copy: Copy, document_id: str, size: int, progress: Progress) -> bool:
        self._starts, self._digests = [0], list[bytes]()
        self._held: dict[int, bytes] = {}
        whole = blake3()
        try:
            for piece in copy():
                progress(Status("Checking", len(self), max(size, len(self) + 1), "bytes"))
                whole.update(piece)
                self._held.setdefault(0, piece)
                self._digests.append(blake3(piece).digest())
                self._starts.append(len(self) + len(piece))
        except Damaged:
            return False
        return whole.hexdigest() == document_id

    def _piece(self, number: int) -> bytes:
        with self._lock:
            piece = self._held.pop(number, None) or self._read_again(number)
            self._held[number] = piece
            if len(self._held) > PIECES_HELD:
                del self._held[next(iter(self._held))]
            return piece

    def _read_again(self, number: int) -> bytes:
        with suppress(Damaged):
            piece = next(self._copy(number), b"")
            if blake3(piece).digest() == self._digests[number]:
                return piece
        self._store.require_unpurged(self._id)
        raise InputError(f"{self._store.folder}: changed while it was being read.")
