"""Rows and bytes for each value of some keys: from the cube where it can say, or else in one pass."""

from collections.abc import Collection, Sequence
from contextlib import closing
from functools import partial

import polars as pl

from attestrum_engine.base.names import MAIN_LABELS
from attestrum_engine.base.progress import Progress
from attestrum_engine.base.recent import Recent
from attestrum_engine.base.threads import ahead
from attestrum_engine.filters.condition import EVERYTHING, Condition
from attestrum_engine.query.counts.sums import Sums
from attestrum_engine.query.rows.table import Table

KEPT_CUBES = 8
WEIGHTS = ("documents", "bytes")


def weighed(rows: pl.LazyFrame, keys: Sequence[pl.Expr]) -> pl.LazyFrame:
    return rows.group_by(keys).agg(
        documents=pl.len().cast(pl.Int64), bytes=pl.col("size_bytes").sum()
    )


def summed(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(parts).lazy().group_by(pl.exclude(WEIGHTS)).sum().collect(engine="streaming")


class Grouper:
    def __init__(self, table: Table) -> None:
        self._table, self._cube = table, table.first_pass.cube
        self._cubes = Recent[Condition, pl.DataFrame](KEPT_CUBES)

    def grouped(
        self,
        keys: Sequence[pl.Expr],
        where: Sequence[Condition],
        progress: Progress,
        name: object = None,
    ) -> pl.DataFrame:
        """The `documents` and `bytes` of the matching rows. With a `name`, the index keeps them."""
        columns = {name for key in keys for name in key.meta.root_names()}
        if self._cube is None or not columns <= set(MAIN_LABELS):
            return self._streamed(keys, columns, Condition.all_of(where), progress, name)
        on_labels = [condition for condition in where if condition.columns <= set(MAIN_LABELS)]
        others = Condition.all_of(part for part in where if part not in on_labels)
        cube = self._cube if others == EVERYTHING else self._cube_of(others, progress)
        matching = cube.lazy().filter(Condition.all_of(on_labels).expression)
        return self._table.collect(matching.group_by(keys).agg(pl.col(WEIGHTS).sum()))

    def _cube_of(self, where: Condition, progress: Progress) -> pl.DataFrame:
        keys = list(map(pl.col, MAIN_LABELS))
        if self._table.columns.need_marks(where.columns):
            return self._streamed(keys, MAIN_LABELS, where, progress, None)
        work_out = partial(self._streamed, keys, MAIN_LABELS, where, progress, "cube")
        return self._cubes.answer(where, work_out)

    def _streamed(
        self,
        keys: Sequence[pl.Expr],
        columns: Collection[str],
        where: Condition,
        progress: Progress,
        name: object,
    ) -> pl.DataFrame:
        def work_out() -> pl.DataFrame:
            self._table.require_signals(columns, progress)
            sums, reduce = Sums(WEIGHTS), partial(weighed, keys=keys)
            parts = self._table.chunks({*columns, "size_bytes"}, where, progress, reduce)
            sums.add(next(parts))  # Analyses run before it, and only this thread can be stopped.
            with closing(ahead(parts, 1)) as stream:
                for part in stream:
                    sums.add(part)
            return pl.concat(sums.partitions())

        if name is None:
            return work_out()
        index = self._table.index_for({*columns, *where.columns})
        return index.frame(("grouped", name, where.sql), work_out)
