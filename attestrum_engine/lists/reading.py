"""A list's entries, from a text file or a spreadsheet's CSV, as people save them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError, reading
from attestrum_engine.base.files import PathLike, checksum, read_small
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.base.text import counted, marked_encoding
from attestrum_engine.lists import layout
from attestrum_engine.lists.entries import FILE, Folders, classified, path_of, unwrapped
from attestrum_engine.lists.layout import Classify, Row, Table

ROWS_AT_ONCE = 1 << 16

_NOT_TEXT = (b"PK\x03\x04", b"%PDF-", b"{\\rtf", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b")


@dataclass(frozen=True, eq=False)
class Entries:
    rows: pl.DataFrame
    """As `classified` gives them, in order. A file's key is its id."""
    remarks: Sequence[str] = ()
    """What was not taken as an entry."""
    files: Sequence[Path] = ()
    """The list, and the files that it names."""


def read_list(path: PathLike, progress: Progress = unwatched) -> Entries:
    folders = Folders([Path(path).absolute().parent, Path.cwd()])

    def classify(values: pl.Series) -> pl.DataFrame:
        return classified(values, folders.files(values))

    text, separators = _text_of(path), layout.SEPARATORS
    if (lines := text.count("\n")) > 4 * limits.LIST_ENTRIES:  # Some may be blank.
        raise _too_long(path)
    if hint := re.match(r'(?i)"?sep=(.)"?\n', text):  # Excel reads this line, and hides it.
        text, separators = text[hint.end() :], hint[1]
    is_csv = Path(path).suffix.lower() in (".csv", ".tsv")
    if table := layout.table_in(text, classify, is_csv=is_csv, separators=separators):
        remarks, parts = _remarks_on(table, text), _of_table(text, table, classify)
    else:
        top = next(layout.pieces_of(text, 1 << 14), "").split("\n")
        left_out = layout.headings(top, classify, is_csv=is_csv)
        remarks = _remarks_on_headings([top[number] for number in left_out])
        parts = map(classify, _of_lines(text, left_out))
    rows, files = _with_file_ids(_within_limit(path, parts, lines, progress), progress)
    return Entries(rows, remarks, [Path(path), *files])


def _text_of(path: PathLike) -> str:
    """Bytes that are no text make their own entry unreadable, and in a title they do no harm."""
    data = read_small(path, limits.LIST_BYTES)
    text = data.decode(marked_encoding(data) or "utf-8-sig", "replace")
    if data.startswith(_NOT_TEXT) or "\0" in text:
        raise InputError(f"{path}: is not a list in plain text. Save it as CSV UTF-8, or as text.")
    del data
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\n").rstrip("\x1a")


def _too_long(path: PathLike) -> InputError:
    return InputError(
        f"{path}: is longer than the limit of {limits.LIST_ENTRIES:,} entries. Split the list."
    )


def _within_limit(
    path: PathLike, parts: Iterable[pl.DataFrame], lines: int, progress: Progress
) -> pl.DataFrame:
    held, count = [], 0
    for part in parts:
        held.append(part)
        count += len(part)
        if count > limits.LIST_ENTRIES:
            raise _too_long(path)
        progress(Status("Reading the list", count, max(count, lines)))
    if not count:
        raise InputError(f"{path}: lists nothing. Give a URL, domain, id or path on each line.")
    return pl.concat(held, rechunk=True)


def _of_lines(text: str, left_out: Sequence[int]) -> Iterator[pl.Series]:
    for piece in layout.pieces_of(text):
        lines = pl.Series([piece]).str.split("\n")[0].scatter(left_out, "")
        left_out = []
        yield _filled(lines)


def _filled(values: pl.Series) -> pl.Series:
    values = unwrapped(values)
    return values.filter(values.str.contains("[^,;\t ]"))


def _of_table(text: str, table: Table, classify: Classify) -> Iterator[pl.DataFrame]:
    numbered = enumerate(layout.rows_of(text, table.separator))
    rows = (row for number, row in numbered if number not in table.left_out and any(row))
    while some := list(islice(rows, ROWS_AT_ONCE)):
        yield _of_rows(some, table, classify)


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


def _remarks_on(table: Table, text: str) -> list[str]:
    top = list(islice(layout.rows_of(text, table.separator), max(table.left_out, default=0) + 1))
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


def _with_file_ids(rows: pl.DataFrame, progress: Progress) -> tuple[pl.DataFrame, list[Path]]:
    numbers = (rows["kind"] == FILE).fill_null(False).arg_true()
    keys = rows["key"].gather(numbers)
    paths = {key: path_of(key) for key in keys}
    ids: dict[str, str] = {}
    for key, path in paths.items():
        progress(Status("Hashing", len(ids), len(paths), "files"))
        with reading(path):
            ids[key] = checksum(path)
    if ids:
        rows = rows.with_columns(rows["key"].scatter(numbers, keys.replace_strict(ids)))
    return rows, list(paths.values())
