"""Columns that only the changed documents have, so that the others take no room."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from attestrum_engine.content.analysis import Found
from attestrum_engine.content.coverage import Unread
from attestrum_engine.content.values import Values
from attestrum_engine.manifest.ids import Indices, Mask


class Places:
    """Each chosen document's place among the chosen ones, in two bits for each document."""

    def __init__(self, chosen: Mask) -> None:
        bits = np.packbits(chosen, bitorder="little")
        self._words = np.pad(bits, (0, 8 - len(bits) % 8)).view("<u8")
        counts = np.bitwise_count(self._words).astype(np.int64)
        self._before = np.cumsum(counts) - counts
        self._length = len(chosen)

    def mask(self) -> Mask:
        bits = self._words.view(np.uint8)
        return np.unpackbits(bits, count=self._length, bitorder="little").view(bool)

    def of(self, numbers: Indices) -> Indices:
        """The place of each of these documents, or -1 for one that is not chosen."""
        words, bits = self._words[numbers >> 6], np.uint64(1) << (numbers & 63).astype(np.uint64)
        places = self._before[numbers >> 6] + np.bitwise_count(words & (bits - np.uint64(1)))
        return np.where(words & bits, places, -1)


class SparseValues(Values):
    """A read-only column. `by_place` has the chosen documents' values, and the rest are null."""

    def __init__(self, places: Places, by_place: Values) -> None:
        self.kind, self._places, self._by_place = by_place.kind, places, by_place

    def dump(self) -> Iterator[bytes]:
        """Only the chosen documents' values, which `by_number` spreads out again."""
        return self._by_place.dump()

    def take(self, numbers: Indices) -> pa.Array:
        places = self._places.of(numbers)
        is_chosen = places >= 0
        values = self._by_place.take(places[is_chosen])
        return values.take(pa.array(np.cumsum(is_chosen) - 1, mask=~is_chosen))


def by_number(found: Found) -> Found:
    """The same with a value for every document, from columns of only those that were asked about."""
    places = Places(found.states != Unread.NOT_ASKED)
    columns = {name: SparseValues(places, values) for name, values in found.columns.items()}
    return replace(found, columns=columns)
