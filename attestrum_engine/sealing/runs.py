"""Runs: rows sorted by id and ordinal, on disk, and walking them side by side.

Rows travel as sparse tables. A column with nothing but its default is left out, and each signal
is a column of its own, since most columns of most corpora are empty and copying them costs time.
"""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from attestrum_engine.base import merging
from attestrum_engine.base.errors import OutputError
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.arrays import contiguous
from attestrum_engine.manifest.schema import SCHEMA, SIGNALS
from attestrum_engine.manifest.sizes import pieces

ORDINAL = "input_ordinal"
BATCH_ROWS = 1 << 12
BATCH_BYTES = 1 << 20
"""Of labels. A merge holds a batch or two of each of its streams."""

Key = tuple[bytes, int]
"""A row's id and ordinal. No two rows have the same."""
Stream = Callable[[], Iterator[pa.Table]]
"""Opens a sorted sequence of sparse tables, none of them empty."""

_DEFAULTS = {"included": True, "occurrence_index": 0}


def ids_of(table: pa.Table) -> ids.Ids:
    return ids.from_arrow(contiguous(table["document_id"]))


def chained(tables: Iterable[pa.Table]) -> pa.Table:
    """As one table, with nothing copied."""
    return pa.concat_tables(tables, promote_options="default")


def joined(tables: Iterable[pa.Table]) -> pa.Table:
    return chained(tables).combine_chunks()


def with_whole_ids(table: pa.Table) -> pa.Table:
    """Its ids in one piece, for steps that each read them."""
    name = "document_id"
    return table.set_column(table.schema.get_field_index(name), name, contiguous(table[name]))


def sort(table: pa.Table) -> pa.Table:
    return table.take(ids.order(ids_of(table), table[ORDINAL].to_numpy()))


def sparse(batch: pa.RecordBatch) -> pa.Table:
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    columns |= zip(SIGNALS.names, columns.pop("signals").flatten(), strict=True)
    return pa.table(
        {name: column for name, column in columns.items() if column.null_count < len(column)}
    )


def complete(table: pa.Table) -> pa.Table:
    """A sparse table with every column of the schema. A signal that was not recorded is null."""
    return pa.table([_column(table, field) for field in SCHEMA], SCHEMA.names)


def _column(table: pa.Table, field: pa.Field) -> pa.ChunkedArray:
    if field.name == "signals":
        signals = [contiguous(_column(table, one)) for one in SIGNALS]
        return pa.chunked_array([pa.StructArray.from_arrays(signals, SIGNALS.names)])
    default = pa.scalar(_DEFAULTS.get(field.name), field.type)
    if field.name not in table.column_names:
        is_null = not default.is_valid  # `repeat` takes far longer to make nulls.
        made = pa.nulls(len(table), field.type) if is_null else pa.repeat(default, len(table))
        return pa.chunked_array([made])
    values = table[field.name]
    return values.fill_null(default) if default.is_valid and values.null_count else values


def write_run(folder: Path, tables: Iterable[pa.Table]) -> Path:
    path = folder / f"{os.urandom(8).hex()}.run"
    with pa.OSFile(str(path), "wb") as file:
        for table in tables:
            append_to_run(file, table)
    return path


def append_to_run(file: pa.NativeFile, table: pa.Table) -> None:
    """Each batch is a small Arrow stream of its own, since their columns may differ."""
    for batch in pieces(table, BATCH_ROWS, BATCH_BYTES):
        with pa.ipc.new_stream(file, batch.schema) as writer:
            writer.write_table(batch.combine_chunks())


def read_run(path: Path) -> Generator[pa.Table, None, None]:
    with pa.OSFile(str(path)) as file:
        size = file.size()
        while file.tell() < size:
            yield pa.ipc.open_stream(file).read_all()


def changed_on_disk(folder: Path) -> OutputError:
    """A run that is cut short between two batches reads without any other error."""
    return OutputError(
        f"{folder}: its temporary files did not give back the rows that were written to them. "
        "Check the disk, and try again."
    )


@dataclass(frozen=True)
class Renumbered:
    """A stream whose ordinals, from each of `starts` on, move up by that one's shift."""

    stream: Stream
    starts: Sequence[int]
    shifts: Sequence[int]

    def __call__(self) -> Iterator[pa.Table]:
        starts, shifts = np.array(self.starts, np.uint64), np.array(self.shifts, np.uint64)
        for table in self.stream():
            ordinals = table[ORDINAL].to_numpy()
            moved = ordinals + shifts[np.searchsorted(starts, ordinals, "right") - 1]
            yield table.set_column(table.schema.get_field_index(ORDINAL), ORDINAL, pa.array(moved))


class _Cursor(merging.Cursor[pa.Table]):
    def hold(self, batch: pa.Table) -> None:
        """Hold half a batch or more, so that every round of the merge makes good progress."""
        self.rows = chained([self.rows, batch]) if self.rows else batch
        is_full = batch.get_total_buffer_size() >= BATCH_BYTES // 2  # Of long labels.
        self.fewest_rows = (min(len(batch), BATCH_ROWS) if is_full else BATCH_ROWS) // 2 or 1


def key_at(table: pa.Table, row: int) -> Key:
    return table["document_id"][row].as_py(), table[ORDINAL][row].as_py()


def in_step(streams: Sequence[Stream]) -> Iterator[dict[int, pa.Table]]:
    return merging.in_step(_Cursor(stream(), key_at) for stream in streams)


def numbered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Sorted rows with their `occurrence_index`."""
    counter = ids.Occurrences()
    for table in tables:
        yield table.append_column(
            "occurrence_index", pa.array(counter.next(ids_of(table)), pa.uint32())
        )
