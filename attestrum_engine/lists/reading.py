"""A list's entries, from a text file or a spreadsheet's CSV, as people save them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError
from attestrum_engine.base.files import PathLike, file_id
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.base.text import counted
from attestrum_engine.base.threads import mapped
from attestrum_engine.lists import layout
from attestrum_engine.lists.entries import (
    DOMAIN,
    FILE,
    Entries,
    Folders,
    classified,
    path_of,
    unwrapped,
)
from attestrum_engine.lists.layout import Classify, Row, Table
from attestrum_engine.lists.text import Text
from attestrum_engine.lists.url_keys import each

ROWS_AT_ONCE = 1 << 14
CELLS_AT_ONCE = 1 << 18

_MAY_BE_ENTRY = r"[./\\][^\W\d]|://|(?:\d+\.){3}\d|[0-9a-fA-F]{64}"
_LIST_ENDINGS = ("", ".csv", ".list", ".lst", ".md", ".text", ".tsv", ".txt", ".urls")


def read_list(path: PathLike, progress: Progress = unwatched) -> Entries:
    text, entries = Text(path), Entries()
    ids: dict[Path, str] = {}
    for part in _parts(path, text, entries):
        if len(entries) + len(part) > limits.LIST_ENTRIES:
            raise InputError(
                f"{path}: is longer than the limit of {limits.LIST_ENTRIES:,} entries. Split it."
            )
        entries.add(_with_file_ids(part, ids, progress))
        progress(Status("Reading the list", len(entries), max(len(entries), text.lines)))
    if not entries:
        raise InputError(f"{path}: lists nothing. Give a URL, domain, id or path on each line.")
    entries.files = [Path(path), *ids]
    return entries


def looks_like_a_list(path: PathLike) -> bool:
    """Whether most of its first entries are surely queries."""
    if Path(path).suffix.lower() not in _LIST_ENDINGS:
        return False
    part = next(_parts(path, Text(path), Entries()), None)
    return part is not None and part["is_doubtful"].sum() * 2 < len(part)


def _parts(path: PathLike, text: Text, entries: Entries) -> Iterator[pl.DataFrame]:
    """What is left out is noted in `entries`."""
    folders = Folders([Path(path).absolute().parent, Path.cwd()])

    def classify(values: pl.Series) -> pl.DataFrame:
        return classified(values, folders.files(values))

    is_csv = Path(path).suffix.lower() in (".csv", ".tsv")
    separators = text.separator or layout.SEPARATORS
    if table := layout.table_in(text.top, classify, is_csv=is_csv, separators=separators):
        entries.remarks = _remarks_on(table, text)
        return _of_table(text, table, classify, entries)
    top = text.top.split("\n", layout.TOP_ROWS)[: layout.TOP_ROWS]
    left_out = layout.headings(top, classify, is_csv=is_csv)
    entries.remarks = _remarks_on_headings([top[number] for number in left_out])
    return mapped(lambda lines: classify(_filled(lines)), _lines(text, left_out))


def _lines(text: Text, left_out: Sequence[int]) -> Iterator[pl.Series]:
    for piece in text.pieces():
        yield pl.Series([piece]).str.split("\n")[0].scatter(left_out, "")
        left_out = []


def _filled(values: pl.Series) -> pl.Series:
    values = unwrapped(values)
    return values.filter(values.str.contains("[^,;\t ]"))


def _of_table(
    text: Text, table: Table, classify: Classify, entries: Entries
) -> Iterator[pl.DataFrame]:
    numbered = enumerate(layout.rows_of(text.pieces(), table.separator))
    rows = (row for number, row in numbered if number not in table.left_out and any(row))
    for part, domains in mapped(lambda some: _of_rows(some, table, classify), _batches(rows)):
        entries.domains_left_out += domains
        yield part


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch, cells = [], 0
    for row in rows:
        batch.append(row)
        cells += len(row)
        if len(batch) == ROWS_AT_ONCE or cells >= CELLS_AT_ONCE:
            yield batch
            batch, cells = [], 0
    if batch:
        yield batch


def _of_cells(numbers: Iterable[int], values: Iterable[str], classify: Classify) -> pl.DataFrame:
    """With the number of each one's `row`."""
    cells = pl.DataFrame(
        [list(numbers), list(values)], {"row": pl.Int64, "value": pl.String}, orient="col"
    )
    if cells["value"].str.contains("\n", literal=True).any():
        cells = cells.with_columns(pl.col("value").str.split("\n")).explode("value")
    found = classify(unwrapped(cells["value"])).with_columns(cells["row"])
    return found.filter(pl.col("query") != "")


