"""The header of a CSV or TSV file: where it is, and the separator that it shows."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.manifest.recipe_rules import PLAIN_TABLES, refusal
from attestrum_engine.sources.candidates import CANDIDATES
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.formats.cells import split
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import folded

SEPARATORS = ",\t;|"
TOP_LINES = 30
_LONGEST_HEADER = 1 << 20
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
SEPARATOR_HINT = re.compile(r'"?sep=."?\s*')  # Excel's.
_OFFER = Message(
    "If the file has no header, ", Option("no_header", True), " names the fields 1, 2, …"
)


class Header(NamedTuple):
    separator: str
    names: Sequence[str]
    fewest_cells: int
    """A row may end after the last column that has a name."""
    unnamed: Sequence[str] = ()
    """What we call the columns that have no name."""
    lines: int = 0
    """How many come before the first row."""
    title_lines: int = 0


def separators_for(name: str) -> list[str]:
    """The likeliest first."""
    is_tsv = ".tsv" in name.lower()
    return sorted(SEPARATORS, key=lambda mark: (mark == "\t") != is_tsv)


def header_of(file: SourceFile, top: list[str], options: Options) -> Header:
    separators = separators_for(file.name)
    if options.no_header:
        return _numbered(top, "\t" if separators[0] == "\t" else separators, options)

    wanted = set(map(folded, options.content or CANDIDATES))
    readings = {mark: [_cells(line, mark) for line in top] for mark in separators}
    for index in range(len(top)):
        for mark in separators:
            cells = readings[mark][index]
            if wanted.isdisjoint(map(folded, cells)):
                continue
            above = [
                row
                for line, row in zip(top[:index], readings[mark], strict=False)
                if not SEPARATOR_HINT.fullmatch(line)
            ]
            if not _are_titles(above, cells):
                raise refusal(PLAIN_TABLES, _no_header(file, readings, options))
            if options.no_header is None and looks_like_data(cells):
                raise refusal(PLAIN_TABLES, _header_or_row(file, cells))
            header = _named(file, cells, mark)
            return header._replace(lines=index + 1, title_lines=sum(map(any, above)))
    raise _no_header(file, readings, options)


def _cells(line: str, separator: str) -> list[str]:
    reader = csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


def filled_width(cells: Sequence[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell), default=0)


def _are_titles(above: Sequence[Sequence[str]], cells: Sequence[str]) -> bool:
    """Whether these lines are not the table itself, in which a row happens to say "text".

    Titles are narrower than the header, or are set off from it by an empty line.
    """
    widths = list(map(filled_width, above))
    if all(width < filled_width(cells) for width in widths):
        return True
    return not widths[-1] and (filled_width(cells) == 1 or filled_width(cells) not in widths)


def looks_like_data(cells: Sequence[str]) -> bool:
    if not set(CANDIDATES).isdisjoint(map(folded, cells)):
        return False
    numbers = list(filter(_NUMBER.fullmatch, cells))
    # pandas numbers the columns that have no names.
    counting = ([str(first + step) for step in range(len(numbers))] for first in (0, 1))
    return bool(numbers) and not (numbers == list(filter(None, cells)) and numbers in counting)


def _named(file: SourceFile, cells: list[str], separator: str) -> Header:
    names = [cell or f"column {number}" for number, cell in enumerate(cells, 1)]
    if len(set(names)) < len(names):
        doubled = min(name for name in names if names.count(name) > 1)
        raise file.fault(f"its header has more than one column named {doubled}")
    unnamed = [name for name, cell in zip(names, cells, strict=True) if not cell]
    return Header(separator, names, filled_width(cells), unnamed)


def _numbered(top: list[str], separators: Sequence[str], options: Options) -> Header:
    """With no header, the separator is the first that cuts the first rows into equal numbers of cells."""

    def widths(mark: str) -> list[int]:
        found = []
        with suppress(csv.Error):  # The last of these lines may end inside a cell.
            for row in split(top, mark, options, strict=True):
                found += [len(row)] if row else []
        return found or [1]

    even = (mark for mark in separators if min(widths(mark)) == max(widths(mark)) > 1)
    separator = next(even, separators[0])
    width = len(next(filter(None, split(top, separator, options)), [""]))
    return Header(separator, [str(number + 1) for number in range(width)], width)


def _no_header(
    file: SourceFile, readings: dict[str, list[list[str]]], options: Options
) -> UsageError:
    cells = max((row for rows in readings.values() for row in rows[:5]), key=filled_width)
    content = " or ".join(options.content) or "a field that is plainly the content"
    return UsageError(
        f"{file.shown}: no header names {content}. Its fields seem to be: "
        f"{_listed(cells)}. Name one with ",
        Option("content"),
        ", or use ",
        Option("whole_files", True),
        ". ",
        _OFFER,
    )


def _header_or_row(file: SourceFile, cells: list[str]) -> UsageError:
    return UsageError(
        f"{file.shown}: its first line may be a row, and not a header: {_listed(cells)}. If "
        "it is a header, say so with ",
        Option("no_header", False),
        ". ",
        _OFFER,
    )


def _listed(cells: Sequence[str]) -> str:
    return ", ".join(filter(None, cells[:40]))[:400].rstrip(".")
