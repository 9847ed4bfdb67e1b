"""The header of a CSV or TSV file in which no field is sought by name, so its shape must tell."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from attestrum_engine.sources.formats.cells import split
from attestrum_engine.sources.formats.header import (
    SEPARATOR_HINT,
    Header,
    filled_width,
    looks_like_data,
    separators_for,
)
from attestrum_engine.sources.options import Options

_NAME_WORDS, _NAME_BYTES = 4, 40
_WORD = re.compile(r"[0-9A-Za-z_\x80-\U0010ffff]+")


class _Row(NamedTuple):
    cells: list[str]
    lines: range


def any_header(name: str, top: list[str], options: Options) -> Header:
    """The first full row is the header if its cells are as short as names. Fields are numbered."""
    tables = {mark: _rows(top, mark, options) for mark in separators_for(name)}
    separator = max(tables, key=lambda mark: _evenness(tables[mark]))
    rows = tables[separator] or [_Row([""], range(0))]
    width = _usual([len(row.cells) for row in rows])
    names = [str(number + 1) for number in range(max(len(row.cells) for row in rows))]
    filled = _usual([filled_width(row.cells) for row in rows])
    first = next(row for row in rows if filled_width(row.cells) >= filled)
    if all(map(_may_be_name, first.cells)) and not looks_like_data(first.cells):
        names = names[: len(first.cells)]
        return Header(
            separator, names, filled_width(first.cells), (), first.lines.stop, rows.index(first)
        )
    first = next(row for row in rows if len(row.cells) == width)
    return Header(separator, names[:width], width, (), first.lines.start, rows.index(first))


def _rows(top: list[str], separator: str, options: Options) -> list[_Row]:
    rows, reader, start = [], split(top, separator, options), 0
    with suppress(csv.Error):  # The reader of the whole file will report it.
        for cells in reader:
            stop: int = reader.line_num  # type: ignore[attr-defined]
            cells = [cell.strip() for cell in cells]
            if any(cells) and not SEPARATOR_HINT.fullmatch(top[start]):
                rows.append(_Row(cells, range(start, stop)))
            start = stop
    return rows


def _usual(widths: Sequence[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _evenness(rows: Sequence[_Row]) -> float:
    """The share of the rows that a separator cuts alike, if that is at least half of them."""
    widths = [len(row.cells) for row in rows]
    usual = _usual(widths)
    if usual < 2 or 2 * widths.count(usual) < len(widths):
        return 0
    return widths.count(usual) / len(widths)


def _may_be_name(cell: str) -> bool:
    return len(cell.encode()) <= _NAME_BYTES and len(_WORD.findall(cell)) <= _NAME_WORDS
