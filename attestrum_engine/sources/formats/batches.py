"""Arrow record batches cut to about one block each, by the bytes that their rows decode to."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.manifest.arrays import offsets_of
from attestrum_engine.sources import documents
from attestrum_engine.sources.arrow_values import is_list, types_within

Sizes = NDArray[np.int64]

_VALUE_BYTES = 32  # What a value takes in Python, beside its own bytes.
_TEXTS = (pa.string(), pa.binary())
_LARGE_TEXTS = (pa.large_string(), pa.large_binary())
_VIEWS = (pa.string_view(), pa.binary_view())


def pieces(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """Only lengths are read, and none is trusted, so the batch need not have been validated."""
    for first in range(0, batch.num_rows, documents.BLOCK_RECORDS):
        part = batch.slice(first, documents.BLOCK_RECORDS)
        if _is_small(part):
            yield part
            continue
        totals = np.cumsum(sum(map(_sizes, part.columns), np.zeros(len(part), np.int64)))
        start = 0
        while start < len(part):
            before = totals[start - 1] if start else 0
            end = max(start + 1, int(np.searchsorted(totals, before + 2 * documents.BLOCK_BYTES)))
            yield part.slice(start, end - start)
            start = end


def _is_small(batch: pa.RecordBatch) -> bool:
    kinds = (kind for field in batch.schema for kind in types_within(field.type))
    repeats = any(pa.types.is_dictionary(kind) or kind in _VIEWS for kind in kinds)
    return not repeats and batch.get_total_buffer_size() <= 2 * documents.BLOCK_BYTES


def _sizes(column: pa.Array) -> Sizes:
    kind = column.type
    if not len(column):
        return np.zeros(0, np.int64)
    if isinstance(column, pa.ExtensionArray):
        return _sizes(column.storage)
    if pa.types.is_dictionary(kind):
        entries = np.append(_sizes(column.dictionary), 0)
        indices: Sizes = column.indices.fill_null(0).to_numpy().astype(np.int64)
        return entries.take(indices, mode="clip")
    if pa.types.is_struct(kind):
        members = (_sizes(column.field(index)) for index in range(kind.num_fields))
        return sum(members, np.full(len(column), _VALUE_BYTES))
    if kind in _TEXTS or kind in _LARGE_TEXTS:
        return (
            np.maximum(np.diff(offsets_of(column, is_large=kind in _LARGE_TEXTS)), 0) + _VALUE_BYTES
        )
    if kind in _VIEWS:  # Each view has four numbers, of which the first is its length.
        views = np.frombuffer(column.buffers()[1], np.int32, 4 * len(column), 16 * column.offset)
        return np.maximum(views[::4].astype(np.int64), 0) + _VALUE_BYTES
    if pa.types.is_fixed_size_list(kind):
        offsets = (np.arange(len(column) + 1) + column.offset) * kind.list_size
        return _summed(column.values, offsets[:-1], offsets[1:])
    if pa.types.is_list_view(kind) or pa.types.is_large_list_view(kind):
        starts = column.offsets.to_numpy().astype(np.int64)
        return _summed(column.values, starts, starts + column.sizes.to_numpy())
    if is_list(kind) or pa.types.is_map(kind):
        offsets = offsets_of(column, is_large=pa.types.is_large_list(kind))
        return _summed(column.values, offsets[:-1], offsets[1:])
    width = kind.byte_width if pa.types.is_fixed_size_binary(kind) else 0
    return np.full(len(column), _VALUE_BYTES + width)


def _summed(values: pa.Array, starts: Sizes, ends: Sizes) -> Sizes:
    starts = starts.clip(0, len(values))
    ends = ends.clip(starts, len(values))
    if pa.types.is_primitive(values.type):  # Token ids are too many to measure one by one.
        return (ends - starts + 1) * _VALUE_BYTES
    first = int(starts.min())
    totals = np.append(0, np.cumsum(_sizes(values[first : int(ends.max())])))
    sizes: Sizes = totals[ends - first] - totals[starts - first] + _VALUE_BYTES
    return sizes
