"""One manifest as polars frames, a stretch of rows at a time."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from threading import Lock

import numpy as np
import polars as pl

from attestrum_engine.base.errors import UsageError, cause
from attestrum_engine.base.names import MAIN_LABELS
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.recent import with_newest
from attestrum_engine.filters.columns import RELABEL_COLUMNS, SIGNAL_COLUMNS, seen
from attestrum_engine.filters.condition import Condition
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.label_sets import as_lists, holds_for_any
from attestrum_engine.query.notes import NOTED_COLUMNS, Notes

CHUNK_ROWS = 1 << 21
NEAR_ROWS = 1 << 17  # Rows closer than this are quicker to read together than to seek apart.
KEPT_CUBES = 8
WEIGHTS = ("documents", "bytes")
EVERYTHING = Condition.all_of([])


def weighed(rows: pl.LazyFrame, keys: Sequence[pl.Expr]) -> pl.LazyFrame:
    return rows.group_by(keys).agg(
        documents=pl.len().cast(pl.Int64), bytes=pl.col("size_bytes").sum()
    )


@contextmanager
def _applying_filter() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:  # Such as a CAST of text that is no number.
        raise UsageError(f"The filter can't be applied to these rows: {cause(error)}.") from error


class Version:
    """Without the first pass's `notes`, it has only the columns that the file has."""

    def __init__(
        self, manifest: Manifest, notes: Notes | None = None, cube: pl.DataFrame | None = None
    ) -> None:
        self.manifest, self.notes, self.cube = manifest, notes, cube
        self._cubes: dict[Condition, pl.DataFrame] = {}
        self._making_cube = Lock()
        self._scan = pl.scan_parquet(manifest.path.absolute(), glob=False, hive_partitioning=False)

    def lazy(self, start: int, stop: int, columns: Collection[str]) -> pl.LazyFrame:
        stored = [self._seen(name) for name in columns if name not in NOTED_COLUMNS]
        noted = self._noted(start, stop, columns)
        parts = [self._scan.slice(start, stop - start).select(stored)] if stored else []
        return pl.concat([*parts, *[pl.LazyFrame(noted)] * bool(noted)], how="horizontal")

    def _seen(self, name: str) -> pl.Expr:
        return seen(name, self.manifest.recorded if name in SIGNAL_COLUMNS else None)

    def _noted(self, start: int, stop: int, columns: Collection[str]) -> list[pl.Series]:
        names = [name for name in columns if name in NOTED_COLUMNS]
        if not names:
            return []
        assert self.notes, f"only the first pass knows {names}"
        return list(self.notes.columns(start, stop, names))

    def collect(self, frame: pl.LazyFrame) -> pl.DataFrame:
        damage = pl.exceptions.ComputeError, pl.exceptions.PanicException
        with _applying_filter(), self.manifest.decoding(*damage):
            return frame.collect(engine="streaming")

    def chunks(
        self,
        columns: Collection[str],
        where: Condition,
        progress: Progress,
        reduce: Callable[[pl.LazyFrame], pl.LazyFrame] | None = None,
        chunk_rows: int | None = None,
        tests: Mapping[str, Condition] | None = None,
    ) -> Iterator[pl.DataFrame]:
        """The matching rows of each stretch, or what `reduce` makes of them. There is at least one.

        Each of the `tests` adds a column of its name.
        """
        tests = tests or {}
        asked = where.columns.union(*(test.columns for test in tests.values()))
        self.require_signals(asked, progress)
        needed = sorted(asked.union(columns))
        for start, stop in self._stretches(chunk_rows or CHUNK_ROWS):
            progress(Status("Reading", start, self.manifest.rows))
            frame, matches = self._tested(self.lazy(start, stop, needed), where, "matches")
            frame = frame.filter(matches)
            for name, test in tests.items():
                frame, passes = self._tested(frame, test, name)
                frame = frame.with_columns(passes.alias(name))
            yield self.collect(reduce(frame) if reduce else frame.select(*columns, *tests))

    def _tested(
        self, frame: pl.LazyFrame, condition: Condition, name: str
    ) -> tuple[pl.LazyFrame, pl.Expr]:
        """The frame, and an expression that gives the condition's answer for each of its rows."""
        if condition.columns.isdisjoint(RELABEL_COLUMNS):
            return frame, condition.expression
        assert self.notes
        rows = self.collect(frame)
        with _applying_filter():
            answers = holds_for_any(condition, rows, self.notes.label_sets)
        return rows.with_columns(answers.alias(name)).lazy(), pl.col(name)

    def take(self, rows: Indices, columns: Sequence[str]) -> pl.DataFrame:
        """These rows, in this order, with their number as `row`, and sets of labels as lists."""
        wanted, positions = np.unique(rows, return_inverse=True)
        cuts = (np.diff(wanted) > NEAR_ROWS) | (np.diff(wanted // (4 * NEAR_ROWS)) > 0)
        parts = [self._near(near, columns) for near in np.split(wanted, np.flatnonzero(cuts) + 1)]
        taken = pl.concat(parts)[positions]
        return as_lists(taken, self.notes.label_sets) if self.notes else taken

    def _near(self, rows: Indices, columns: Sequence[str]) -> pl.DataFrame:
        start, stop = (int(rows[0]), int(rows[-1]) + 1) if len(rows) else (0, 0)
        noted = self._noted(start, stop, columns)
        stored = self._scan.slice(start, stop - start).with_row_index("row", start)
        if len(rows) < stop - start:
            stored = stored.filter(
                pl.col("row").is_in(pl.Series(rows, dtype=pl.get_index_type()).implode())
            )
        noted_rows = stored.with_columns(series.gather(rows - start) for series in noted)
        return self.collect(noted_rows.select("row", *map(self._seen, columns)))

    def grouped(
        self, keys: Sequence[pl.Expr], where: Sequence[Condition], progress: Progress
    ) -> pl.DataFrame:
        """The `documents` and `bytes` of the matching rows, for each distinct value of the keys."""
        columns = {name for key in keys for name in key.meta.root_names()}
        if self.cube is None or not columns <= set(MAIN_LABELS):
            return self._streamed(keys, columns, Condition.all_of(where), progress)
        on_labels = [condition for condition in where if condition.columns <= set(MAIN_LABELS)]
        cube = self._cube_of(
            Condition.all_of(part for part in where if part not in on_labels), progress
        )
        matching = cube.lazy().filter(Condition.all_of(on_labels).expression)
        return self.collect(matching.group_by(keys).agg(pl.col(WEIGHTS).sum()))

    def _cube_of(self, where: Condition, progress: Progress) -> pl.DataFrame:
        if where == EVERYTHING and self.cube is not None:
            return self.cube
        with self._making_cube:  # Questions come several at once, and one pass serves them all.
            if where not in self._cubes:
                cube = self._streamed(list(map(pl.col, MAIN_LABELS)), MAIN_LABELS, where, progress)
                self._cubes = with_newest(self._cubes, where, cube, KEPT_CUBES)
            return self._cubes[where]

    def _streamed(
        self,
        keys: Sequence[pl.Expr],
        columns: Collection[str],
        where: Condition,
        progress: Progress,
    ) -> pl.DataFrame:
        self.require_signals(columns, progress)
        parts: list[pl.DataFrame] = []
        for part in self.chunks(
            {*columns, "size_bytes"}, where, progress, partial(weighed, keys=keys)
        ):
            parts.append(part)
            if sum(map(len, parts)) > 2 * len(parts[0]) + CHUNK_ROWS:
                parts = [self.summed(parts)]
        return self.summed(parts)

    def summed(self, parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
        return self.collect(pl.concat(parts).lazy().group_by(pl.exclude(WEIGHTS)).sum())

    def require_signals(self, columns: Collection[str], progress: Progress) -> None:
        """A default value is not consent, so where no signal is set, nothing can be said of them."""
        if SIGNAL_COLUMNS.intersection(columns) and not self.manifest.has_signals(progress):
            raise UsageError(
                "Opt-out signals were not recorded in this manifest, which is not the same as none."
            )

    def _stretches(self, most: int) -> Iterator[tuple[int, int]]:
        """Whole row groups where they fit, so that no page is decoded twice."""
        metadata, cuts, end = self.manifest.metadata, [0], 0
        for group in range(metadata.num_row_groups):
            start, end = end, end + metadata.row_group(group).num_rows
            if end - cuts[-1] > most:
                cuts += range(start if start > cuts[-1] else start + most, end, most)
        return pairwise([*cuts, end])
