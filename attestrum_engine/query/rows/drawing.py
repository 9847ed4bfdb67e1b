"""Drawing a sample: in each bucket, the documents with the least BLAKE3(0x01 ‖ BLAKE3(seed) ‖ id).

One pass holds only the least so far, so memory grows with the sample and not with the corpus.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from blake3 import blake3
from numpy.typing import NDArray

from attestrum_engine.base import limits
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.index import frame_bytes, frame_from
from attestrum_engine.base.sorting import stable_order
from attestrum_engine.filters.columns.column import Columns
from attestrum_engine.filters.condition import EVERYTHING, Condition
from attestrum_engine.filters.samples import Sample
from attestrum_engine.manifest.ids import Indices, Mask, from_arrow, ranges
from attestrum_engine.manifest.merkle.tree import hasher_for
from attestrum_engine.manifest.schema import DIGEST

COLUMNS = ("row", "document", "copies", "id")
HASH = ("head", "tail")
CHUNK_ROWS, CHUNK_BYTES = 1 << 17, 1 << 25
WAITING_ROWS = 1 << 16
"""Candidates are ranked when there are this many, or a quarter as many as are held."""
_NO_BOUND = np.iinfo(np.uint64).max


class Drawn(NamedTuple):
    rows: pl.DataFrame
    """`row`, in order, with its `HASH` and the number of its `bucket`."""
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


def hashed(seed: str, ids: pl.Series, count: int) -> pl.DataFrame:
    """The first two words of each id's hash. To find two that agree in them would take 2^64 tries.

    `count`, how many ids there are in all, only picks the way to hash.
    """
    messages = np.empty((len(ids), 64), np.uint8)
    messages[:, :32] = np.frombuffer(blake3(seed.encode()).digest(), np.uint8)
    messages[:, 32:] = from_arrow(ids.rechunk().to_arrow().cast(DIGEST))
    words = hasher_for(count)(messages).view(">u8")
    return pl.DataFrame({name: words[:, at].astype(np.uint64) for at, name in enumerate(HASH)})


def draw(sample: Sample, chunks: Iterable[pl.DataFrame], rows: int) -> Drawn:
    """Chunks have the `COLUMNS` and `key`, and are in the manifest's order."""
    least = _Least(sample, rows)
    ranked = (
        chunk.select("row", "key").hstack(hashed(sample.seed, chunk["id"], rows))
        for chunk in _once_in_each_bucket(chunks)
    )
    for chunk in _joined(ranked):
        least.add(chunk)
    return least.drawn()


def population(sample: Sample, columns: Columns) -> Condition:
    """The rows that it is drawn from."""
    if not sample.where:
        return EVERYTHING
    from attestrum_engine.filters.sql.parsing import parse_filter  # sqlglot is slow to load.

    return parse_filter(sample.where, columns.types)


def drawn_by(sample: Sample, columns: Columns, rows: pl.LazyFrame) -> pl.LazyFrame:
    """What `draw` takes of rows that have the `COLUMNS`, and that of the sample's lens."""
    key = columns.lens(sample.by).key if sample.by else pl.lit(0).alias("key")
    return rows.select(*COLUMNS, key)


def _once_in_each_bucket(chunks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Each document's first row in each of its buckets, though its copies may span chunks."""
    last: list[pl.DataFrame] = []
    for chunk in chunks:
        copied = pl.concat([*last, chunk.filter(pl.col("copies") > 1)])
        firsts = copied.unique(["document", "key"], keep="first", maintain_order=True)
        yield pl.concat([chunk.filter(pl.col("copies") == 1), firsts[sum(map(len, last)) :]])
        last = [firsts.filter(pl.col("document") == pl.col("document").max())]


def _joined(chunks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Each costs a look at every bucket so far, so small ones are put together."""
    held: list[pl.DataFrame] = []
    for chunk in chunks:
        held.append(chunk)
        if (
            sum(map(len, held)) >= CHUNK_ROWS
            or sum(one.estimated_size() for one in held) >= CHUNK_BYTES
        ):
            yield pl.concat(held)
            held = []
    if held:
        yield pl.concat(held)


class _Least:
    def __init__(self, sample: Sample, rows: int) -> None:
        self._size, self._by = min(sample.size, rows), sample.by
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
        is_low = pl.Series(chunk["head"].to_numpy() <= self._bounds[buckets])
        self._held.append(chunk.select("row", *HASH, bucket=pl.Series(buckets)).filter(is_low))
        if sum(map(len, self._held[1:])) >= max(WAITING_ROWS, len(self._held[0]) // 4):
            self._rank()

    def drawn(self) -> Drawn:
        self._rank()
        buckets = pl.DataFrame({"key": self._keys, "population": self._populations})
        return Drawn(self._held.pop().sort("row"), buckets)

    def _numbers_of(self, keys: pl.Series) -> NDArray[np.uint32]:
        """Buckets are numbered as they are met."""
        known = keys.clear() if self._keys is None else self._keys
        distinct = keys.unique(maintain_order=True)
        numbers, is_new = np.zeros(len(distinct), np.uint32), np.ones(len(distinct), bool)
        here, there = _pairs(distinct, known)
        numbers[here], is_new[here] = there, False
        # The way through Arrow copies them, or a few labels would keep all the chunk's in memory.
        new = pl.Series("key", distinct.filter(is_new).to_arrow(), keys.dtype)
        numbers[is_new] = np.arange(len(new)) + len(known)
        self._keys = pl.concat([known, new])
        if self._keys.estimated_size() > limits.SAMPLE_LABEL_BYTES:
            raise UsageError(f"{self._by} has too many long labels to draw a sample by.")
        self._populations = np.append(self._populations, np.zeros(len(new), np.int64))
        self._bounds = np.append(self._bounds, np.full(len(new), _NO_BOUND, np.uint64))
        here, there = _pairs(keys, distinct)
        result = np.empty(len(keys), np.uint32)
        result[here] = numbers[there]
        return result

    def _rank(self) -> None:
        held, self._held = pl.concat(self._held), []
        order = _order(held)
        counts = np.bincount(held["bucket"].to_numpy(), minlength=len(self._bounds))
        starts, is_full = np.cumsum(counts) - counts, counts >= self._size
        self._bounds[is_full] = held["head"].gather(order[starts[is_full] + self._size - 1])
        self._held = [held[order[ranges(starts, np.minimum(counts, self._size))]]]


def _order(held: pl.DataFrame) -> Indices:
    """By bucket and then by hash. One sort by all three columns takes several times as long."""
    heads = held["head"].to_numpy()
    order = np.argsort(heads)
    same = np.flatnonzero(np.diff(heads[order]) == 0)
    tied = np.union1d(same, same + 1)
    rows = order[tied]
    order[tied] = rows[np.lexsort([held["tail"].gather(rows).to_numpy(), heads[rows]])]
    return order[stable_order(held["bucket"].to_numpy()[order])] if len(order) else order


def _pairs(left: pl.Series, right: pl.Series) -> tuple[Indices, Indices]:
    """Where equal keys stand in each."""
    one, other = left.to_frame().with_row_index("left"), right.to_frame().with_row_index("right")
    pairs = one.join(other, "key", nulls_equal=True)
    return pairs["left"].to_numpy(), pairs["right"].to_numpy()
