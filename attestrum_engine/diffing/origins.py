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
        """For each pair of rows, whether they name different places. The rows must ascend."""
        result = np.zeros(len(rows), bool)
        for name in ORIGIN_COLUMNS:
            ours, theirs = self.columns[name], other.columns[name]
            if len(chosen := _written_unlike(ours, rows, theirs, other_rows)):
                before = _places(name, ours.take(rows[chosen]))
                after = _places(name, theirs.take(other_rows[chosen]))
                result[chosen[_unlike(before, after)]] = True
        return result

    def hashes(self, rows: Indices) -> tuple[Indices, Hashes]:
        """A hash of each place that these rows name, and the position in `rows` that names it.

        Python's hash is SipHash under a random key, so no input can be made to collide.
        """
        import pyarrow.compute as pc

        positions, hashes = [], []
        for name in ORIGIN_COLUMNS:
            places = _places(name, self.columns[name].take(rows))
            positions.append(np.flatnonzero(valid_rows(places)))
            named = pc.binary_join_element_wise(name, places.drop_null(), "")
            hashes.append(np.fromiter(map(hash, named.to_numpy(False)), np.int64, len(named)))
        return np.concatenate(positions), np.concatenate(hashes).view(np.uint64)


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
    # Two of these sums are no likelier to be equal by chance than two hashes are.
    pairs = hashes + documents.astype(np.uint64)
    order = np.argsort(pairs)
    distinct = order[_run_starts(pairs[order])]
    sums = np.zeros(count, np.uint64)
    np.add.at(sums, documents[distinct], hashes[distinct])
    return sums


def _run_starts(values: Hashes) -> Mask:
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def _written_unlike(
    ours: pa.StringArray, rows: Indices, theirs: pa.StringArray, other_rows: Indices
) -> Indices:
    """The pairs of rows whose texts differ. They are compared where they lie, without a copy."""
    if not len(rows) or (ours.null_count == len(ours) and theirs.null_count == len(theirs)):
        return rows[:0]
    is_unlike = _unlike(_with_gaps(ours, rows), _with_gaps(theirs, other_rows))[::2]
    if ours.null_count or theirs.null_count:
        is_unlike |= valid_rows(ours).take(rows) != valid_rows(theirs).take(other_rows)
    return np.flatnonzero(is_unlike)


def _with_gaps(texts: pa.StringArray, rows: Indices) -> pa.BinaryArray:
    """The same bytes, cut so that every other value is one of the rows. A null is empty."""
    _, offsets, data = texts.buffers()
    # A row's start and its end are neighbours, and are quicker to fetch as one number.
    bounds = np.ndarray(len(texts), np.int64, offsets, 4 * texts.offset, strides=(4,))
    buffers = [None, pa.py_buffer(bounds.take(rows)), data]
    return pa.Array.from_buffers(pa.binary(), 2 * len(rows) - 1, buffers)


def _unlike(ours: pa.Array, theirs: pa.Array) -> Mask:
    import pyarrow.compute as pc  # Slow to load, and only a comparison needs it.

    one_is_null: Mask = valid_rows(ours) != valid_rows(theirs)
    return one_is_null | true_rows(pc.not_equal(ours, theirs))


def _places(column: str, values: pa.Array) -> pa.Array:
    """A position in a file changes whenever a record before it does, and is no place."""
    if column != "source_url" or b"#" not in bytes(values.buffers()[2] or b""):
        return values  # Every position has a "#", which is far quicker to look for.
    import pyarrow.compute as pc

    return pc.if_else(pc.match_substring_regex(values, POSITION), None, values)
