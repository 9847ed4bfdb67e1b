"""fields.parquet, from and to the columns of text in which kept fields travel with their rows."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from attestrum_engine.base.errors import InputError, cause
from attestrum_engine.base.files import checksum, raise_if_system_error
from attestrum_engine.base.names import FIELD_PREFIX, FIELDS_KEY, FIELDS_PROFILE_KEY
from attestrum_engine.manifest import writer
from attestrum_engine.manifest.arrays import contiguous
from attestrum_engine.manifest.fields import FieldsRecord, KeptFields, kind_of
from attestrum_engine.manifest.splicing import Splicer, encoded
from attestrum_engine.sealing import runs
from attestrum_engine.sealing.field_types import Seen, parsed
from attestrum_engine.sources.arrow_values import python_values
from attestrum_engine.sources.kept import typed

PROFILE = "attestrum-tui-fields-v1"
GROUP_BYTES = 1 << 23

_OPTIONS = writer.OPTIONS | {"version": "2.6", "use_compliant_nested_type": True}
"""An earlier version of Parquet has no nanoseconds."""


def columns_in(rows: pa.Table, fields: Iterable[str]) -> dict[str, pa.Array]:
    """The kept fields of a sparse table, under their names as columns."""
    return {
        name: rows[name] if name in rows.column_names else pa.nulls(len(rows), pa.string())
        for name in (FIELD_PREFIX + field for field in sorted(fields))
    }


class FieldsWriter:
    """Takes the rows in the manifest's order. `seen` need only be complete at the end."""

    def __init__(self, path: Path, seen: Mapping[str, Seen]) -> None:
        self._path, self._seen = path, seen
        self._run = path.with_suffix(".run")
        self._run.write_bytes(b"")

    def add(self, rows: pa.Table) -> None:
        with pa.OSFile(str(self._run), "ab") as file:
            runs.append_to_run(file, pa.table(columns_in(rows, self._seen)))

    def finish(self) -> dict[str, str]:
        """Writes the file, and returns what the manifest's footer says of it."""
        schema = pa.schema({name: self._seen[name].stored_type() for name in sorted(self._seen)})
        as_text = pa.schema({FIELD_PREFIX + name: pa.string() for name in schema.names})
        with self._path.open("wb") as file:
            splicer = Splicer(file)
            for group in writer.row_groups(runs.read_run(self._run), as_text, GROUP_BYTES):
                columns = map(parsed, map(contiguous, group.columns), schema.types)
                splicer.add(encoded(pa.table(list(columns), schema=schema), _OPTIONS))
            splicer.finish(encoded(schema.empty_table(), _OPTIONS, {FIELDS_PROFILE_KEY: PROFILE}))
        self._run.unlink()
        kinds = [(field.name, kind_of(field.type)) for field in schema]
        return {FIELDS_KEY: FieldsRecord(checksum(self._path), kinds).encode()}


def with_fields(
    tables: Iterable[pa.Table], fields: KeptFields | None, seen: Mapping[str, Seen]
) -> Iterator[pa.Table]:
    """All rows of a manifest, with its kept fields as text. Where those are long, in more pieces."""
    if fields is None:
        yield from tables
        return
    pieces, held = _as_text(fields, seen), pa.table({})
    for table in tables:
        while len(table):
            if not len(held):
                held = next(pieces, held)
            if not len(held):
                raise InputError(f"{fields.location}: its rows are damaged: some are missing.")
            count = min(len(table), len(held))
            piece = table[:count]
            for name, column in zip(held.column_names, held[:count].columns, strict=True):
                piece = piece.append_column(name, column)
            yield piece
            table, held = table[count:], held[count:]
    fields.require_unchanged()


def has_long_values(fields: KeptFields) -> bool:
    groups = map(fields.metadata.row_group, range(fields.metadata.num_row_groups))
    return any(_rows_at_once(group) < runs.BATCH_ROWS for group in groups)


def _rows_at_once(group: pq.RowGroupMetaData) -> int:
    fitting = runs.BATCH_BYTES * group.num_rows // max(1, group.total_byte_size)
    return int(max(1, min(runs.BATCH_ROWS, fitting)))


def _as_text(fields: KeptFields, seen: Mapping[str, Seen]) -> Iterator[pa.Table]:
    metadata = fields.metadata
    try:
        with pq.ParquetFile(
            fields.path, metadata=metadata, pre_buffer=False, buffer_size=1 << 16
        ) as file:
            for group in range(metadata.num_row_groups):
                step = _rows_at_once(metadata.row_group(group))
                for batch in file.iter_batches(step, [group], use_threads=False):
                    texts = {
                        FIELD_PREFIX + name: seen[name].spelt(typed(python_values(one), one.type))
                        for name, one in zip(batch.schema.names, batch.columns, strict=True)
                    }
                    yield pa.table(texts)
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        raise_if_system_error(fields.location, error)
        fields.require_unchanged()
        raise InputError(f"{fields.location}: its rows are damaged: {cause(error)}.") from error
