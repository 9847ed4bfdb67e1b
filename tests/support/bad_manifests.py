"""Each way to spoil a manifest, with the exit code and the words that it should get."""

from pathlib import Path

import pyarrow as pa

from attestrum_engine.manifest.schema import SCHEMA
from tests.support.manifests import in_order, row, write, write_table

ROWS = in_order(map(row, [1, 2, 3, 3, 4, 5]))


def table():
    return pa.Table.from_pylist(ROWS, SCHEMA)


def _cut_off(path):
    Path(path).write_bytes(write(path, ROWS).read_bytes()[:-100])


def _changed(position, **fields):
    return lambda path: write(
        path, [one | fields if at == position else one for at, one in enumerate(ROWS)]
    )


def _with_column(name, values):
    return lambda path: write_table(
        path, table().set_column(SCHEMA.get_field_index(name), name, values)
    )


BAD_MANIFESTS = {
    "missing": (lambda path: None, 2, "no such file"),
    "empty": (lambda path: Path(path).touch(), 1, "not a Parquet file"),
    "text": (lambda path: Path(path).write_text("id,text\n"), 1, "not a Parquet file"),
    "cut off": (_cut_off, 1, "cut off"),
    "foreign": (
        lambda path: write_table(path, pa.table({"text": ["a"]}), None),
        8,
        "not a manifest",
    ),
    "newer": (lambda path: write(path, ROWS, version="3"), 8, "schema version 3"),
    "column missing": (
        lambda path: write_table(path, table().drop_columns("sha256")),
        8,
        "sha256 is missing",
    ),
    "retyped": (
        _with_column("size_bytes", pa.array([1] * 6, pa.int64())),
        8,
        "size_bytes is int64",
    ),
    "unsorted": (_changed(1, document_id=bytes(32)), 1, "row 2 is out of order"),
    "unsorted across batches": (_changed(3, document_id=bytes(32)), 1, "row 4 is out of order"),
    "copies unsorted": (_changed(2, occurrence_index=2), 1, "row 4 is out of order"),
    "unknown code": (_changed(4, source_type=6), 1, "row 5 has an unknown code in source_type"),
    "negative code": (_changed(0, modality=-1), 1, "row 1 has an unknown code in modality"),
    "null": (
        _with_column("sha256", pa.array([bytes(32)] * 5 + [None], pa.binary(32))),
        1,
        "row 6 has a null",
    ),
    "impossible sizes": (_changed(0, size_bytes=2**64 - 1), 1, "sizes add up"),
}
