"""One version's rows, with each column from wherever its declaration says."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial

import numpy as np
import polars as pl
import pyarrow as pa

from attestrum_engine.base.errors import NotRecordedError, UsageError, cause
from attestrum_engine.base.index import NO_INDEX, Index
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.base.recent import Recent
from attestrum_engine.base.threads import mapped
from attestrum_engine.filters.columns.column import Columns, Source
from attestrum_engine.filters.columns.declared import MOVE_COLUMNS, RELABEL_COLUMNS
from attestrum_engine.filters.columns.stored import signals
from attestrum_engine.filters.condition import Condition
from attestrum_engine.filters.samples import Sample, is_sample, required_sample
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.manifest.reader import BATCH_ROWS
from attestrum_engine.manifest.schema import in_our_types
from attestrum_engine.query.first_pass.known import NO_FIRST_PASS, FirstPass
from attestrum_engine.query.first_pass.label_sets import as_lists, holds_for_any
from attestrum_engine.query.marks import NO_MARKS, Marks
from attestrum_engine.query.rows import drawing, ranges
from attestrum_engine.query.rows.content_columns import ContentColumns
from attestrum_engine.query.rows.digests import digests_of
from attestrum_engine.query.rows.drawing import Drawn
from attestrum_engine.query.rows.field_columns import FieldColumns
from attestrum_engine.query.rows.moves import MoveColumns
from attestrum_engine.query.rows.page_checksums import PageChecksums
from attestrum_engine.query.rows.url_search import Found, search_urls

CHUNK_ROWS, SIGNAL_ROWS = 1 << 20, 1 << 18
KEPT_SAMPLES, KEPT_SEARCHES = 2, 8

Range = tuple[int, int, pa.Table | None]
"""Where some rows start and stop, and their stored columns if those were read already."""


@contextmanager
def _applying_filter() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:  # Such as a CAST of text that is no number.
        raise UsageError(f"The filter can't be applied to these rows: {cause(error)}.") from error


class Table:
    """One side of `content`'s versions. `index` is about them all.

    Besides its `columns`, it has `row` and `document`: the numbers of a row, and of its first copy.
    `id` is the id as bytes. Without a first pass, it has only what the files hold.
    """

    def __init__(
        self,
        content: ContentColumns,
        side: int,
        columns: Columns,
        first_pass: FirstPass = NO_FIRST_PASS,
        index: Index = NO_INDEX,
        *,
        marks: Callable[[], Marks] = lambda: NO_MARKS,
        moves: MoveColumns | None = None,
    ) -> None:
        self.content, self.side, self.manifest = content, side, content.manifests[side]
        self.columns, self.fields = columns, FieldColumns(self.manifest, columns)
        self.first_pass, self.marks, self._moves = first_pass, marks, moves
        self._index = index.within(f"side {side}")
        self._samples = Recent[tuple[Sample, Marks | None], Drawn](KEPT_SAMPLES)
        self._searches = Recent[Condition, Found](KEPT_SEARCHES)
        self._rows, self._checksums = ranges.scan(self.manifest.path), PageChecksums(self.manifest)

    def index_for(self, columns: Collection[str]) -> Index:
        return self._index if self.columns.follow_from_manifests(columns) else NO_INDEX

    def prepare(self, columns: Collection[str], progress: Progress) -> None:
        """Work out the content columns, moves and samples among these."""
        self.content.prepare(self.side, self.columns.of_content(columns), progress)
        if self._moves and not set(MOVE_COLUMNS).isdisjoint(columns):
            self._moves.prepare(progress)
        for name in filter(is_sample, columns):
            self.drawn(Sample.named(name), progress)

    def drawn(self, sample: Sample, progress: Progress) -> Drawn:
        def draw() -> Drawn:
            by = [sample.by] if sample.by else []
            self.require_signals(by, progress)
            where = drawing.population(sample, self.columns)
            reduce = partial(drawing.drawn_by, sample, self.columns)
            names = [*drawing.COLUMNS, *by]
            chunks = self.chunks(names, where, progress, reduce, drawing.CHUNK_ROWS)
            return drawing.draw(sample, chunks, self.manifest.rows)

        marks = self.marks() if self.columns.need_marks(sample.reads) else None
        kept = partial(self.index_for(sample.reads).kept, sample, draw, Drawn.dump, Drawn.load)
        return self._samples.answer((sample, marks), kept)

    def chunks(
        self,
        columns: Collection[str],
        where: Condition,
        progress: Progress,
        reduce: Callable[[pl.LazyFrame], pl.LazyFrame] | None = None,
        chunk_rows: int | None = None,
        tests: Mapping[str, Condition] | None = None,
    ) -> Iterator[pl.DataFrame]:
        """The matching rows of each range, or what `reduce` makes of them. There is at least one.

        Each of the `tests` adds a column of its name.
        """
        tests = tests or {}
        tested = {name for test in tests.values() for name in test.columns}
        self.require_signals(tested | where.columns, progress)
        found: Drawn | Found | None = None
        if sample := required_sample(where):
            found = self.drawn(sample, progress)
        elif search := where.url_search:
            found, where = self._found(search, progress), where.without(search)
        needed = tested.union(where.columns, columns)
        self.prepare(needed, progress)

        def chunk(span: Range) -> pl.DataFrame:
            start, stop, read = span
            progress(Status("Reading", start, self.manifest.rows))
            rows = None if found is None else found.between(start, stop)
            if read is not None and rows is not None:
                read = read.take(rows - start)
            frame = self._frame(start, stop, rows, needed, read)
            frame, matches = self._tested(frame, where, "matches")
            frame = frame.filter(matches)
            for name, test in tests.items():
                frame, passes = self._tested(frame, test, name)
                frame = frame.with_columns(passes.alias(name))
            return self.collect(reduce(frame) if reduce else frame.select(*columns, *tests))

        chunk_rows = chunk_rows or CHUNK_ROWS
        if self.columns.need_signals(needed):
            # Even unset, signals take some 200 bytes a row. One short range leaves a core idle.
            yield from mapped(chunk, self._ranges(needed, min(chunk_rows, SIGNAL_ROWS)))
        else:
            yield from map(chunk, self._ranges(needed, chunk_rows))

    def take(self, rows: Indices, columns: Sequence[str]) -> pl.DataFrame:
        """These rows, in this order, as output shows them: sets of labels are lists, for one."""
        wanted, positions = np.unique(rows, return_inverse=True)
        parts = []
        most = min(self._most_rows, self.fields.most_rows(columns), 4 * ranges.NEAR_ROWS)
        digests = digests_of(self.manifest, wanted, self.stored_inputs(columns))
        for near in ranges.near_runs(wanted, most):
            start, stop = (int(near[0]), int(near[-1]) + 1) if len(near) else (0, 0)
            own, digests = digests[: len(near)], digests[len(near) :]
            frame = self._frame(start, stop, near, columns, digests=own, for_output=True)
            parts.append(self.collect(frame.select(columns)))
        taken = pl.concat(parts)
        return as_lists(
            taken if np.array_equal(wanted, rows) else taken[positions], self.first_pass.label_sets
        )

    def stored_inputs(self, columns: Collection[str]) -> list[str]:
        """The manifest's own columns that these are made from."""
        values = self._stored_values(self.columns.with_inputs(columns))
        return sorted({name for one in values for name in one.meta.root_names()})

    def completed(self, rows: Indices, stored: pa.Table, columns: Sequence[str]) -> pl.DataFrame:
        """As `take`, for sorted rows whose `stored_inputs` were read already."""
        frame = self._frame(int(rows[0]), int(rows[-1]) + 1, rows, columns, stored, for_output=True)
        return as_lists(self.collect(frame.select(columns)), self.first_pass.label_sets)

    def collect(self, frame: pl.LazyFrame) -> pl.DataFrame:
        damage = pl.exceptions.ComputeError, pl.exceptions.PanicException
        with _applying_filter(), self.manifest.decoding(*damage):
            return frame.collect(engine="streaming")

    def require_signals(self, columns: Collection[str], progress: Progress) -> None:
        """A default value is not consent, so where no signal is set, nothing can be said of them."""
        if self.columns.need_signals(columns) and not self.manifest.has_signals(progress):
            raise NotRecordedError(
                "Opt-out signals were not recorded in this manifest, which is not the same as none."
            )

    @cached_property
    def _most_rows(self) -> int:
        """How many may be in memory at once, with all their stored columns."""
        return ranges.rows_within(self.manifest.metadata, ranges.RANGE_BYTES)

    def _found(self, search: Condition, progress: Progress) -> Found:
        """Each alternative alone reads only its own columns, and URLs have a quick way."""

        def work_out() -> Found:
            if search.url_parts:
                return search_urls(self.manifest, search, self._index, progress)
            found = Found.nothing(self.manifest.rows)
            for one in search.alternatives:
                for chunk in self.chunks(["row"], one, progress):
                    found.add(chunk["row"].to_numpy())
            return found

        self.prepare(search.columns, progress)  # A search of text must not hold up one of URLs.
        index, question = self.index_for(search.columns), ("found", search.sql)
        kept = partial(index.kept, question, work_out, Found.dump, Found.load)
        return self._searches.answer(search, kept)

    def _ranges(self, names: Collection[str], most_rows: int) -> Iterator[Range]:
        """Ids and long labels come already read, since polars would hold far more of a row group."""
        stored, start = self.stored_inputs(names), 0
        most_rows = min(most_rows, self.fields.most_rows(names))
        is_long = "id" in names or self.manifest.has_long_labels
        if not (stored and is_long and self.manifest.rows):
            for start, stop in ranges.row_ranges(self.manifest.metadata, most_rows):
                yield start, stop, None
            return
        with self.manifest.decoding():
            for batch in self.manifest.unchecked_batches(
                stored, batch_rows=min(most_rows, BATCH_ROWS)
            ):
                yield start, start + len(batch), pa.table(in_our_types(batch))
                start += len(batch)

    def _frame(
        self,
        start: int,
        stop: int,
        rows: Indices | None,
        names: Collection[str],
        read: pa.Table | None = None,
        *,
        digests: Iterable[pl.Series] = (),
        for_output: bool = False,
    ) -> pl.LazyFrame:
        """The named columns for a range, or for only some `rows` of it."""

        def cut(scan: pl.LazyFrame) -> pl.LazyFrame:
            return scan.slice(start, stop - start) if rows is None else ranges.picked(scan, rows)

        needed, parts = self.columns.with_inputs(names), []
        if values := self._stored_values(needed):
            if read is None:
                self._checksums.require_sound(self.stored_inputs(names), start, stop, rows)
                stored = cut(self._rows).with_columns(*digests)
            else:
                stored = pl.DataFrame(read).lazy()
            parts.append(stored.select(values))
        kept, absent = self.fields.values(needed, for_output=for_output)
        if kept:
            parts.append(cut(self.fields.scan).select(*kept))
        if "row" in needed or absent:
            parts.append(pl.LazyFrame({"row": np.arange(start, stop) if rows is None else rows}))
        if counted := list(self._counted(start, stop, needed)):
            frame = pl.DataFrame(counted)
            parts.append((frame if rows is None else frame[rows - start]).lazy())
        if of_content := self.columns.of_content(needed):
            numbers = np.arange(start, stop) if rows is None else rows
            found = pl.LazyFrame(self.content.series(self.side, of_content, numbers))
            parts.append(found.with_columns(**self.columns.expressions(Source.CONTENT, needed)))
        return self.columns.derived(pl.concat(parts, how="horizontal").with_columns(absent), names)

    def _stored_values(self, names: Collection[str]) -> list[pl.Expr]:
        values = self.columns.expressions(Source.MANIFEST, names)
        if "signals" in values:
            values["signals"] = signals(self.manifest.recorded)
        if "id" in names:
            values["id"] = pl.col("document_id").alias("id")
        for name in self.columns.of_review(names):
            values[name] = self.marks().values(name)
        return list(values.values())

    def _counted(self, start: int, stop: int, names: Collection[str]) -> Iterator[pl.Series]:
        for name in filter(is_sample, names):
            yield pl.Series(name, self.drawn(Sample.named(name), unwatched).holds(start, stop))
        yield from self.first_pass.columns(start, stop, names)
        copies = self.first_pass.copies
        if copies and "excluded_copies" in names:
            yield copies.marked(start, stop, self._excluded).alias("excluded_copies")
        if copies and self._moves and not set(MOVE_COLUMNS).isdisjoint(names):
            (documents,) = copies.columns(start, stop, ["document"])
            yield from self._moves.columns(self.side, documents, names)

    def _excluded(self, start: int, stop: int) -> pl.Series:
        return ~self.collect(self._frame(start, stop, None, ["included"]))["included"]

    def _tested(
        self, frame: pl.LazyFrame, condition: Condition, name: str
    ) -> tuple[pl.LazyFrame, pl.Expr]:
        """The frame, and an expression that gives the condition's answer for each of its rows."""
        if condition.columns.isdisjoint(RELABEL_COLUMNS):
            return frame, condition.expression
        rows = self.collect(frame)
        with _applying_filter():
            answers = holds_for_any(condition, rows, self.first_pass.label_sets)
        return rows.with_columns(answers.alias(name)).lazy(), pl.col(name)
