"""Holds small batches back until there are enough of one kind to be worth labelling."""

from collections.abc import Callable
from typing import NamedTuple

from attestrum_engine.sources.corpus import Group
from attestrum_engine.sources.documents import DocumentBatch
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.joining import SmallBatch, as_small, joined

WAITING_BYTES = 1 << 22
_BATCH_BYTES = 1 << 12  # What a batch takes beside its records.


class _Waiting(NamedTuple):
    batch: SmallBatch
    file: SourceFile
    group: Group


class Batcher:
    """`write` gets every document, in the order in which they were added."""

    def __init__(self, write: Callable[[DocumentBatch, Group], None]) -> None:
        self._write = write
        self._waiting: list[_Waiting] = []
        self._waiting_bytes = 0

    def add(self, documents: DocumentBatch, file: SourceFile, group: Group) -> None:
        small = as_small(documents)
        if small is None:
            self.flush()
            self._write(documents, group)
            return
        if self._waiting:
            first = self._waiting[0]
            is_alike = small.shape == first.batch.shape and group.is_read_like(first.group)
            if not is_alike or self._waiting_bytes >= WAITING_BYTES:
                self.flush()
        self._waiting.append(_Waiting(small, file, group))
        self._waiting_bytes += small.size + _BATCH_BYTES

    def flush(self) -> None:
        waiting, self._waiting, self._waiting_bytes = self._waiting, [], 0
        if not waiting:
            return
        try:
            self._write(joined([one.batch.documents for one in waiting]), waiting[0].group)
        except Exception:  # It fails again in the shard that is at fault, which names its record.
            for one in waiting:
                with one.file.reporting_damage():
                    self._write(one.batch.documents, one.group)
            raise
