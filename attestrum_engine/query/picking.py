"""Many of a manifest's rows, in order, through the reader that checks each page's checksum."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.threads import ahead
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.schema import in_our_types
from attestrum_engine.query.selection import Selection

READ_ROWS = 1 << 15
PIECE_ROWS, PIECE_BYTES, PIECE_SPAN = 1 << 15, 1 << 24, 1 << 21

Picked = tuple[Indices, pa.Table]
"""The numbers of some rows, and their stored columns."""


def picked_rows(
    selection: Selection, columns: Sequence[str], progress: Progress
) -> Iterator[Picked]:
    """The selection must be in the manifest's order. Row groups with none of it are not read."""
    return _joined(ahead(_picked(selection.table.manifest, selection, columns, progress), 4))


def _picked(
    manifest: Manifest, selection: Selection, columns: Sequence[str], progress: Progress
) -> Iterator[Picked]:
    metadata = manifest.metadata
    sizes = np.array([metadata.row_group(n).num_rows for n in range(metadata.num_row_groups)], int)
    ends, is_read = np.cumsum(sizes), np.zeros(len(sizes), bool)
    for start in range(0, len(selection), PIECE_SPAN):
        is_read[np.searchsorted(ends, selection.numbers(start, start + PIECE_SPAN), "right")] = True
    skipped_before = np.cumsum(np.where(is_read, 0, sizes))
    groups = np.flatnonzero(is_read).tolist()

    given = read = 0
    with manifest.decoding():
        for batch in manifest.unchecked_batches(columns, batch_rows=READ_ROWS, groups=groups):
            progress(Status("Listing", given, len(selection)))
            rows = selection.numbers(given, given + len(batch))
            positions = rows - skipped_before[np.searchsorted(ends, rows, "right")] - read
            count = int(np.searchsorted(positions, len(batch)))
            if count:
                some = in_our_types(batch)
                if count < len(batch):
                    some = some.take(positions[:count])
                yield rows[:count], pa.table(some)
            given, read = given + count, read + len(batch)
            if given == len(selection):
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
