"""Values for the few documents that have any, given back as a column over a stretch of rows."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.manifest.ids import Indices, ranges
from attestrum_engine.query.spool import Spool


@dataclass(frozen=True)
class Stretch:
    entries: NDArray[np.void]
    rows: Indices
    """The rows that the entries cover, counted from the stretch's start."""
    lengths: Indices

    def spread(self, values: NDArray[Any], usual: NDArray[Any]) -> NDArray[Any]:
        """`usual`, with each entry's value on the rows of its document."""
        usual[self.rows] = np.repeat(values, self.lengths)
        return usual


class Ledger:
    """Each entry has `document`, the number of its first row, and `copies`."""

    def __init__(self, fields: Sequence[tuple[str, str]]) -> None:
        self._dtype = np.dtype([("document", "i8"), ("copies", "u4"), *fields])
        self._spool = Spool(self._dtype, in_memory_bytes=1 << 22)
        self._rows, self._offsets = [0], [0]

    def add(self, document: Indices, copies: Indices, **fields: NDArray[Any]) -> None:
        """Documents in order, after all that were added before."""
        if len(document):
            entries = np.empty(len(document), self._dtype)
            for name, values in {"document": document, "copies": copies, **fields}.items():
                entries[name] = values
            self._spool.append(entries)
            self._rows.append(int(document[-1] + copies[-1]))
            self._offsets.append(len(self._spool))

    def between(self, start: int, stop: int) -> Stretch:
        first = bisect_right(self._rows, start) - 1
        last = min(bisect_left(self._rows, stop), len(self._rows) - 1)
        entries = self._spool.read(self._offsets[first], self._offsets[last])
        lows = np.clip(entries["document"], start, stop)
        lengths = np.clip(entries["document"] + entries["copies"], start, stop) - lows
        return Stretch(entries, ranges(lows - start, lengths), lengths)
