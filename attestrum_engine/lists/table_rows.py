"""A table's rows in batches: by Arrow's reader while they are regular, and then one by one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Self

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from attestrum_engine.lists.layout import SEPARATORS, Row, Table, rows_of
from attestrum_engine.manifest.ids import Indices, ranges

ROWS_AT_ONCE = 1 << 14
CELLS_AT_ONCE = 1 << 18
REGULAR_COLUMNS = 1000  # Arrow's reader is slow on more.


class Rows:
    """All their cells, one row after another."""

    def __init__(self, cells: pl.Series, widths: Indices) -> None:
        self.cells, self.widths = cells, widths
        self.starts: Indices = np.cumsum(widths) - widths

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Self:
        cells = pl.Series(list(chain.from_iterable(rows)), dtype=pl.String)
        return cls(cells, np.fromiter(map(len, rows), np.int64))

    def __len__(self) -> int:
        return len(self.widths)

    def cells_of(self, numbers: Indices) -> tuple[Indices, pl.Series]:
        """Those of some rows, after the number of each one's row."""
        widths = self.widths[numbers]
        return np.repeat(numbers, widths), self.cells.gather(ranges(self.starts[numbers], widths))

    def as_lists(self, numbers: Indices) -> list[Row]:
        cells, widths = self.cells_of(numbers)[1].to_list(), self.widths[numbers]
        ends = np.cumsum(widths).tolist()
        return [cells[end - width : end] for end, width in zip(ends, widths.tolist(), strict=True)]


def table_rows(pieces: Iterator[str], table: Table) -> Iterator[Rows]:
    """Without the empty ones, and those that are left out, which are all in the first piece."""
    left_out = table.left_out
    for piece in pieces:
        columns = _regular(piece, table)
        if columns is None:
            numbered = enumerate(rows_of(chain([piece], pieces), table.separator))
            yield from _batches(
                row for number, row in numbered if number not in left_out and any(row)
            )
            return
        is_wanted = columns.select(pl.any_horizontal(pl.all() != "")).to_series()
        numbers = np.flatnonzero(is_wanted.scatter(left_out, False).to_numpy())
        left_out = []
        if len(numbers):
            places = numbers[:, None] + len(columns) * np.arange(table.width)
            cells = pl.concat(columns.get_columns()).gather(places.ravel())
            yield Rows(cells, np.full(len(numbers), table.width))


def _regular(piece: str, table: Table) -> pl.DataFrame | None:
    """None unless each line is a row of the table's width that any reader of CSV takes alike."""
    separator, text = table.separator, piece.rstrip("\n") + "\n"
    if separator not in SEPARATORS or table.width > REGULAR_COLUMNS:
        return None
    quoted = r'"(?:[^"\n]|"")*"'
    # Python's reader skips a space at a cell's start, and Arrow's a byte order mark.
    bare = rf'[^" \ufeff\n{separator}][^"\n{separator}]*'
    cell = f"{quoted}|{bare}|"
    is_plain = pl.Series([text]).str.contains(rf"\A(?:(?:{cell})[{separator}\n])*\z")[0]
    if not is_plain or text.startswith("\n") or "\n\n" in text:
        return None
    names, data = list(map(str, range(table.width))), text.encode()
    try:
        columns = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(column_names=names, block_size=len(data), use_threads=False),
            csv.ParseOptions(delimiter=separator),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:  # A row has another width.
        return None
    return pl.DataFrame(columns)


def _batches(rows: Iterable[Row]) -> Iterator[Rows]:
    batch, cells = [], 0
    for row in rows:
        batch.append(row)
        cells += len(row)
        if len(batch) == ROWS_AT_ONCE or cells >= CELLS_AT_ONCE:
            yield Rows.of(batch)
            batch, cells = [], 0
    if batch:
        yield Rows.of(batch)
