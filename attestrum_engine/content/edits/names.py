"""The removed and added documents that have one name: a real URL or path, or the kept field `id`.

A name counts only if it names one document in each version, unchanged ones included. So the URL of
a page's many chunks pairs nothing, and neither does a placeholder.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import polars as pl
import pyarrow.parquet as pq
from blake3 import blake3

from attestrum_engine.base.names import FIELD_PREFIX, POSITION
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.sorting import Records, sorted_records
from attestrum_engine.content.edits.changed import ChangedReader
from attestrum_engine.content.reader import Reader
from attestrum_engine.filters.columns.declared import kept_field
from attestrum_engine.manifest.ids import Indices, Mask
from attestrum_engine.manifest.reader import Manifest

ID_FIELD = "id"
FIELD_ROWS = 1 << 14
SORTED_AT_ONCE = 1 << 18

_NAMED = np.dtype([("head", "<i8"), ("tail", "<i8"), ("side", "<i8"), ("number", "<i8")])
"""`head` and `tail` are the halves of a name's digest."""

Names = Callable[[Manifest], Iterator[pl.Series]]
"""Gives one kind of name for each row, in order. It is null or empty where a row has none."""


def named_pairs(
    readers: Sequence[ChangedReader], progress: Progress
) -> Iterator[tuple[Indices, Indices]]:
    """The numbers of the old and the new documents that share a name.

    A document that has several names may be in several pairs, or twice in one.
    """
    if not all(len(one.documents) for one in readers):
        return
    kinds: list[Names] = [_urls]
    if all(one.settings.pairs_by_id and has_ids(one.manifest) for one in readers):
        kinds.append(_kept_ids)
    for names in kinds:
        records = _records(names, readers, progress)
        for named in _by_name(sorted_records(records, "head", SORTED_AT_ONCE, progress)):
            alone = named.filter(pl.len().over("head", "tail", "side") == 1)
            pairs = alone.filter(side=0).join(alone.filter(side=1), ["head", "tail"])
            old = readers[0].places.of(pairs["number"].to_numpy())
            new = readers[1].places.of(pairs["number_right"].to_numpy())
            is_edit = (old >= 0) & (new >= 0)
            yield old[is_edit], new[is_edit]


def has_ids(manifest: Manifest) -> bool:
    return manifest.fields is not None and ID_FIELD in manifest.fields.kinds


def _urls(manifest: Manifest) -> Iterator[pl.Series]:
    return (pl.Series(batch["source_url"]) for batch, _ in manifest.batches(["source_url"]))


def _kept_ids(manifest: Manifest) -> Iterator[pl.Series]:
    """The kept field `id` as text, so that 7, 7.0 and "7" are one name."""
    fields = manifest.fields
    assert fields
    values = kept_field(ID_FIELD, fields.kinds[ID_FIELD]).values
    assert values is not None
    if fields.kinds[ID_FIELD] in ("integer", "float"):
        values = pl.col(FIELD_PREFIX + ID_FIELD).cast(pl.String).str.replace(r"\.0+$", "")
    with (
        manifest.decoding(),
        pq.ParquetFile(
            fields.path, metadata=fields.metadata, pre_buffer=False, buffer_size=1 << 16
        ) as file,
    ):
        for batch in file.iter_batches(FIELD_ROWS, columns=[ID_FIELD], use_threads=False):
            frame = pl.DataFrame({FIELD_PREFIX + ID_FIELD: batch[ID_FIELD]})
            yield frame.select(values.cast(pl.String)).to_series()


def _records(
    names: Names, readers: Sequence[ChangedReader], progress: Progress
) -> Iterator[Records]:
    """A record for each row, in either version, whose name a removed document may have."""
    of_removed = _BloomFilter(len(readers[0].documents))
    for texts, numbers in _numbered(names, readers[0].whole, progress):
        own = texts.filter(readers[0].places.of(numbers) >= 0)
        of_removed.add(own.filter(_is_real(names, own)))
    if of_removed.is_empty:
        return
    for side, reader in enumerate(readers):
        for texts, numbers in _numbered(names, reader.whole, progress):
            rows = pl.DataFrame({"name": texts, "number": numbers}).filter(of_removed.passes(texts))
            rows = _at_most_two(rows.filter(_is_real(names, rows["name"])), ["name"])
            digests = [blake3(name).digest(16) for name in rows["name"].cast(pl.Binary).to_list()]
            records = np.empty(len(rows), _NAMED)
            halves = np.frombuffer(b"".join(digests), "<i8")
            records["head"], records["tail"] = halves[::2], halves[1::2]
            records["side"], records["number"] = side, rows["number"].to_numpy()
            yield records


def _numbered(
    names: Names, reader: Reader, progress: Progress
) -> Iterator[tuple[pl.Series, Indices]]:
    done = 0
    for texts in names(reader.manifest):
        progress(Status("Pairing by name", done, reader.manifest.rows))
        yield texts, reader.documents.of_rows(np.arange(done, done + len(texts)))
        done += len(texts)


def _is_real(names: Names, texts: pl.Series) -> pl.Series:
    is_given = texts.str.len_bytes() > 0
    return is_given & ~texts.str.contains(POSITION) if names is _urls else is_given


def _at_most_two(rows: pl.DataFrame, name: list[str]) -> pl.DataFrame:
    """Two of each name's distinct documents, which is enough to tell that it is shared."""
    ends = rows.group_by(name).agg(pl.col("number").min(), last=pl.col("number").max())
    others = ends.filter(pl.col("last") != pl.col("number")).with_columns(number="last")
    return pl.concat([ends, others]).select(rows.columns)


def _by_name(batches: Iterable[Records]) -> Iterator[pl.DataFrame]:
    """The sorted records in frames that each hold the whole of their names."""
    held = pl.DataFrame(np.empty(0, _NAMED))
    for batch in batches:
        rows = _at_most_two(pl.concat([held, pl.DataFrame(batch)]), ["head", "tail", "side"])
        may_go_on = rows["head"] == batch["head"][-1]
        held = rows.filter(may_go_on)
        yield rows.filter(~may_go_on)
    yield held


class _BloomFilter:
    """A set of names, with one hash for each. What it lets through by chance only costs time."""

    def __init__(self, expected: int) -> None:
        self._bits = np.zeros(4 * expected + (1 << 16), np.uint8)
        self.is_empty = True

    def add(self, texts: pl.Series) -> None:
        np.bitwise_or.at(self._bits, *self._places(texts))
        self.is_empty = self.is_empty and texts.is_empty()

    def passes(self, texts: pl.Series) -> Mask:
        places, bits = self._places(texts)
        return np.asarray(self._bits[places] & bits > 0)

    def _places(self, texts: pl.Series) -> tuple[Indices, np.typing.NDArray[np.uint8]]:
        places = (texts.hash().to_numpy() % (8 * len(self._bits))).astype(np.int64)
        return places >> 3, (1 << (places & 7)).astype(np.uint8)
