"""Rows measured by their labels' bytes, since a label may be a licence's whole text."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from attestrum_engine.manifest.schema import DIGEST


def _label_bytes(table: pa.Table) -> NDArray[np.int64]:
    """For each row, the bytes of its texts and lists. They do not depend on how it is held."""
    sizes = np.zeros(len(table), np.int64)
    for column in table.flatten().columns:
        if column.null_count == len(column):
            continue
        if pa.types.is_string(column.type):
            sizes += pc.binary_length(column).fill_null(0).to_numpy()
        elif pa.types.is_list(column.type):
            lengths = pc.list_value_length(column).fill_null(0).to_numpy()
            sizes += lengths.astype(np.int64) * DIGEST.byte_width
    return sizes


def pieces(table: pa.Table, most_rows: int, most_bytes: int) -> Iterator[pa.Table]:
    """Each has as many rows as keep within both limits, and at least one."""
    if table.nbytes <= most_bytes:
        yield from (table[start : start + most_rows] for start in range(0, len(table), most_rows))
        return
    totals = np.append(0, np.cumsum(_label_bytes(table)))
    start = 0
    while start < len(table):
        fitting = int(np.searchsorted(totals, totals[start] + most_bytes, "right")) - 1
        end = max(start + 1, min(fitting, start + most_rows))
        yield table[start:end]
        start = end