def _of_rows(rows: Sequence[Row], table: Table, classify: Classify) -> tuple[pl.DataFrame, int]:
    """Every cell that is surely an entry, and how many domains were left out.

    A domain beside a page tends to be its site or its owner. As an entry it would widen a filter,
    and so a purge, to the whole site.
    """
    found = _first_entries(rows, table, classify)
    numbers, cells = _beside(rows, table)
    if not cells:
        return found.drop("row"), 0
    more = _of_cells(numbers, cells, classify)
    more = more.filter(~pl.col("is_doubtful") | pl.col("query").str.contains("://", literal=True))
    more = more.join(found, ["row", "query"], "anti", maintain_order="left")
    is_domain = pl.col("kind").eq_missing(DOMAIN)
    kept = more.filter(~is_domain | pl.col("row").is_in(found.filter(is_domain)["row"].implode()))
    entries = pl.concat([found, kept]).sort("row", maintain_order=True).drop("row")
    return entries, len(more) - len(kept)


def _beside(rows: Sequence[Row], table: Table) -> tuple[list[int], list[str]]:
    """The cells of the other columns that could be entries, and the numbers of their rows."""
    widths = np.fromiter(map(len, rows), np.int64)
    row_of = np.repeat(np.arange(len(rows)), widths)
    column_of = np.arange(len(row_of)) - (np.cumsum(widths) - widths)[row_of]
    may_be_entry = pl.Series(list(chain.from_iterable(rows))).str.contains(_MAY_BE_ENTRY)
    wanted = may_be_entry.to_numpy() & (column_of != table.column)

    @cache
    def is_rejoined(number: int) -> bool:
        return _cell(rows[number], table) != rows[number][table.column]

    numbers, cells = list[int](), list[str]()
    for number, column in zip(row_of[wanted].tolist(), column_of[wanted].tolist(), strict=True):
        row = rows[number]
        is_spare = table.column < column <= table.column + len(row) - table.width
        if not (is_spare and is_rejoined(number)):  # Or it is the end of the row's own URL.
            numbers.append(number)
            cells.append(row[column])
    return numbers, cells


def _first_entries(rows: Sequence[Row], table: Table, classify: Classify) -> pl.DataFrame:
    """A row's entry is in the table's column, or else in another. Failing that, it is the row."""
    entries = partial(_of_cells, classify=classify)

    def lacking(found: pl.DataFrame) -> list[int]:
        numbers = pl.int_range(len(rows), eager=True)
        return numbers.filter(~numbers.is_in(found["row"].implode())).to_list()

    own = entries(range(len(rows)), (_cell(row, table) for row in rows))
    found = own.filter(pl.col("kind").is_not_null().any().over("row"))
    is_sure = ~pl.col("is_doubtful")
    # With no header, a row of several queries and nothing else is a list in itself.
    is_open = range(len(rows)) if table.other_columns and not table.header else lacking(found)
    if not is_open:
        return found
    cells = [(number, cell) for number in is_open for cell in rows[number]]
    others = entries((number for number, _ in cells), (cell for _, cell in cells))
    lists = others.filter((is_sure.all() & (pl.col("kind").n_unique() == 1)).over("row"))
    found = pl.concat([found.join(lists, "row", "anti", maintain_order="left"), lists])
    firsts = others.filter(is_sure).unique("row", keep="first", maintain_order=True)
    for more in firsts, own:
        found = pl.concat([found, more.join(found, "row", "anti", maintain_order="left")])
    rest = lacking(found)
    wholes = entries(rest, (" ".join(" ".join(rows[number]).split()) for number in rest))
    return pl.concat([found, wholes]).sort("row", maintain_order=True)


def _cell(row: Row, table: Table) -> str:
    """Where a row has cells to spare, a URL's own commas were not quoted."""
    column, spare = table.column, len(row) - table.width
    if spare > 0 and "/" in row[column] and table.separator != "\t":
        joined = table.separator.join(row[column : column + spare + 1]).rstrip(table.separator)
        if " " not in joined and joined.count("://") < 2:
            return joined
    return row[column] if column < len(row) else ""


def _remarks_on(table: Table, text: Text) -> list[str]:
    top = list(
        islice(layout.rows_of([text.top], table.separator), max(table.left_out, default=0) + 1)
    )
    remarks = _remarks_on_headings([", ".join(filter(None, top[row])) for row in table.left_out])
    remark = f"the entries are in column {table.name_of(table.column)}"
    if others := [table.name_of(column) for column in table.other_columns]:
        remark += f", and also in {', '.join(others)}"
    return [*remarks, remark]


def _remarks_on_headings(lines: Sequence[str]) -> list[str]:
    shown = [f"“{line.strip()[:60]}”" for line in lines if line.strip()]
    if not shown:
        return []
    return [f"took {counted(len(shown), 'line')} for a title or header: {', '.join(shown[-3:])}"]


def _with_file_ids(part: pl.DataFrame, ids: dict[Path, str], progress: Progress) -> pl.DataFrame:
    def id_of(key: str) -> str:
        if (path := path_of(key)) not in ids:
            ids[path] = file_id(path, progress)
        return ids[path]

    return part.with_columns(each(part["key"], part["kind"] == FILE, id_of))
