"""Reads a manifest's columns in batches that are bounded in bytes as well as in rows.

The footer shows which row groups may hold long labels. Those are read a few rows at a time, and
the pieces are joined until a batch is full.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

BATCH_BYTES = 1 << 24
ORDINARY_BYTES = 384
"""A row's labels. Those of most corpora take about a hundred."""
STEP_ROWS = 512

Opener = Callable[[Sequence[str]], pq.ParquetFile]
"""Opens the file, to read the given columns as dictionaries."""


class Plan(NamedTuple):
    step: int | None = None
    """How many rows to read at a time, if a whole batch of them may be too large."""
    decoded: tuple[str, ...] = ()
    """Columns whose dictionary, which grows throughout a row group, may be too large."""


def plan_for(
    open_file: Opener,
    metadata: pq.FileMetaData,
    number: int,
    columns: Sequence[str],
    dictionaries: Sequence[str],
    batch_bytes: int,
) -> Plan:
    group = metadata.row_group(number)
    row_bytes, is_uneven, decoded = 0, False, []
    for position in range(group.num_columns):
        chunk = group.column(position)
        path = metadata.schema.column(position).path  # Unlike the chunk's own, this was checked.
        name = path.partition(".")[0]
        is_read = name in columns or path in columns
        if not is_read or (chunk.physical_type != "BYTE_ARRAY" and name != "chunk_refs"):
            continue
        average = chunk.total_uncompressed_size // max(group.num_rows, 1)
        # With this encoding a repeated label takes no room, however long it is.
        shares_prefixes = "DELTA_BYTE_ARRAY" in chunk.encodings
        if name in dictionaries:
            if average <= ORDINARY_BYTES // 2 and not shares_prefixes:
                continue
            decoded.append(name)
        if chunk.physical_type == "BYTE_ARRAY" and _has_dictionary(chunk):
            row_bytes += max(average, _longest_entry(open_file, number, path))
        else:
            row_bytes += average
        # A high average may come from a few rows that lie together, as a document's copies do.
        is_uneven |= average > ORDINARY_BYTES or shares_prefixes
    if row_bytes <= ORDINARY_BYTES and not is_uneven:
        return Plan(None, tuple(decoded))
    fitting = max(1, batch_bytes // max(row_bytes, 1))
    step = 1 << (fitting.bit_length() - 1)  # Rounded, so that neighbouring groups share a plan.
    return Plan(min(step, STEP_ROWS) if is_uneven else step, tuple(decoded))


def _has_dictionary(chunk: pq.ColumnChunkMetaData) -> bool:
    return any(encoding.endswith("DICTIONARY") for encoding in chunk.encodings)


def _longest_entry(open_file: Opener, group: int, path: str) -> int:
    import pyarrow.compute as pc  # Slow to load, and our own manifests have no dictionaries.

    with open_file([path]) as file:
        for batch in file.iter_batches(1, [group], [path], use_threads=False):
            values = pa.table(batch).flatten().column(0).chunk(0)
            return int(pc.max(pc.binary_length(values.dictionary)).as_py() or 0)
    return 0


def bounded_batches(
    open_file: Opener,
    plans: Mapping[int, Plan],
    columns: Sequence[str],
    dictionaries: Sequence[str],
    batch_rows: int,
    batch_bytes: int,
    *,
    use_threads: bool,
) -> Iterator[pa.RecordBatch]:
    """`plans` has one for each row group that is to be read."""
    for plan, groups in groupby(plans, plans.__getitem__):
        with open_file([name for name in dictionaries if name not in plan.decoded]) as file:
            step = min(batch_rows, plan.step or batch_rows)
            batches = file.iter_batches(step, list(groups), columns, use_threads=use_threads)
            if step < batch_rows:
                batches = _joined(batches, batch_rows - step, batch_bytes)
            for batch in batches:
                yield _encoded(batch, plan.decoded)


def _joined(
    pieces: Iterable[pa.RecordBatch], enough_rows: int, enough_bytes: int
) -> Iterator[pa.RecordBatch]:
    held, rows, size = [], 0, 0
    for piece in pieces:
        held.append(piece)
        rows, size = rows + len(piece), size + piece.get_total_buffer_size()
        if rows > enough_rows or 2 * size >= enough_bytes:
            yield pa.concat_batches(held) if len(held) > 1 else piece
            held, rows, size = [], 0, 0
    if held:
        yield pa.concat_batches(held)


def _encoded(batch: pa.RecordBatch, names: Iterable[str]) -> pa.RecordBatch:
    for name in names:
        position = batch.schema.get_field_index(name)
        batch = batch.set_column(position, name, batch[name].cast(pa.string()).dictionary_encode())
    return batch
