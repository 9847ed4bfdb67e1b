"""A scope's rows in some order, from which any window can be read at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from attestrum_engine.base.index import NO_INDEX, Index
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.sorting import Records, sorted_records
from attestrum_engine.base.spool import Spool
from attestrum_engine.filters.columns.declared import columns_of
from attestrum_engine.filters.condition import EVERYTHING, Condition
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.rows.content_columns import ContentColumns
from attestrum_engine.query.rows.table import Table

SORTED_AT_ONCE = 1_000_000  # What other writers put in a row group, so that one fills a run.
LEADING_ROWS = 1 << 10
_KEYED = np.dtype([("key", "i8"), ("row", "i8")])


class Order(NamedTuple):
    """Ties keep the manifest's order, and rows with no value come last."""

    column: str
    """Of whole numbers, times, truths, or shares from 0 to 1."""
    descending: bool = True


@dataclass(frozen=True)
class Selection:
    table: Table
    rows: Spool | None = None
    """None stands for every row, in the manifest's order."""
    is_kept: bool = False
    """Whether the index keeps its windows."""

    def __len__(self) -> int:
        return self.table.manifest.rows if self.rows is None else len(self.rows)

    def numbers(self, start: int, stop: int) -> Indices:
        if self.rows is None:
            return np.arange(start, min(stop, len(self)))
        return self.rows.read(start, stop).astype(np.int64)

    def position_of(self, row: int, progress: Progress) -> int | None:
        for start in range(0, len(self), SORTED_AT_ONCE):
            progress(Status("Reading", start, len(self)))
            for at in np.flatnonzero(self.numbers(start, start + SORTED_AT_ONCE) == row):
                return start + int(at)
        return None

    def window(self, start: int, stop: int, columns: Sequence[str]) -> pl.DataFrame:
        rows = self.numbers(start, stop)
        index = self.table.index_for(columns) if self.is_kept else NO_INDEX
        question = "window", rows.tolist(), *columns
        return index.frame(question, partial(self.table.take, rows, columns))


def stored_rows(manifest: Manifest) -> Selection:
    """The file as it is, which needs no first pass."""
    return Selection(Table(ContentColumns([manifest]), 0, columns_of([manifest])))


def select(table: Table, where: Condition, order: Order | None, progress: Progress) -> Selection:
    if order is None and where == EVERYTHING:
        return Selection(table)
    number = np.uint32 if table.manifest.rows < 1 << 32 else np.int64

    def work_out() -> Spool:
        rows = Spool(number)
        for some in (
            _sorted(table, where, order, progress) if order else _found(table, where, progress)
        ):
            rows.append(some)
        return rows

    index, question = _kept_as(table, where, order)
    rows = index.kept(question, work_out, Spool.dump, partial(Spool.load, number))
    return Selection(table, rows, is_kept=index is not NO_INDEX)


def is_slow_to_sort(table: Table, where: Condition, order: Order) -> bool:
    index, question = _kept_as(table, where, order)
    return table.manifest.rows > SORTED_AT_ONCE and not index.has(question)


def leading(table: Table, where: Condition, order: Order, progress: Progress) -> Selection:
    """The first `LEADING_ROWS` of what `select` gives, without a sort of the rest."""

    def least(rows: pl.LazyFrame) -> pl.LazyFrame:
        return _keyed(table, order, rows).bottom_k(LEADING_ROWS, by=["key", "row"])

    def work_out() -> pl.DataFrame:
        candidates = pl.concat(table.chunks(["row", order.column], where, progress, least))
        return candidates.sort("key", "row").head(LEADING_ROWS)

    index, question = _kept_as(table, where, order)
    rows = Spool(np.int64)
    rows.append(index.frame(("leading", question), work_out)["row"].to_numpy())
    return Selection(table, rows, is_kept=index is not NO_INDEX)


def _kept_as(table: Table, where: Condition, order: Order | None) -> tuple[Index, object]:
    index = table.index_for({*where.columns, *([order.column] if order else [])})
    return index, ("selection", where.sql, order)


def _found(table: Table, where: Condition, progress: Progress) -> Iterator[Indices]:
    return (chunk["row"].to_numpy() for chunk in table.chunks(["row"], where, progress))


def _sorted(table: Table, where: Condition, order: Order, progress: Progress) -> Iterator[Indices]:
    chunks = table.chunks(["row", order.column], where, progress, partial(_keyed, table, order))
    records = map(_as_records, chunks)
    return (some["row"] for some in sorted_records(records, "key", SORTED_AT_ONCE, progress))


def _keyed(table: Table, order: Order, rows: pl.LazyFrame) -> pl.LazyFrame:
    """`key`, which is least for the first row, and `row`."""
    value = pl.col(order.column)
    if order.column in table.columns and table.columns[order.column].type.is_float():
        value *= float(1 << 62)
    value = value.cast(pl.Int64)
    key = (-value if order.descending else value).fill_null(np.iinfo(np.int64).max)
    return rows.select(key.alias("key"), "row")


def _as_records(chunk: pl.DataFrame) -> Records:
    return chunk.to_numpy(order="c").view(_KEYED).ravel()
