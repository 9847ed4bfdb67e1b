"""Joins the documents of small shards, since labelling five costs as much as labelling a thousand."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa

from attestrum_engine.sources.arrow_values import types_within
from attestrum_engine.sources.document_bytes import DocumentBytes
from attestrum_engine.sources.documents import DocumentBatch
from attestrum_engine.sources.records import ArrowRecords, DictRecords, Records, folded

MOST_DOCUMENTS, MOST_BYTES = 256, 1 << 19
"""A batch with more of either gains nothing by waiting."""
_VALUE_BYTES = 64  # What a value takes in Python, beside its own bytes.


class SmallBatch(NamedTuple):
    documents: DocumentBatch
    """It stays as it is while the reader goes on."""
    shape: object
    """Batches of equal shape have the same labels whether they are joined or not."""
    size: int


def as_small(documents: DocumentBatch) -> SmallBatch | None:
    """None unless it is small, and has one document for each record and no fields but theirs."""
    is_plain = (
        type(documents) is DocumentBatch
        and documents.record_numbers is None
        and documents.modalities is None
        and not documents.contents.large
    )
    if not is_plain or not documents.chosen or len(documents) > MOST_DOCUMENTS:
        return None
    records, shape = documents.records, documents.chosen
    if isinstance(records, ArrowRecords):
        schema, size = records.batch.schema, records.batch.get_total_buffer_size()
        if size <= MOST_BYTES and _is_unambiguous(schema):
            return SmallBatch(documents, (shape, schema, records.names, records.features), size)
    elif isinstance(records, DictRecords):
        paths, size = _paths_and_size(records.rows)
        if size <= MOST_BYTES:
            copy = DictRecords([row.copy() for row in records.rows])  # Some readers empty a row.
            return SmallBatch(replace(documents, records=copy), (shape, paths), size)
    return None


def _is_unambiguous(schema: pa.Schema) -> bool:
    """Where a path could name two columns, what a batch holds decides which one is read."""
    for kind in types_within(pa.struct(schema)):
        names = kind.names if pa.types.is_struct(kind) else []
        if len(set(map(folded, names))) < len(names) or any("." in name for name in names):
            return False
        if pa.types.is_dictionary(kind):  # Its indices may be too narrow for all the batches.
            return False
    return True


def _paths_and_size(rows: Sequence[dict[str, Any]]) -> tuple[set[tuple[str, ...]], int]:
    """Which spelling of a field is read depends on those that a batch has, at any depth."""
    paths, size = set(), 0
    pending: list[tuple[tuple[str, ...], Any]] = [((), row) for row in rows]
    while pending and size <= MOST_BYTES:
        path, value = pending.pop()
        paths.add(path)
        size += _VALUE_BYTES
        if type(value) is str:
            size += len(value)
        elif type(value) in (dict, list) and len(value) * _VALUE_BYTES > MOST_BYTES:
            size += len(value) * _VALUE_BYTES
        elif type(value) is dict:
            pending += [((*path, name), member) for name, member in value.items()]
            size += sum(map(len, value))
        elif type(value) is list:
            pending += [(path, item) for item in value]
    return paths, size


def joined(batches: Sequence[DocumentBatch]) -> DocumentBatch:
    """Of small batches of one shape. To learn which document an error is about, take each alone."""
    return replace(
        batches[0],
        contents=DocumentBytes(pa.concat_arrays([one.contents.small for one in batches]), {}),
        records=_joined_records([one.records for one in batches]),
        mime_types=pa.concat_arrays([one.mime_types for one in batches]),
        places=lambda: pa.concat_arrays([one.places() for one in batches]),
        fault=lambda _, problem: batches[0].fault(0, problem),
    )


def _joined_records(parts: Sequence[Any]) -> Records:
    if isinstance(parts[0], ArrowRecords):
        return ArrowRecords(pa.concat_batches([part.batch for part in parts]), parts[0].names)
    return DictRecords([row for part in parts for row in part.rows])
