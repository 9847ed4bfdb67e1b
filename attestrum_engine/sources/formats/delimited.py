"""CSV and TSV. Every cell is text, so `null`, `NA` and `007` stay what they are."""

import csv
import io
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from attestrum_engine.base import limits
from attestrum_engine.base.errors import UsageError, cause
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.manifest.recipe_rules import PLAIN_TABLES, refusal
from attestrum_engine.sources.documents import grouped
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.formats import RecordBlock
from attestrum_engine.sources.formats.any_header import any_header
from attestrum_engine.sources.formats.cells import drained, lines_of, rows_of
from attestrum_engine.sources.formats.header import TOP_LINES, Header, header_of
from attestrum_engine.sources.options import EveryField, Options
from attestrum_engine.sources.records import DictRecords
from attestrum_engine.sources.skipped import left_out


def records(file: SourceFile, raw: Stream, options: Options, sharers: int) -> Iterator[RecordBlock]:
    csv.field_size_limit(limits.RECORD_BYTES)
    done = 0
    with file.decompressed(raw) as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
        try:
            rows = _rows(file, lines_of(file, text), options)
            for group in grouped(rows, lambda row: sum(map(len, row.values()))):
                yield RecordBlock(partial(list, [DictRecords(group)]), done, raw.tell())
                done += len(group)
                group[-1].clear()  # It may be large, and the next may have to wait for its turn.
        except UnicodeDecodeError:
            raise file.fault("is not UTF-8 text. Save it as CSV UTF-8") from None
        finally:
            text.detach()


def _top(lines: Iterator[str]) -> list[str]:
    """The lines in which the header is sought."""
    return next(grouped(islice(lines, TOP_LINES), len), [])


def _rows(file: SourceFile, lines: Iterator[str], options: Options) -> Iterator[dict[str, str]]:
    top = _top(lines)
    if not any(map(str.strip, top)) and len(top) < TOP_LINES:
        return
    if isinstance(options, EveryField):
        header = any_header(file.name, top, options)
    else:
        header = header_of(file, top, options)
    left_out().add_records("lines above a header", file.name, header.title_lines)
    names, width = header.names, len(header.names)
    may_merge_rows = header.separator == "\t" and options.quoting is None
    del top[: header.lines]
    reader = rows_of(file, chain(drained(top), lines), header.separator, options)
    number = 1
    try:
        for cells in reader:
            if not any(map(str.strip, cells)) and (header.fewest_cells > 1 or not cells):
                continue  # An empty row. With one column, "" is an empty document.
            if len(cells) < header.fewest_cells or any(cells[width:]):
                raise csv.Error(_misfit(len(cells), header, options))
            if may_merge_rows and any(map(_may_be_rows, cells)):
                raise _ambiguous(file, number)
            row = dict(zip(names, cells, strict=False))
            for name in header.unnamed:
                if row.get(name) == "":
                    del row[name]
            cells.clear()
            yield row
            number += 1
    except csv.Error as error:
        problem = f"record {number}: is broken or cut off: {cause(error)}".replace("\t", "\\t")
        if options.quoting != "none":
            problem = Message(
                problem, ". If its quotation marks are plain text, use ", Option("quoting", "none")
            )
        raise file.fault(problem) from None


def _misfit(cells: int, header: Header, options: Options) -> str:
    model = "the first row" if options.no_header else "the header"
    return f"it has {cells} cells, and {model} {len(header.names)}"


def _may_be_rows(cell: str) -> bool:
    return "\t" in cell and ("\n" in cell or "\r" in cell)


def _ambiguous(file: SourceFile, number: int) -> Exception:
    error = UsageError(
        f"{file.shown}: record {number}: a quoted cell holds a tab and a line break, so it "
        "may be several rows. Use ",
        Option("quoting", "none"),
        " if quotation marks are plain text, or ",
        Option("quoting", "double"),
        " if it is one cell.",
    )
    return refusal(PLAIN_TABLES, error)
