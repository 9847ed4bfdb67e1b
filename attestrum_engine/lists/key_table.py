"""A hash table that is built once, and asked for batch after batch.

A hash only proposes a key, which is then compared, so no answer depends on the hash.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from attestrum_engine.manifest.ids import Indices

Pairs = tuple[Indices, Indices]
Hashes = NDArray[np.uint64]


class KeyTable:
    """The distinct keys, in order of their hashes. A key's number is its place plus `first_number`."""

    def __init__(self, keys: pl.Series, first_number: int = 0) -> None:
        self._first_number, self._seed = first_number, 0
        while True:
            self._hashes, places = np.unique(self._hashed(keys), return_inverse=True)
            rows = np.empty(len(self._hashes), np.uint32)
            rows[places] = np.arange(len(keys))
            self.keys = keys.gather(rows)
            repeats = np.flatnonzero(rows[places] != np.arange(len(keys)))
            if self.keys.gather(places[repeats]).equals(keys.gather(repeats)):
                break
            self._seed += 1  # Two keys have one hash.
        self.numbers = (first_number + places).astype(np.int32)
        """Of the keys as they were given."""

        bits = max(len(self).bit_length() + 1, 16)
        self._shift = np.uint64(64 - bits)
        self._starts = np.full(1 << bits, -1, np.int32)
        """For each value of a hash's first bits, the first place that has it."""
        slots = self._slots(self._hashes)
        firsts = np.flatnonzero(np.diff(slots, prepend=-1))
        self._starts[slots[firsts]] = firsts

    def __len__(self) -> int:
        return len(self._hashes)

    def find(self, values: pl.Series) -> Pairs:
        """The rows that hold a key, and its number."""
        hashes = self._hashed(values)
        starts = self._starts.take(self._slots(hashes))
        rows = np.flatnonzero(starts >= 0)
        hashes, places = hashes.take(rows), starts.take(rows).astype(np.int64)

        # Step each one on from its slot's start, until it meets its hash or a greater one.
        found = self._hashes.take(places)
        behind = np.flatnonzero(found < hashes)
        while len(behind):
            behind = behind[places[behind] < len(self) - 1]
            places[behind] += 1
            found[behind] = self._hashes.take(places[behind])
            behind = behind[found[behind] < hashes[behind]]

        has_hash = np.flatnonzero(found == hashes)
        rows, places = rows[has_hash], places[has_hash]
        is_same = values.gather(rows).eq_missing(self.keys.gather(places)).to_numpy()
        return rows[is_same], self._first_number + places[is_same]

    def _hashed(self, values: pl.Series) -> Hashes:
        return values.hash(self._seed).to_numpy()

    def _slots(self, hashes: Hashes) -> Indices:
        return (hashes >> self._shift).view(np.int64)
