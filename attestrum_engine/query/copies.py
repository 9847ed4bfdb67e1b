"""How many rows each row's document has."""

from collections.abc import Collection, Iterator

import numpy as np
import polars as pl

from attestrum_engine.diffing.documents import DistinctDocuments
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.query.sparse import SparseColumns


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

    def dump(self) -> Iterator[bytes]:
        return self._copied.dump()

    @classmethod
    def load(cls, pieces: Iterator[bytes]) -> "Copies":
        return cls(SparseColumns.load(pieces))
