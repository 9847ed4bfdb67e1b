"""How a list is laid out: one value on each line or a spreadsheet's table, and what stands above."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import polars as pl

from attestrum_engine.base import limits
from attestrum_engine.lists.entries import DOMAIN, FILE, ID, URL, unwrapped

TOP_ROWS = 500
SEPARATORS = "\t;,"

Row = list[str]
Classify = Callable[[pl.Series], pl.DataFrame]

_TITLE_ROWS = 10
"""Where to look for a header when none of the first rows has an entry."""
_NAMES = (
    r"ur[li]s?|links?|liens?|enlaces?|domains?|domaines?|hosts?|hostnames?|(?:web)?sites?|(?:web)?pages?"
    r"|address(?:es)?|adressen?|ids?|hash(?:es)?|digests?|sha-?256|blake3|files?|filenames?|paths?"
    r"|query|queries|entry|entries|items?|works?|sources?|locations?|list"
)
_HEADING = re.compile(rf"(?i)(?<![a-z])(?:{_NAMES})(?![a-z])")
_ONLY_NAMES = re.compile(rf"(?i)(?:{_NAMES})|(?:url|link|domain)s?(?: ?/ ?(?:{_NAMES}))+")
_MAY_BE_QUERY = re.compile(
    r"""(?ix)
    :// | ^www\.                          # A URL.
    | ^(?:\.{0,2}|~|[a-z]:)[/\\]          # The start of a path.
    | \.[a-z]\w{0,5}$                     # The end of a file's name.
    | ^(?=\S*$) .* (?:[/\\]|\w\.\w)       # One word, with a slash or an inner dot.
    | ^[0-9a-f]{8,}$                      # A digest, or part of one.
    """
)
_END_OF_A_URL = re.compile(r"[/=]|\.[a-z]{3,4}$|^_")
_TEXT, _DOUBTFUL = 0, 1
_WORTH = {URL: 4, ID: 3, FILE: 3, DOMAIN: 2}
"""Of a cell, when columns compete. A sheet of pages may give each one's site beside it."""


@dataclass(frozen=True)
class Table:
    separator: str
    width: int
    column: int
    """The one that holds the entries."""
    header: Row | None
    left_out: Sequence[int]
    """The numbers of the header and the titles, among the rows."""
    other_columns: Sequence[int]
    """Those that could be looked up too."""

    def name_of(self, column: int) -> str:
        name = self.header[column].strip() if self.header and column < len(self.header) else ""
        return name or str(column + 1)


def rows_of(pieces: Iterable[str], separator: str) -> Iterator[Row]:
    """A line with a stray quote is a row by itself, so that the quote can't swallow others."""
    csv.field_size_limit(limits.RECORD_BYTES)
    lines: Iterator[str] = chain.from_iterable(map(io.StringIO, pieces))
    taken: list[str] = []

    def noted() -> Iterator[str]:
        size = 0
        for line in lines:
            size = size + len(line) if taken else len(line)
            taken.append(line)
            if len(taken) > 1 and size > limits.LIST_LINE_CHARACTERS:
                raise csv.Error  # Rather than hold the rest of the file in search of a closing quote.
            yield line

    while True:
        try:
            for row in csv.reader(noted(), delimiter=separator, skipinitialspace=True, strict=True):
                taken.clear()
                yield row
            return
        except csv.Error:
            for line in taken:
                yield next(
                    csv.reader([line.rstrip("\n")], delimiter=separator, skipinitialspace=True), []
                )
            taken.clear()


def headings(lines: Sequence[str], classify: Classify, *, is_csv: bool) -> list[int]:
    """Which of a plain list's first lines are its header and titles.

    Text that is marked as neither is an entry, and so is whatever could be a query.
    """
    values = unwrapped(pl.Series(lines, dtype=pl.String))
    kinds = classify(values)["kind"]
    above = values[: kinds.is_not_null().arg_max() if kinds.is_not_null().any() else 1].to_list()
    texts = [number for number, value in enumerate(above) if value and not _may_be_query(value)]

    def is_marked(number: int) -> bool:
        value = above[number]
        stands_apart = above[number + 1 : number + 2] == [""]
        is_named = _HEADING.search(value) and (len(value.split()) <= 3 or value[0].isupper())
        return bool(is_csv or stands_apart or is_named or value[0] == "#" or value[-1] == ":")

    last = max(filter(is_marked, texts), default=-1)
    return [number for number in texts if number <= last]


def table_in(top: str, classify: Classify, *, is_csv: bool, separators: str) -> Table | None:
    """None if each line is one value."""
    tops = [_Top(top, separator, classify) for separator in separators if separator in top]
    tables = [one for one in tops if one.is_table(is_csv=is_csv)]
    return max(tables, key=_Top.evenness).table() if tables else None


