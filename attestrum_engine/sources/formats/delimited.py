"""CSV and TSV. Every cell is text, so `null`, `NA` and `007` stay what they are."""

import csv
import io
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from attestrum_engine.base import limits
from attestrum_engine.base.errors import UsageError, cause
from attestrum_engine.sources.content import CANDIDATES
from attestrum_engine.sources.documents import grouped
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.formats import RecordBlock
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import DictRecords, folded

SEPARATORS = ",\t;|"
LINES_ABOVE_HEADER = 30


def records(file: SourceFile, raw: Stream, options: Options, sharers: int) -> Iterator[RecordBlock]:
    csv.field_size_limit(limits.RECORD_BYTES)
    done = 0
    with file.decompressed(raw) as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
        try:
            rows = _rows(file, _lines(file, text), options)
            for group in grouped(rows, lambda row: sum(map(len, row.values()))):
                yield RecordBlock(partial(list, [DictRecords(group)]), done, raw.tell())
                done += len(group)
        except UnicodeDecodeError:
            raise file.fault("is not UTF-8 text. Save it as CSV UTF-8") from None
        finally:
            text.detach()


def _lines(file: SourceFile, text: io.TextIOBase) -> Iterator[str]:
    while line := text.readline(limits.RECORD_BYTES + 1):
        if len(line) > limits.RECORD_BYTES:
            raise file.too_large("a line")
        yield line


def _rows(file: SourceFile, lines: Iterator[str], options: Options) -> Iterator[dict[str, str]]:
    top = list(islice(lines, LINES_ABOVE_HEADER))
    if not any(map(str.strip, top)) and len(top) < LINES_ABOVE_HEADER:
        return
    start, separator, header = _header(file, top, options)
    number = 1
    try:
        for cells in csv.reader(chain(top[start + 1 :], lines), delimiter=separator, strict=True):
            if not "".join(cells).strip() and (len(header) > 1 or not cells):
                continue  # An empty row. With one column, "" is an empty document.
            if len(cells) < len(header) or any(cells[len(header) :]):
                raise csv.Error(f"it has {len(cells)} cells, and the header {len(header)}")
            yield dict(zip(header, cells, strict=False))
            number += 1
    except csv.Error as error:
        raise file.fault(f"record {number}: is broken or cut off: {cause(error)}") from None


def _header(file: SourceFile, top: list[str], options: Options) -> tuple[int, str, list[str]]:
    """The first line that names the content, below any title, and the separator that shows it."""
    wanted = set(map(folded, options.content or CANDIDATES))
    separators = sorted(
        SEPARATORS, key=lambda mark: (mark == "\t") != (".tsv" in file.name.lower())
    )
    readings = [
        (index, mark, _names(line, mark)) for index, line in enumerate(top) for mark in separators
    ]
    for index, mark, names in readings:
        if not wanted & set(map(folded, names)):
            continue
        # A header is at least as wide as any title, while a row of data that happens to say
        # "text" stands below a line as wide as itself.
        above = [
            other for line, by, other in readings if line < index and by == mark and all(other)
        ]
        if any(len(other) == len(names) > 1 for other in above):
            break
        if doubled := {name for name in names if name and names.count(name) > 1}:
            raise file.fault(f"its header has more than one column named {min(doubled)}")
        return index, mark, names
    fields = max((names for _, _, names in readings[: 5 * len(separators)]), key=len)
    raise UsageError(
        f"{file.shown}: no header names {' or '.join(options.content) or 'a field that is plainly the content'}. "
        f"Its fields seem to be: {', '.join(fields[:40])[:400]}. Name one with --content, or use --whole-files."
    )


def _names(line: str, separator: str) -> list[str]:
    names = [
        name.strip()
        for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]
    while names and not names[-1]:
        names.pop()
    return names
