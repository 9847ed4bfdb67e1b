"""A Parquet file's rows as polars frames: a range of them, or any few."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from attestrum_engine.manifest.ids import Indices

RANGE_BYTES = 1 << 28
FIELD_BYTES = 1 << 26  # Of kept fields, which are read beside the manifest's columns.
NEAR_ROWS = 1 << 17  # Rows closer than this are quicker to read together than to seek apart.


def scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)


def rows_within(metadata: pq.FileMetaData, most_bytes: int) -> int:
    """How many rows take that much memory, in the row group with the longest ones."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    longest = max(
        (one.total_byte_size // one.num_rows for one in groups if one.num_rows), default=0
    )
    return max(1, most_bytes // max(1, longest))


def column_bytes(metadata: pq.FileMetaData, name: str) -> int:
    """Uncompressed, but as encoded."""
    number = [one.path for one in metadata.schema].index(name)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return sum(group.column(number).total_uncompressed_size for group in groups)


def row_ranges(metadata: pq.FileMetaData, most_rows: int) -> list[tuple[int, int]]:
    """Whole row groups where they fit, so that no page is decoded twice. There is at least one."""
    cuts, end = [0], 0
    for group in range(metadata.num_row_groups):
        start, end = end, end + metadata.row_group(group).num_rows
        if end - cuts[-1] > most_rows:
            cuts += range(start if start > cuts[-1] else start + most_rows, end, most_rows)
    return list(pairwise([*cuts, end]))


def group_starts(metadata: pq.FileMetaData) -> Indices:
    """The number of each row group's first row, and then the number of all rows."""
    sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    return np.cumsum([0, *sizes])


def group_runs(metadata: pq.FileMetaData, rows: int) -> Iterator[tuple[int, list[int]]]:
    """Row groups in runs of about that many rows, each after the number of its first row."""
    starts = group_starts(metadata).tolist()
    for _, run in groupby(range(metadata.num_row_groups), lambda group: starts[group] // rows):
        groups = list(run)
        yield starts[groups[0]], groups


def near_runs(rows: Indices, most_apart: int) -> Iterator[Indices]:
    """Sorted rows in runs that are each worth one read. There is at least one."""
    cuts = (np.diff(rows) > NEAR_ROWS) | (np.diff(rows // most_apart) > 0)
    yield from np.split(rows, np.flatnonzero(cuts) + 1)


def picked(file: pl.LazyFrame, rows: Indices) -> pl.LazyFrame:
    """These rows, which are sorted and distinct."""
    start, stop = (int(rows[0]), int(rows[-1]) + 1) if len(rows) else (0, 0)
    within = file.slice(start, stop - start)
    if len(rows) == stop - start:
        return within
    wanted = pl.Series(rows - start, dtype=pl.get_index_type()).implode()
    return within.with_row_index("row").filter(pl.col("row").is_in(wanted))
