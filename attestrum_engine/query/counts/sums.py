"""Sums for each value of some keys, of which there may be more than memory should hold."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from attestrum_engine.base.index import frame_from, table_buffers
from attestrum_engine.base.spool import Spool
from attestrum_engine.base.threads import mapped

HELD_ROWS = 1 << 17
PARTITIONS = 32


class Sums:
    """Takes frames of keys and `counters`. It is quickest if each was summed already.

    Many keys wait on disk, split by a hash that has no say in any answer.
    """

    def __init__(self, counters: Sequence[str]) -> None:
        self._keys = ~pl.selectors.by_name(counters)
        self._held: list[pl.DataFrame] = []
        self._spool = Spool(np.uint8, in_memory_bytes=1)
        self._spilled: dict[int, list[tuple[int, int]]] = {}

    def add(self, sums: pl.DataFrame) -> None:
        self._held.append(sums)
        if len(self._held) > 1 and sum(map(len, self._held)) > HELD_ROWS:
            self._held = [self._summed(self._held)]
        if len(self._held[0]) > HELD_ROWS // 2:
            self._spill()

    def partitions(self) -> Iterator[pl.DataFrame]:
        """Each key is in one of them. Call it once, after at least one `add`."""
        if not self._spilled:
            yield self._summed(self._held)
            return
        if self._held:
            self._spill()
        yield from mapped(self._read_back, self._spilled.values())

    def _read_back(self, spans: list[tuple[int, int]]) -> pl.DataFrame:
        return self._summed([frame_from(self._spool.read(*span).tobytes()) for span in spans])

    def _summed(self, parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(parts).lazy().group_by(self._keys).sum().collect(engine="streaming")

    def _spill(self) -> None:
        sums, self._held = pl.concat(self._held), []
        hashes = sums.select(self._keys).hash_rows()
        numbers = (hashes % PARTITIONS).cast(pl.UInt8).to_numpy()
        order, counts = np.argsort(numbers, kind="stable"), np.bincount(numbers)
        # As Arrow's plain strings, since polars is slow to cut its own apart.
        table = sums.to_arrow().combine_chunks()
        for number, rows in enumerate(np.split(order, np.cumsum(counts))):
            if len(rows):
                start, piece = len(self._spool), b"".join(table_buffers(table.take(rows)))
                self._spool.append(np.frombuffer(piece, np.uint8))
                self._spilled.setdefault(number, []).append((start, len(self._spool)))
