"""Many of a manifest's rows, in order, through the reader that checks each page's checksum."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.threads import ahead, usable_cores
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.manifest.schema import in_our_types
from attestrum_engine.query.rows import ranges
from attestrum_engine.query.rows.selection import Selection

READ_ROWS, SPAN_ROWS = 1 << 15, 1 << 19
SPANS_AT_ONCE, PIECES_AHEAD = 4, 4
PIECE_ROWS, PIECE_BYTES, PIECE_SPAN = 1 << 14, 1 << 22, 1 << 21
COUNTED_AT_ONCE = 1 << 18

Picked = tuple[Indices, pa.Table]
"""The numbers of some rows, and their stored columns."""


def picked_rows(
    selection: Selection, columns: Sequence[str], progress: Progress
) -> Iterator[Picked]:
    """The selection must be in the manifest's order. Row groups with none of it are not read."""
    streams = (_joined(_picked(selection, span, columns, progress)) for span in _spans(selection))
    workers = min(usable_cores(), SPANS_AT_ONCE)
    started = deque[Future[tuple[list[Picked], Iterator[Picked]]]]()
    with ThreadPoolExecutor(workers) as threads:
        while True:
            started += (
                threads.submit(_begun, one) for one in islice(streams, workers + 1 - len(started))
            )
            if not started:
                return
            first, rest = started.popleft().result()
            while first:  # Each is let go as it is given.
                yield first.pop(0)
            yield from ahead(rest, 1)


class _Span(NamedTuple):
    """Row groups that follow each other, and the part of a selection that lies in them."""

    groups: list[int]
    first_row: int
    start: int
    stop: int


def _spans(selection: Selection) -> Iterator[_Span]:
    metadata = selection.table.manifest.metadata
    sizes = np.array([metadata.row_group(n).num_rows for n in range(metadata.num_row_groups)], int)
    ends, counts = np.cumsum(sizes), np.zeros(len(sizes), int)
    for start in range(0, len(selection), COUNTED_AT_ONCE):
        numbers = np.searchsorted(ends, selection.numbers(start, start + COUNTED_AT_ONCE), "right")
        counts += np.bincount(numbers, minlength=len(sizes))
    stops = np.cumsum(counts)
    starts, first_rows = (stops - counts).tolist(), (ends - sizes).tolist()
    for _, near in ranges.group_runs(metadata, SPAN_ROWS):
        for has_rows, run in groupby(near, lambda group: counts[group] > 0):
            if has_rows:
                groups = list(run)
                first, last = groups[0], groups[-1]
                yield _Span(groups, first_rows[first], starts[first], int(stops[last]))


def _begun(stream: Iterator[Picked]) -> tuple[list[Picked], Iterator[Picked]]:
    """All of a span with few rows to give, and no more of another than is safe to hold."""
    return list(islice(stream, PIECES_AHEAD)), stream


def _picked(
    selection: Selection, span: _Span, columns: Sequence[str], progress: Progress
) -> Iterator[Picked]:
    manifest, given, first_row = selection.table.manifest, span.start, span.first_row
    with manifest.decoding():
        for batch in manifest.unchecked_batches(columns, batch_rows=READ_ROWS, groups=span.groups):
            progress(Status("Listing", given, len(selection)))
            rows = selection.numbers(given, min(span.stop, given + len(batch)))
            rows = rows[: np.searchsorted(rows, first_row + len(batch))]
            if len(rows):
                some = in_our_types(batch)
                yield (
                    rows,
                    pa.table(some if len(rows) == len(some) else some.take(rows - first_row)),
                )
            given, first_row = given + len(rows), first_row + len(batch)
            if given == span.stop:
                break


def _joined(pieces: Iterable[Picked]) -> Iterator[Picked]:
    """Each piece costs polars a query, so small ones are put together."""
    held: list[Picked] = []
    count = size = 0
    for rows, table in pieces:
        is_full = count >= PIECE_ROWS or size >= PIECE_BYTES
        if held and (is_full or rows[-1] - held[0][0][0] > PIECE_SPAN):
            yield _as_one(held)
            held, count, size = [], 0, 0
        held.append((rows, table))
        count, size = count + len(rows), size + table.get_total_buffer_size()
    if held:
        yield _as_one(held)


def _as_one(pieces: list[Picked]) -> Picked:
    rows, tables = zip(*pieces, strict=True)
    return np.concatenate(rows), pa.concat_tables(tables).combine_chunks()
