"""A list's entries, from a text file or a spreadsheet's CSV, as people save them."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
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
from attestrum_engine.lists.table_rows import Rows, table_rows
from attestrum_engine.lists.text import Text
from attestrum_engine.lists.url_keys import each
from attestrum_engine.manifest.ids import Indices, Mask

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
    batches = table_rows(text.pieces(), table)
    for part, domains in mapped(lambda rows: _of_rows(rows, table, classify), batches):
        entries.domains_left_out += domains
        yield part


def _of_cells(numbers: Indices, values: pl.Series, classify: Classify) -> pl.DataFrame:
    """With the number of each one's `row`."""
    cells = pl.DataFrame({"row": numbers, "value": values})
    if cells["value"].str.contains("\n", literal=True).any():
        cells = cells.with_columns(pl.col("value").str.split("\n")).explode("value")
    found = classify(unwrapped(cells["value"])).with_columns(cells["row"])
    return found.filter(pl.col("query") != "")


def _of_rows(rows: Rows, table: Table, classify: Classify) -> tuple[pl.DataFrame, int]:
    """Every cell that is surely an entry, and how many domains were left out.

    A domain beside a page tends to be its site or its owner. As an entry it would widen a filter,
    and so a purge, to the whole site.
    """
    own, is_rejoined = _own_cells(rows, table)
    found = _first_entries(rows, own, table, classify)
    numbers, cells = _beside(rows, is_rejoined, table)
    if cells.is_empty():
        return found.drop("row"), 0
    more = _of_cells(numbers, cells, classify)
    more = more.filter(~pl.col("is_doubtful") | pl.col("query").str.contains("://", literal=True))
    more = more.join(found, ["row", "query"], "anti", maintain_order="left")
    is_domain = pl.col("kind").eq_missing(DOMAIN)
    kept = more.filter(~is_domain | pl.col("row").is_in(found.filter(is_domain)["row"].implode()))
    entries = pl.concat([found, kept]).sort("row", maintain_order=True).drop("row")
    return entries, len(more) - len(kept)


def _own_cells(rows: Rows, table: Table) -> tuple[pl.Series, Mask]:
    """Each row's cell in the table's column, and whether it was put together from several."""
    is_short = rows.widths <= table.column
    cells = rows.cells.gather(np.where(is_short, 0, rows.starts + table.column))
    cells = cells.scatter(np.flatnonzero(is_short), "")
    is_rejoined = np.zeros(len(rows), bool)
    if len(wide := np.flatnonzero(rows.widths > table.width)):
        whole = pl.Series([_cell(row, table) for row in rows.as_lists(wide)], dtype=pl.String)
        is_rejoined[wide] = (whole != cells.gather(wide)).to_numpy()
        cells = cells.scatter(wide, whole)
    return cells, is_rejoined


def _beside(rows: Rows, is_rejoined: Mask, table: Table) -> tuple[Indices, pl.Series]:
    """The cells of the other columns that could be entries, after the numbers of their rows."""
    row_of = np.repeat(np.arange(len(rows)), rows.widths)
    past_own = np.arange(len(row_of)) - rows.starts[row_of] - table.column
    spares = np.where(is_rejoined, rows.widths - table.width, 0)  # The end of the row's own URL.
    others = np.flatnonzero((past_own < 0) | (past_own > spares[row_of]))
    others = others[rows.cells.gather(others).str.contains(_MAY_BE_ENTRY).to_numpy()]
    return row_of[others], rows.cells.gather(others)


def _first_entries(
    rows: Rows, own_cells: pl.Series, table: Table, classify: Classify
) -> pl.DataFrame:
    """A row's entry is in the table's column, or else in another. Failing that, it is the row."""
    entries, numbers = partial(_of_cells, classify=classify), np.arange(len(rows))

    def lacking(found: pl.DataFrame) -> Indices:
        return np.delete(numbers, found["row"].to_numpy())

    own = entries(numbers, own_cells)
    found = own.filter(pl.col("kind").is_not_null().any().over("row"))
    is_sure = ~pl.col("is_doubtful")
    # With no header, a row of several queries and nothing else is a list in itself.
    is_open = numbers if table.other_columns and not table.header else lacking(found)
    if not len(is_open):
        return found
    others = entries(*rows.cells_of(is_open))
    lists = others.filter((is_sure.all() & (pl.col("kind").n_unique() == 1)).over("row"))
    found = pl.concat([found.join(lists, "row", "anti", maintain_order="left"), lists])
    firsts = others.filter(is_sure).unique("row", keep="first", maintain_order=True)
    for more in firsts, own:
        found = pl.concat([found, more.join(found, "row", "anti", maintain_order="left")])
    rest = lacking(found)
    texts = [" ".join(" ".join(row).split()) for row in rows.as_lists(rest)]
    wholes = entries(rest, pl.Series(texts, dtype=pl.String))
    return pl.concat([found, wholes]).sort("row", maintain_order=True)


def _cell(row: Row, table: Table) -> str:
    """Of a row with cells to spare, where a URL's own commas may not have been quoted."""
    column, spare = table.column, len(row) - table.width
    if "/" in row[column] and table.separator != "\t":
        joined = table.separator.join(row[column : column + spare + 1]).rstrip(table.separator)
        if " " not in joined and joined.count("://") < 2:
            return joined
    return row[column]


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
