"""A list's entries, from a text file or a spreadsheet's CSV, as people save them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError
from attestrum_engine.base.files import PathLike, file_id
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.base.text import counted
from attestrum_engine.base.threads import mapped
from attestrum_engine.lists import layout
from attestrum_engine.lists.entries import FILE, Entries, Folders, classified, path_of, unwrapped
from attestrum_engine.lists.layout import Classify, Row, Table
from attestrum_engine.lists.text import Text
from attestrum_engine.lists.url_keys import each

ROWS_AT_ONCE = 1 << 14

_LIST_ENDINGS = ("", ".csv", ".list", ".lst", ".md", ".text", ".tsv", ".txt", ".urls")


def read_list(path: PathLike, progress: Progress = unwatched) -> Entries:
    text, entries = Text(path), Entries()
    entries.remarks, parts = _parts(path, text)
    ids: dict[Path, str] = {}
    for part in parts:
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
    part = next(_parts(path, Text(path))[1], None)
    return part is not None and part["is_doubtful"].sum() * 2 < len(part)


def _parts(path: PathLike, text: Text) -> tuple[list[str], Iterator[pl.DataFrame]]:
    """With the remarks on what is left out."""
    folders = Folders([Path(path).absolute().parent, Path.cwd()])

    def classify(values: pl.Series) -> pl.DataFrame:
        return classified(values, folders.files(values))

    is_csv = Path(path).suffix.lower() in (".csv", ".tsv")
    separators = text.separator or layout.SEPARATORS
    if table := layout.table_in(text.top, classify, is_csv=is_csv, separators=separators):
        return _remarks_on(table, text), _of_table(text, table, classify)
    top = text.top.split("\n", layout.TOP_ROWS)[: layout.TOP_ROWS]
    left_out = layout.headings(top, classify, is_csv=is_csv)
    remarks = _remarks_on_headings([top[number] for number in left_out])
    return remarks, mapped(lambda lines: classify(_filled(lines)), _lines(text, left_out))


def _lines(text: Text, left_out: Sequence[int]) -> Iterator[pl.Series]:
    for piece in text.pieces():
        yield pl.Series([piece]).str.split("\n")[0].scatter(left_out, "")
        left_out = []


def _filled(values: pl.Series) -> pl.Series:
    values = unwrapped(values)
    return values.filter(values.str.contains("[^,;\t ]"))


def _of_table(text: Text, table: Table, classify: Classify) -> Iterator[pl.DataFrame]:
    numbered = enumerate(layout.rows_of(text.pieces(), table.separator))
    rows = (row for number, row in numbered if number not in table.left_out and any(row))
    batches = iter(lambda: list(islice(rows, ROWS_AT_ONCE)), [])
    return mapped(lambda some: _of_rows(some, table, classify), batches)


def _of_rows(rows: Sequence[Row], table: Table, classify: Classify) -> pl.DataFrame:
    """A row's entry is in the table's column, or else in another. Failing that, it is the row."""

    def entries(numbers: Iterable[int], values: Iterable[str]) -> pl.DataFrame:
        cells = pl.DataFrame(
            [list(numbers), list(values)], {"row": pl.Int64, "value": pl.String}, orient="col"
        )
        if cells["value"].str.contains("\n", literal=True).any():
            cells = cells.with_columns(pl.col("value").str.split("\n")).explode("value")
        found = classify(unwrapped(cells["value"])).with_columns(cells["row"])
        return found.filter(pl.col("query") != "")

    def lacking(found: pl.DataFrame) -> list[int]:
        numbers = pl.int_range(len(rows), eager=True)
        return numbers.filter(~numbers.is_in(found["row"].implode())).to_list()

    own = entries(range(len(rows)), (_cell(row, table) for row in rows))
    found = own.filter(pl.col("kind").is_not_null().any().over("row"))
    is_sure = ~pl.col("is_doubtful")
    # With no header, a row of several queries and nothing else is a list in itself.
    is_open = range(len(rows)) if table.other_columns and not table.header else lacking(found)
    if not is_open:
        return found.drop("row")
    cells = [(number, cell) for number in is_open for cell in rows[number]]
    others = entries((number for number, _ in cells), (cell for _, cell in cells))
    lists = others.filter((is_sure.all() & (pl.col("kind").n_unique() == 1)).over("row"))
    found = pl.concat([found.join(lists, "row", "anti", maintain_order="left"), lists])
    firsts = others.filter(is_sure).unique("row", keep="first", maintain_order=True)
    for more in firsts, own:
        found = pl.concat([found, more.join(found, "row", "anti", maintain_order="left")])
    rest = lacking(found)
    wholes = entries(rest, (" ".join(" ".join(rows[number]).split()) for number in rest))
    return pl.concat([found, wholes]).sort("row", maintain_order=True).drop("row")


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
        if table.header is None:
            return [*remarks, f"{remark}, unless a row holds only entries of one kind"]
        remark += f". Column {', '.join(others)} was looked up only in rows that have none there"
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
