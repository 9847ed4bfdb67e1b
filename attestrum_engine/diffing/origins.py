"""Where documents were found. One has moved if its set of URLs, or of domains, differs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.base.names import POSITION
from attestrum_engine.manifest.arrays import true_rows, valid_rows
from attestrum_engine.manifest.ids import Indices, Mask

ORIGIN_COLUMNS = ("source_url", "registered_domain")

Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class Origins:
    """The URL and the domain of each row of a batch."""

    columns: Mapping[str, pa.Array]

    @classmethod
    def of(cls, batch: pa.RecordBatch) -> Self:
        return cls({name: batch[name] for name in ORIGIN_COLUMNS})

    def unlike(self, rows: Indices, other: "Origins", other_rows: Indices) -> Mask:
        """For each pair of rows, whether they name different places."""
        result = np.zeros(len(rows), bool)
        for name in ORIGIN_COLUMNS:
            ours, theirs = self.columns[name].take(rows), other.columns[name].take(other_rows)
            written_unlike = np.flatnonzero(_unlike(ours, theirs))
            if len(written_unlike):
                places = (_places(name, side.take(written_unlike)) for side in (ours, theirs))
                result[written_unlike[_unlike(*places)]] = True
        return result

    def hashes(self, rows: Indices) -> tuple[Indices, Hashes]:
        """A hash of each place that these rows name, and the position in `rows` that names it.

        Python's hash is SipHash under a random key, so no input can be made to collide.
        """
        positions, hashes = [], []
        for name in ORIGIN_COLUMNS:
            places = _places(name, self.columns[name].take(rows))
            positions.append(np.flatnonzero(valid_rows(places)))
            hashes += [hash(name + place) for place in places.drop_null().to_pylist()]
        return np.concatenate(positions), np.array(hashes, np.int64).view(np.uint64)


class OriginSet:
    """The places of one document whose copies span batches, in eight bytes each."""

    def __init__(self) -> None:
        self._parts: list[Hashes] = [np.empty(0, np.uint64)]

    def add(self, origins: Origins, rows: Indices) -> None:
        self._parts.append(origins.hashes(rows)[1])
        if sum(map(len, self._parts)) > 2 * len(self._parts[0]):
            self._parts = [self._distinct()]

    def fingerprint(self) -> Hashes:
        return np.array([self._distinct().sum()], np.uint64)

    def _distinct(self) -> Hashes:
        hashes = np.sort(np.concatenate(self._parts))
        return hashes[_run_starts(hashes)]


def fingerprints(documents: Indices, hashes: Hashes, count: int) -> Hashes:
    """For each of `count` documents, the sum of its distinct hashes."""
    order = np.lexsort([hashes, documents])
    documents, hashes = documents[order], hashes[order]
    distinct = _run_starts(documents) | _run_starts(hashes)
    sums = np.zeros(count, np.uint64)
    np.add.at(sums, documents[distinct], hashes[distinct])
    return sums


def _run_starts(values: Indices | Hashes) -> Mask:
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def _unlike(ours: pa.Array, theirs: pa.Array) -> Mask:
    import pyarrow.compute as pc  # Slow to load, and only a comparison needs it.

    one_is_null: Mask = valid_rows(ours) != valid_rows(theirs)
    return one_is_null | true_rows(pc.not_equal(ours, theirs))


def _places(column: str, values: pa.Array) -> pa.Array:
    """A position in a file changes whenever a record before it does, and is no place."""
    if column != "source_url":
        return values
    import pyarrow.compute as pc

    return pc.if_else(pc.match_substring_regex(values, POSITION), None, values)
