"""Drawing a sample: in each bucket, the documents with the least BLAKE3(0x01 ‖ BLAKE3(seed) ‖ id).

One pass holds only the least so far, so memory grows with the sample and not with the corpus.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from blake3 import blake3

from attestrum_engine.base import limits
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.index import frame_bytes, frame_from
from attestrum_engine.filters.samples import Sample
from attestrum_engine.manifest.ids import Indices, Mask, from_arrow
from attestrum_engine.manifest.merkle.tree import hasher_for
from attestrum_engine.manifest.schema import DIGEST

CHUNK_ROWS = 1 << 19
WAITING_ROWS = 1 << 16
"""Candidates are ranked when there are this many, or half as many as are held."""
_NO_BOUND = np.iinfo(np.uint64).max


class Drawn(NamedTuple):
    rows: pl.DataFrame
    """`row`, in order, and the number of its `bucket`. The table adds its `id`."""
    buckets: pl.DataFrame
    """By number: `key`, and `population`, which is its distinct documents."""

    def between(self, start: int, stop: int) -> Indices:
        rows: Indices = self.rows["row"].to_numpy()
        return rows[np.searchsorted(rows, start) : np.searchsorted(rows, stop)]

    def holds(self, start: int, stop: int) -> Mask:
        is_drawn = np.zeros(stop - start, bool)
        is_drawn[self.between(start, stop) - start] = True
        return is_drawn

    def dump(self) -> Iterator[bytes]:
        return map(frame_bytes, self)

    @classmethod
    def load(cls, pieces: Iterator[bytes]) -> Self:
        return cls(*map(frame_from, pieces))


def draw(sample: Sample, chunks: Iterable[pl.DataFrame], rows: int) -> Drawn:
    """Chunks have `row`, `document`, `copies`, `id` and `key`, and are in the manifest's order."""
    least = _Least(sample, rows)
    for chunk in _once_in_each_bucket(chunks):
        least.add(chunk)
    return least.drawn()


def _once_in_each_bucket(chunks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Each document's first row in each of its buckets, though its copies may span chunks."""
    last: list[pl.DataFrame] = []
    for chunk in chunks:
        copied = pl.concat([*last, chunk.filter(pl.col("copies") > 1)])
        firsts = copied.unique(["document", "key"], keep="first", maintain_order=True)
        yield pl.concat([chunk.filter(pl.col("copies") == 1), firsts[sum(map(len, last)) :]])
        last = [firsts.filter(pl.col("document") == pl.col("document").max())]


class _Least:
    def __init__(self, sample: Sample, rows: int) -> None:
        self._size, self._by = min(sample.size, rows), sample.by
        self._seed = np.frombuffer(blake3(sample.seed.encode()).digest(), np.uint8)
        self._hash_rows = hasher_for(rows)
        self._keys: pl.Series | None = None
        self._populations = np.zeros(0, np.int64)
        self._bounds = np.zeros(0, np.uint64)
        """For each bucket: no hash that begins with a greater word can still be among its least."""
        self._held: list[pl.DataFrame] = []
        """Those that were the least when they were last ranked, and then the candidates since."""

    def add(self, chunk: pl.DataFrame) -> None:
        buckets = self._numbers_of(chunk["key"])
        self._populations += np.bincount(buckets, minlength=len(self._populations))
        if np.minimum(self._populations, self._size).sum() > limits.SAMPLE_ROWS:
            raise UsageError(
                f"A sample has at most {limits.SAMPLE_ROWS:,} rows, and this one would have more. "
                f"Draw fewer{', or by a lens with fewer buckets' if self._by else ''}."
            )
        messages = np.empty((len(chunk), 64), np.uint8)
        messages[:, :32] = self._seed
        messages[:, 32:] = from_arrow(chunk["id"].rechunk().to_arrow().cast(DIGEST))
        words = self._hash_rows(messages).view(">u8")
        low = np.flatnonzero(words[:, 0] <= self._bounds[buckets])
        # Two hashes that agree in 128 bits would take 2^64 tries to find.
        head, tail = (words[low, word].astype(np.uint64) for word in (0, 1))
        rows = chunk["row"].to_numpy()[low]
        self._held.append(
            pl.DataFrame({"row": rows, "bucket": buckets[low], "head": head, "tail": tail})
        )
        if sum(map(len, self._held[1:])) >= max(WAITING_ROWS, len(self._held[0]) // 2):
            self._rank()

    def drawn(self) -> Drawn:
        self._rank()
        buckets = pl.DataFrame({"key": self._keys, "population": self._populations})
        return Drawn(self._held[0].select("row", "bucket").sort("row"), buckets)

    def _numbers_of(self, keys: pl.Series) -> Indices:
        """Buckets are numbered as they are met."""
        known = keys.clear() if self._keys is None else self._keys
        distinct = keys.unique(maintain_order=True).to_frame()
        met = distinct.join(
            known.to_frame().with_row_index("bucket"),
            "key",
            "left",
            nulls_equal=True,
            maintain_order="left",
        )
        is_new = pl.col("bucket").is_null()
        # The way through Arrow copies them, or a few labels would keep all the chunk's in memory.
        new = pl.Series("key", met.filter(is_new)["key"].to_arrow(), keys.dtype)
        self._keys = pl.concat([known, new])
        if self._keys.estimated_size() > limits.SAMPLE_LABEL_BYTES:
            raise UsageError(f"{self._by} has too many long labels to draw a sample by.")
        self._populations = np.append(self._populations, np.zeros(len(new), np.int64))
        self._bounds = np.append(self._bounds, np.full(len(new), _NO_BOUND, np.uint64))
        met = met.with_columns(pl.col("bucket").fill_null(is_new.cum_sum() + len(known) - 1))
        numbered = keys.to_frame().join(met, "key", "left", nulls_equal=True, maintain_order="left")
        return numbered["bucket"].to_numpy()

    def _rank(self) -> None:
        ranked = pl.concat(self._held).sort("bucket", "head", "tail")
        buckets = ranked["bucket"].to_numpy()
        counts = np.bincount(buckets, minlength=len(self._bounds))
        ranks = np.arange(len(ranked)) - (np.cumsum(counts) - counts)[buckets]
        is_last = ranks == self._size - 1
        self._bounds[buckets[is_last]] = ranked["head"].to_numpy()[is_last]
        self._held = [ranked.filter(pl.Series(ranks < self._size))]