class _Top:
    """The first rows, as one separator splits them."""

    def __init__(self, text: str, separator: str, classify: Classify) -> None:
        self._text, self._separator, self._classify = text, separator, classify
        self._rows = list(islice(rows_of([text], separator), TOP_ROWS))
        cells = iter(self._worths(cell for row in self._rows for cell in row))
        self._worth = [list(islice(cells, len(row))) for row in self._rows]
        sure = [number for number, row in enumerate(self._worth) if _has_sure(row)]
        self._data = sure or [number for number, row in enumerate(self._worth) if any(row)]
        widths = Counter(len(self._rows[number]) for number in self._data)
        self._width, self._even_rows = max(
            widths.items(), key=lambda one: (one[1], -one[0]), default=(0, 0)
        )
        self._header = self._find_header()

    def _worths(self, values: Iterable[str]) -> list[int]:
        cells = self._classify(unwrapped(pl.Series(list(values), dtype=pl.String)))
        worths = []
        for value, kind, _, is_doubtful in cells.iter_rows():
            if kind and not is_doubtful:
                worths.append(_WORTH[kind])
            else:
                worths.append(_DOUBTFUL if _may_be_query(value) else _TEXT)
        return worths

    def _find_header(self) -> int | None:
        above = range(self._data[0] if self._data else min(len(self._rows), _TITLE_ROWS))
        wide = [number for number in above if len(self._rows[number]) > 1]
        named = [number for number in wide if self._names_columns(self._rows[number])]
        fitting = [
            number
            for number in wide
            if len(self._rows[number]) == self._width
            and any(self._rows[number])
            and not any(self._worth[number])
        ]
        # A title has as many cells as the header, but leaves more of them empty.
        return max(
            named or fitting,
            key=lambda number: (sum(map(bool, self._rows[number])), number),
            default=None,
        )

    def _names_columns(self, row: Row) -> bool:
        if len(row) < self._width:
            return False
        if self._width < 2 and not any(map(_ONLY_NAMES.fullmatch, row)):
            return False  # With no wide rows below it, it may be a title that has a comma.
        return any(_HEADING.search(cell) and len(cell.split()) <= 3 for cell in row)

    def is_table(self, *, is_csv: bool) -> bool:
        if self._header is not None:
            return True
        if self._width < 2:
            return False
        split = [number for number in self._data if len(self._rows[number]) > 1]
        if self._separator == "\t":
            return True
        # A URL or a file's name may hold the separator too.
        lines = self._worths(self._separator.join(self._rows[number]) for number in split)
        whole = [
            worth == _WORTH[FILE]
            or (
                worth > _DOUBTFUL
                and not _has_sure(self._worth[number][1:])
                and self._is_tight(number)
            )
            for number, worth in zip(split, lines, strict=True)
        ]
        if self._even_rows < len(self._data):
            return sum(whole) * 2 < len(whole)
        ends = [self._rows[number][-1] for number in split]
        end_as_titles = len(ends) > 1 and all(end[:1].isupper() for end in ends)
        end_as_urls = all(map(_END_OF_A_URL.search, ends))
        return not all(whole) or ((is_csv or end_as_titles) and not end_as_urls)

    def _is_tight(self, number: int) -> bool:
        """Whether the row was written with no quote, and no space after a separator."""
        return self._separator.join(self._rows[number]) in self._text

    def evenness(self) -> tuple[bool, int]:
        return self._header is not None, self._even_rows

    def table(self) -> Table:
        header = None if self._header is None else self._rows[self._header]
        width = len(header) if header else self._width
        totals, sure = Counter[int](), Counter[int]()
        for number in self._data:
            for column, worth in enumerate(self._worth[number][:width]):
                totals[column] += worth
                sure[column] += worth > _DOUBTFUL

        def merit(column: int) -> tuple[bool, int, int]:
            """A column that is named for entries beats, say, one of links to licences."""
            is_named = bool(header and re.fullmatch(r"(?i)\s*(?:ur[li]|link)s?\s*", header[column]))
            return is_named and sure[column] > 0, totals[column], -column

        if totals:
            best = max(totals, key=merit)
        else:  # Only the header shows that this is a table.
            best = [bool(_ONLY_NAMES.fullmatch(cell)) for cell in header or []].index(True)
        others = [column for column in sorted(sure) if sure[column] and column != best]
        return Table(self._separator, width, best, header, self._titles_and_header(), others)

    def _titles_and_header(self) -> list[int]:
        if self._header is None:
            return [number for number in range(self._data[0]) if self._is_title(number)]
        titles = [number for number in range(self._header) if not any(self._worth[number])]
        return [*titles, self._header]

    def _is_title(self, number: int) -> bool:
        return not any(self._worth[number]) and sum(map(bool, self._rows[number])) < 2


def _has_sure(worths: Sequence[int]) -> bool:
    return max(worths, default=_TEXT) > _DOUBTFUL


def _may_be_query(value: str) -> bool:
    return bool(_MAY_BE_QUERY.search(value)) and not _ONLY_NAMES.fullmatch(value)
