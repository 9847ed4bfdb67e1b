"""Arrow columns as NumPy arrays, without the copies and imports of the general conversions."""

import ctypes
import sys
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.manifest.ids import Mask


def release_unused_memory() -> None:
    """Call it before polars works, which has its own allocator and could not reuse this."""
    pa.default_memory_pool().release_unused()
    # NumPy's is malloc's. Whichever pool pyarrow is asked about, it releases only the default one.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def contiguous(column: pa.ChunkedArray) -> pa.Array:
    if column.num_chunks == 1:
        return column.chunk(0)  # `combine_chunks` would copy even this.
    return column.combine_chunks()


def raw_values(column: pa.Array, dtype: type[np.integer]) -> NDArray[Any]:
    """A column's numbers, with whatever stands in the place of its nulls."""
    values = np.frombuffer(column.buffers()[1], dtype, column.offset + len(column))
    return values[column.offset :]


def offsets_of(column: pa.Array, *, is_large: bool = False) -> NDArray[np.int64]:
    """Where each text or list starts among the column's values, and where the last one ends."""
    kind = np.dtype(np.int64 if is_large else np.int32)
    skipped = column.offset * kind.itemsize
    return np.frombuffer(column.buffers()[1], kind, len(column) + 1, skipped).astype(np.int64)


def valid_rows(column: pa.Array) -> Mask:
    if not column.null_count:
        return np.ones(len(column), bool)
    return _bits(column, column.buffers()[0])


def true_rows(column: pa.BooleanArray) -> Mask:
    if column.null_count == len(column):
        return np.zeros(len(column), bool)
    values = _bits(column, column.buffers()[1])
    return values & valid_rows(column) if column.null_count else values


def _bits(column: pa.Array, buffer: pa.Buffer) -> Mask:
    first, skipped = divmod(column.offset, 8)
    packed = np.frombuffer(buffer, np.uint8)[first:]
    return np.unpackbits(packed, count=skipped + len(column), bitorder="little")[skipped:].view(
        bool
    )
