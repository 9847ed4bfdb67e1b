"""The rows of a CSV or TSV file, as lists of cells."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain

from attestrum_engine.base import limits
from attestrum_engine.sources import memory
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.options import Options

_PIECE = 1 << 25  # The system takes back memory that came in pieces this large.


class _LongRowError(Exception):
    pass


def lines_of(file: SourceFile, text: io.TextIOBase) -> Iterator[str]:
    pieces: list[str] = []
    size = 0
    while piece := text.readline(min(_PIECE, limits.RECORD_BYTES)):
        is_last = piece.endswith(("\n", "\r"))
        if is_last and not pieces:
            yield piece
            continue
        pieces.append(piece)
        size += len(piece)
        if size > limits.RECORD_BYTES:
            raise file.too_large("a line")
        memory.make_room(size)
        if is_last:
            size = 0
            yield "".join(drained(pieces))
    if pieces:
        yield "".join(drained(pieces))


def split(
    lines: Iterable[str], separator: str, options: Options, *, strict: bool = False
) -> Iterator[list[str]]:
    quoting = csv.QUOTE_NONE if options.quoting == "none" else csv.QUOTE_MINIMAL
    return csv.reader(lines, delimiter=separator, quoting=quoting, strict=strict)  # type: ignore[arg-type]


def rows_of(
    file: SourceFile, lines: Iterator[str], separator: str, options: Options
) -> Iterator[list[str]]:
    """The csv module keeps four bytes for each character, so a very long row is cut without it."""
    held: list[str] = []

    def watched() -> Iterator[str]:
        size = 0
        for line in lines:
            size = size + len(line) if held else len(line)
            held.append(line)
            if size >= memory.LARGE_BYTES:
                raise _LongRowError
            yield line

    while True:
        try:
            for cells in split(watched(), separator, options, strict=True):
                held.clear()
                yield cells
            return
        except _LongRowError:
            memory.make_room(memory.LARGE_BYTES)
        yield _long_row(file, chain(drained(held), lines), separator, options)


def drained(lines: list[str]) -> Iterator[str]:
    """Each line, which the list then no longer holds."""
    lines.reverse()
    while lines:
        yield lines.pop()


def _long_row(
    file: SourceFile, lines: Iterator[str], separator: str, options: Options
) -> list[str]:
    cells, line, at = [], next(lines), 0
    while True:
        if options.quoting != "none" and line.startswith('"', at):
            encoded, line, at = _quoted(file, lines, line, at + 1)
            if at > len(line) // 2:  # Free what has been read, before the cell is copied.
                line, at = line[at - 1 :], 1
            cell = encoded.decode()
            if at < _end_of(line) and line[at] != separator:
                raise csv.Error(f"'{separator}' expected after '\"'")
        else:
            start, at = at, line.find(separator, at)
            at = _end_of(line) if at < 0 else at
            cell = line[start:at]
        cells.append(cell)
        if at >= _end_of(line):
            return cells if len(cells) > 1 or at else []
        at += 1


def _end_of(line: str) -> int:
    ending = line[-2:]
    return len(line) - len(ending) + len(ending.rstrip("\r\n"))


def _quoted(
    file: SourceFile, lines: Iterator[str], line: str, at: int
) -> tuple[bytearray, str, int]:
    """The cell whose text starts at `at`, the line in which it ends, and the place after it."""
    cell = bytearray()
    while True:
        quote = line.find('"', at)
        end = len(line) if quote < 0 else quote
        for start in range(at, end, _PIECE):
            cell += line[start : min(start + _PIECE, end)].encode()
        if len(cell) > limits.RECORD_BYTES:
            raise file.too_large("a cell, unless its closing quotation mark is missing,")
        if quote < 0:
            line, at = next(lines, ""), 0
            if not line:
                raise csv.Error("unexpected end of data")
        elif line.startswith('"', quote + 1):
            cell += b'"'
            at = quote + 2
        else:
            return cell, line, quote + 1
