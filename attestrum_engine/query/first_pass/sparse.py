"""Columns in which few documents have a value. They stay small at any number of rows."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.base.recent import Recent
from attestrum_engine.base.spool import Spool
from attestrum_engine.manifest.ids import Indices, ranges

DOCUMENTS_IN_A_PART = 1 << 15
_COMPRESSED = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 1), use_threads=False)


@dataclass(frozen=True)
class Entries:
    """The documents with a value that have rows in one range."""

    values: Mapping[str, NDArray[Any]]
    """For each of them, also `first_row` and `copies`."""
    rows: Indices
    """Their rows, counted from the start of the range."""
    lengths: Indices

    def spread(self, name: str, usual: NDArray[Any]) -> NDArray[Any]:
        """`usual`, with each document's value on its rows."""
        if len(self.rows):
            usual[self.rows] = np.repeat(self.values[name], self.lengths)
        return usual


class SparseColumns:
    """Compressed parts, one after another. Call `close` after the last `add`."""

    def __init__(self) -> None:
        self._parts = Spool(np.uint8, in_memory_bytes=1 << 20)
        self._rows, self._offsets = [0], [0]
        """Where each part starts, and where the last one ends."""
        self._pending: list[dict[str, NDArray[Any]]] = []
        self._last_read = Recent[int, dict[str, NDArray[Any]]](1)
        """The next range mostly begins in the part where the last one ended."""

    def add(self, first_rows: Indices, copies: Indices, **values: NDArray[Any]) -> None:
        """Documents in order, after all that were added before."""
        if len(first_rows):
            self._pending.append({"first_row": first_rows, "copies": copies, **values})
        if sum(len(some["copies"]) for some in self._pending) >= DOCUMENTS_IN_A_PART:
            self.close()

    def close(self) -> None:
        if not self._pending:
            return
        values, self._pending = _joined(self._pending), []
        end = int(values["first_row"][-1] + values["copies"][-1])
        values["first_row"] = np.diff(values["first_row"], prepend=0)  # Gaps compress well.
        batch, sink = pa.record_batch(values), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema, options=_COMPRESSED) as writer:
            writer.write_batch(batch)
        self._parts.append(np.frombuffer(sink.getvalue(), np.uint8))
        self._rows.append(end)
        self._offsets.append(len(self._parts))

    def between(self, start: int, stop: int) -> Entries:
        first = bisect_right(self._rows, start) - 1
        last = min(bisect_left(self._rows, stop), len(self._rows) - 1)
        if first >= last:
            return Entries({}, np.empty(0, np.int64), np.empty(0, np.int64))
        numbers = range(first, last)
        values = _joined([self._last_read.answer(n, partial(self._values, n)) for n in numbers])
        lows = np.clip(values["first_row"], start, stop)
        lengths = np.clip(values["first_row"] + values["copies"], start, stop) - lows
        return Entries(values, ranges(lows - start, lengths), lengths)

    def dump(self) -> Iterator[bytes]:
        yield np.array(self._rows, np.int64).tobytes()
        yield from map(self._part, range(len(self._rows) - 1))

    @classmethod
    def load(cls, pieces: Iterator[bytes]) -> Self:
        columns = cls()
        columns._rows = np.frombuffer(next(pieces), np.int64).tolist()
        for piece in islice(pieces, len(columns._rows) - 1):
            columns._parts.append(np.frombuffer(piece, np.uint8))
            columns._offsets.append(len(columns._parts))
        return columns

    def _part(self, number: int) -> bytes:
        return self._parts.read(*self._offsets[number : number + 2]).tobytes()

    def _values(self, number: int) -> dict[str, NDArray[Any]]:
        batch = pa.ipc.open_stream(self._part(number)).read_next_batch()
        values = {name: batch[name].to_numpy(zero_copy_only=False) for name in batch.schema.names}
        return values | {"first_row": np.cumsum(values["first_row"])}


def _joined(parts: list[dict[str, NDArray[Any]]]) -> dict[str, NDArray[Any]]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
