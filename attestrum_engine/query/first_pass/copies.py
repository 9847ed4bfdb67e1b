"""How many rows each row's document has."""

from collections.abc import Callable, Collection, Iterator

import numpy as np
import polars as pl

from attestrum_engine.diffing.documents import DistinctDocuments
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.query.first_pass.sparse import SparseColumns


class Copies:
    """Only the documents with more than one row take room. Call `close` after the last `add`."""

    def __init__(self, copied: SparseColumns | None = None) -> None:
        self._copied, self._rows = copied or SparseColumns(), 0

    def add(self, documents: DistinctDocuments) -> Indices:
        """Returns the number of each document's first row."""
        copies = documents.copies
        first_rows: Indices = np.cumsum(copies) - copies + self._rows
        self._rows += int(copies.sum())
        copied = np.flatnonzero(copies > 1)
        self._copied.add(first_rows[copied], copies[copied])
        return first_rows

    def close(self) -> None:
        self._copied.close()

    def columns(self, start: int, stop: int, names: Collection[str]) -> Iterator[pl.Series]:
        """`copies`, and `document`, which is the number of a document's first row."""
        if "copies" in names or "document" in names:
            entries = self._copied.between(start, stop)
        if "copies" in names:
            yield pl.Series("copies", entries.spread("copies", np.ones(stop - start, np.int64)))
        if "document" in names:
            yield pl.Series("document", entries.spread("first_row", np.arange(start, stop)))

    def marked(self, start: int, stop: int, marks: Callable[[int, int], pl.Series]) -> pl.Series:
        """For each row, how many of its document's rows are marked. `marks` gives a range's."""
        counts = marks(start, stop).to_numpy().astype(np.int64)
        entries = self._copied.between(start, stop)
        if len(entries.rows):
            is_in_range = entries.lengths > 0
            lengths = entries.lengths[is_in_range]
            firsts, copies = (entries.values[name][is_in_range] for name in ("first_row", "copies"))
            sums = np.add.reduceat(counts[entries.rows], np.cumsum(lengths) - lengths)
            # The first and the last document may have rows outside the range.
            if firsts[0] < start:
                sums[0] += marks(int(firsts[0]), start).sum()
            if (end := int(firsts[-1] + copies[-1])) > stop:
                sums[-1] += marks(stop, end).sum()
            counts[entries.rows] = np.repeat(sums, lengths)
        return pl.Series(counts)

    def dump(self) -> Iterator[bytes]:
        return self._copied.dump()

    @classmethod
    def load(cls, pieces: Iterator[bytes]) -> "Copies":
        return cls(SparseColumns.load(pieces))
