"""One-permutation MinHash. Two texts agree in each value with the chance of their similarity."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa
from numpy import uint64

from attestrum_engine.base.compiled import kernel
from attestrum_engine.base.spool import Spool
from attestrum_engine.content.analysis import Analysis, Reduce
from attestrum_engine.content.parts import Pieces
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.similar.runs import RUN_WORDS, EndlessWord, long_runs
from attestrum_engine.content.texts import Texts
from attestrum_engine.content.words import Hashes, HashLists, Offsets, mixed, runs_of
from attestrum_engine.manifest.ids import Indices

VALUES = 96
LEAST_RECALL = Fraction(98, 100)
"""The share of the pairs at the very threshold that must have a band in common."""
TEXTS_AT_ONCE = 1 << 12
STEP = 1 << 18

_NONE = uint64(2**64 - 1)
_BORROWED = uint64(1 << 63)
_MULTIPLIER = uint64(0x9E3779B97F4A7C15)


class MinHash(Analysis):
    """Each text's signature: the key of each band, and then two sums that tell equal sets of runs."""

    name, version = "minhash", 1

    def __init__(self, least_similarity: Fraction) -> None:
        self.width = _widest_band(least_similarity)
        self.bands = VALUES // self.width
        self.schema = pa.schema([("keys", pa.binary(8 * (self.bands + 2)))])

    @property
    def parameters(self) -> Mapping[str, Any]:
        return {"run_words": RUN_WORDS, "bands": self.bands, "band_values": self.width}

    def map(self, texts: Texts) -> pa.RecordBatch:
        runs, offsets = runs_of(texts.words, RUN_WORDS)
        starts = range(0, len(texts), TEXTS_AT_ONCE)
        some = (HashLists(runs, offsets[start : start + TEXTS_AT_ONCE + 1]) for start in starts)
        return self._rows(np.concatenate([self._keys(*_signatures(one)) for one in some]))

    def map_long(self, pieces: Pieces) -> pa.RecordBatch | None:
        values, sums = np.full((1, VALUES), _NONE), np.zeros((1, 2), uint64)
        try:
            for runs in long_runs(pieces):
                own_values, own_sums = _signatures(HashLists.single(runs))
                values, sums = np.minimum(values, own_values), sums + own_sums
        except EndlessWord:
            return None
        return self._rows(self._keys(values, sums))

    def reduce(self, reader: Reader) -> "Signatures":
        return Signatures(self.bands)

    def _keys(self, values: Hashes, sums: Hashes) -> Hashes:
        keys = np.zeros((len(values), self.bands), uint64)
        for place in range(self.width):
            keys = (keys + values[:, place :: self.width]) * _MULTIPLIER
            keys ^= keys >> uint64(32)
        return np.hstack([keys, sums])

    def _rows(self, keys: Hashes) -> pa.RecordBatch:
        array = pa.Array.from_buffers(self.schema[0].type, len(keys), [None, pa.py_buffer(keys)])
        return pa.record_batch([array], self.schema)


class Signatures(Reduce):
    """The signatures of the documents that have words, in the order in which they came."""

    def __init__(self, bands: int) -> None:
        self.columns = {}
        self.numbers = Spool(np.int64, 1 << 20)
        self.bands = [Spool(uint64, 1 << 20) for _ in range(bands)]
        self.sums = [Spool(uint64, 1 << 20) for _ in range(2)]

    def add(self, numbers: Indices, rows: pa.RecordBatch) -> None:
        if not len(numbers):
            return
        array, spools = rows["keys"], [*self.bands, *self.sums]
        keys = np.frombuffer(array.buffers()[1], uint64, (array.offset + len(array)) * len(spools))
        keys = keys.reshape(-1, len(spools))[array.offset :]
        has_words = keys[:, -2:].any(axis=1)
        self.numbers.append(numbers[has_words])
        for spool, column in zip(spools, keys[has_words].T, strict=True):
            spool.append(column)

    def keyed(self, keys: Spool) -> Iterator[tuple[Hashes, Indices]]:
        """One of the `bands` or `sums` in batches, with the documents' numbers."""
        return zip(keys.batches(STEP), self.numbers.batches(STEP), strict=True)


def _widest_band(similarity: Fraction) -> int:
    """The most values that a band can have and still reach `LEAST_RECALL`."""
    for width in 6, 4, 3, 2:
        if 1 - (1 - similarity**width) ** (VALUES // width) >= LEAST_RECALL:
            return width
    return 1


def _signatures(runs: HashLists) -> tuple[Hashes, Hashes]:
    texts = len(runs.offsets) - 1
    values, sums = np.full((texts, VALUES), _NONE), np.zeros((texts, 2), uint64)
    _take_least(runs.hashes, runs.offsets, values, sums)
    return values, sums


@kernel
def _take_least(runs: Hashes, offsets: Offsets, values: Hashes, sums: Hashes) -> None:
    """Each run falls into one bin. An empty bin takes the least of all runs, in an order of its own.

    That is a MinHash too, and unlike a copy of a neighbour it keeps a short text's bins independent.
    """
    for text in range(len(offsets) - 1):
        own, bins = runs[offsets[text] : offsets[text + 1]], values[text]
        total = squares = uint64(0)
        for at in range(len(own)):
            run = own[at] = mixed(own[at])
            total += run
            squares += run * run
        sums[text, 0], sums[text, 1] = total, squares
        for at in range(len(own)):  # Apart, so that the loop above takes several runs at a time.
            run = own[at]
            place = (run >> uint64(32)) * uint64(VALUES) >> uint64(32)
            bins[place] = min(bins[place], run & ~_BORROWED)
        for empty in range(VALUES):
            if bins[empty] == _NONE:
                order, least = mixed(uint64(empty + 1)) | uint64(1), _NONE
                for at in range(len(own)):
                    least = min(least, own[at] * order)
                bins[empty] = least >> uint64(1) | _BORROWED
