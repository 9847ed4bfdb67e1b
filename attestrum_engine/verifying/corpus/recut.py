"""Where new rules cut some files differently: whether the rest of the corpus is as it was sealed.

A manifest does not say which file a row came from. But the files between two recut ones gave an
unbroken stretch of its rows, so each of theirs must be there, and all moved by the same distance.
"""

from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import polars as pl
import pyarrow as pa

from attestrum_engine.sealing.plan import Unit
from attestrum_engine.sources.labelling.relabelled import marks_in
from attestrum_engine.verifying.checks import Offenders
from attestrum_engine.verifying.corpus.comparison import (
    ID,
    POSITION,
    Comparison,
    add_offenders,
    labels_of,
    unnumbered,
    without,
)

Span = tuple[int, int]


def recut_spans(
    units: Sequence[Unit], unit_rows: Mapping[int, int], names: Collection[str]
) -> list[Span]:
    """The positions of the rows of these files. One that is no longer read leaves an empty span."""
    files: list[tuple[str, Span]] = []
    start = 0
    for unit in units:
        end = start + unit_rows.get(unit.number, 0)
        for index, file in enumerate(unit.group.files):
            is_whole = not file.format and not unit.group.options.recipe
            span = (start + index, start + index + 1) if is_whole else (start, end)
            files.append((file.name, span))
        start = end
    spans = {span for name, span in files if name in names}
    files.sort()
    for name in set(names).difference(name for name, _ in files):
        after = bisect_left(files, name, key=lambda file: file[0])
        spans.update((end, end) for _, (_, end) in files[max(after - 1, 0) : after])
        spans.update((start, start) for _, (start, _) in files[after : after + 1])
    return sorted(spans)


class Untouched:
    """Checks the rows outside the spans. Each call of `add` must hold whole documents."""

    def __init__(self, spans: Sequence[Span], rows_then: int, rows_now: int) -> None:
        self._edges = np.array(spans, np.int64).ravel()
        self._distances = {0: 0, len(self._edges): rows_then - rows_now}
        """For each stretch, by the number of edges before it, how much later it stood."""
        self.changed = Offenders("new or labelled differently in the other files")
        self._has_moved = False

    def add(self, sealed: pa.Table, found: pa.Table) -> None:
        now = pl.DataFrame(found)
        then = Comparison().with_rules(pl.DataFrame(sealed), now)
        stretches = np.searchsorted(self._edges, now[POSITION].to_numpy().astype(np.int64), "right")
        now = now.with_columns(stretch=stretches, is_single=pl.col(ID).is_unique())
        kept = now.filter(pl.col("stretch") % 2 == 0)

        # With copies in a recut file, marks may have met the wrong copy, so ids must do for those.
        is_marked = pl.any_horizontal(False, *(mark.rows for mark in marks_in(now.columns)))
        is_unsure = (is_marked & ~pl.col("is_single")).fill_null(False)
        unmatched = without(unnumbered(kept.filter(~is_unsure)), unnumbered(then), labels_of(then))
        add_offenders(self.changed, unmatched)
        add_offenders(self.changed, without(unnumbered(kept.filter(is_unsure)), then, [ID]))

        singles = kept.filter("is_single").join(then.filter(pl.col(ID).is_unique()), ID)
        distance = pl.col(f"{POSITION}_right").cast(pl.Int64) - pl.col(POSITION).cast(pl.Int64)
        for stretch, moved in singles.select("stretch", distance).unique().iter_rows():
            if self._distances.setdefault(stretch, moved) != moved:
                self._has_moved = True

    @property
    def fault(self) -> str | None:
        if self.changed.count:
            return str(self.changed)
        return (
            "the other files lack documents, or have them in another order"
            if self._has_moved
            else None
        )
