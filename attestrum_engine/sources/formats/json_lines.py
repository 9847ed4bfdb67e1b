"""JSON Lines. A task parses only its own blocks, and just counts the lines of the others."""

import codecs
import io
import json
from collections.abc import Iterator
from functools import partial
from itertools import filterfalse
from typing import Any

import msgspec

from attestrum_engine.base import limits
from attestrum_engine.base.errors import cause
from attestrum_engine.sources import memory
from attestrum_engine.sources.documents import BLOCK_RECORDS
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.formats import RecordBlock
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import DictRecords

READ_BYTES = 1 << 22
_decode = msgspec.json.Decoder(dict).decode


def records(file: SourceFile, raw: Stream, options: Options, sharers: int) -> Iterator[RecordBlock]:
    done = 0
    with file.decompressed(raw) as stream:
        for lines in line_blocks(file, stream):
            count = len(lines)
            yield RecordBlock(partial(_parsed, file, lines, done), done, raw.tell())
            done += count


def line_blocks(file: SourceFile, stream: Stream) -> Iterator[list[bytes]]:
    """The lines that are not blank, with their ends. Only a line feed ends a line."""
    done = 0
    try:
        while chunk := stream.read(READ_BYTES):
            lines = io.BytesIO(chunk).readlines()  # Thrice as quick as `split`.
            if not chunk.endswith(b"\n"):
                lines[-1] = _whole_line(lines[-1], stream)
            if len(lines[-1]) > limits.RECORD_BYTES:
                raise file.too_large(f"record {done + sum(map(_is_filled, lines[:-1])) + 1}")
            if not done:
                lines[0] = lines[0].removeprefix(codecs.BOM_UTF8) or b"\n"
            lines = list(filterfalse(bytes.isspace, lines))
            done += len(lines)
            # Only the block keeps a line, so that a long one is freed once it is parsed.
            while lines:
                block, lines = lines[:BLOCK_RECORDS], lines[BLOCK_RECORDS:]
                yield block
                block.clear()
    except EOFError as error:
        raise file.fault(f"is cut off at or after record {done + 1}: {cause(error)}") from error


def _whole_line(start: bytes, stream: Stream) -> bytes:
    line = start + stream.readline(memory.LARGE_BYTES)
    if line.endswith(b"\n") or len(line) < memory.LARGE_BYTES:
        return line
    memory.make_room(len(line))
    return line + stream.readline(max(0, limits.RECORD_BYTES + 1 - len(line)))


def _is_filled(line: bytes) -> bool:
    return bool(line.strip())


def _parsed(file: SourceFile, lines: list[bytes], skipped: int) -> list[DictRecords]:
    """Empties `lines`."""
    try:
        rows = list(map(_decode, lines))
    except (msgspec.DecodeError, ValueError, RecursionError):
        rows = [_one(file, line, number) for number, line in enumerate(lines, skipped + 1)]
    lines.clear()
    return [DictRecords(rows)]


def _one(file: SourceFile, line: bytes, number: int) -> dict[str, Any]:
    """The json module also takes NaN and lone surrogates, which do no harm outside the content."""
    if number == 1 and line.lstrip().startswith(b"["):
        raise file.fault(
            "record 1: starts an array, not an object. A JSON array is read from a .json file"
        )
    try:
        record = json.loads(line.decode("utf-8-sig").removesuffix("\n"))
    except UnicodeDecodeError:
        raise file.fault(f"record {number}: is not UTF-8 text. Save the file as UTF-8") from None
    except RecursionError:
        raise file.fault(f"record {number}: is nested too deeply") from None
    except ValueError as error:
        fault = getattr(error, "msg", None) or cause(error)
        if b"}\r{" in line:
            fault = "its lines end in a bare carriage return. Save the file with line feeds"
        raise file.fault(f"record {number}: is not one JSON object on one line: {fault}") from None
    if not isinstance(record, dict):
        raise file.fault(f"record {number}: is JSON, but not an object with fields")
    return record
