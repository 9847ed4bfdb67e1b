"""A .json file: an array of records, JSON Lines under another name, or one ordinary document."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from attestrum_engine.base import limits
from attestrum_engine.base.errors import cause
from attestrum_engine.sources.documents import grouped
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.formats import RecordBlock
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import DictRecords

_SPACE = re.compile(r"[ \t\r\n]*")
_AFTER = {"[": "{]", ",": "{", "}": ",]", "]": ""}  # What may follow each mark of the array.


def json_format(file: SourceFile) -> str | None:
    with file.open() as raw, file.decompressed(raw) as stream:
        start = _next_filled(stream).removeprefix(codecs.BOM_UTF8).lstrip() or _next_filled(stream)
        if start.startswith(b"["):
            return "json_array"
        if not start.endswith(b"\n"):
            start += stream.readline(limits.RECORD_BYTES)
        following = _next_filled(stream)
    if not start.startswith(b"{") or not (file.compression or following):
        return None
    # A second brace that can't belong to the first object means lines, though the first is broken.
    is_lines = following.startswith(b"{") and not start.rstrip().endswith((b"[", b":", b","))
    with suppress(ValueError, RecursionError):
        is_lines = is_lines or isinstance(json.loads(start.decode(errors="replace")), dict)
    return "json_lines" if is_lines else None


def _next_filled(stream: Stream) -> bytes:
    while (line := stream.readline(1 << 16)).isspace():
        pass
    return line.lstrip()


def records(file: SourceFile, raw: Stream, options: Options, sharers: int) -> Iterator[RecordBlock]:
    done = 0
    with file.decompressed(raw) as stream:
        for group in grouped(_sized_records(file, stream), lambda pair: pair[1]):
            block = DictRecords([record for record, _ in group])
            yield RecordBlock(partial(list, [block]), done, raw.tell())
            done += len(block)


def _sized_records(file: SourceFile, stream: Stream) -> Iterator[tuple[dict[str, Any], int]]:
    """Each element of the array, and its length.

    The json module parses them. Streaming parsers built on YAJL turn a lone surrogate into "?".
    """
    text = codecs.getincrementaldecoder("utf-8-sig")()
    decoder = json.JSONDecoder()
    buffer, at, number, expected = "", 0, 1, "["

    def read_more() -> bool:
        nonlocal buffer, at
        if len(buffer) - at > limits.RECORD_BYTES:
            raise file.too_large(f"record {number}, unless it is broken,")
        data = stream.read(max(1 << 20, min(len(buffer) - at, limits.RECORD_BYTES // 4)))
        buffer, at = buffer[at:] + text.decode(data, final=not data), 0
        return bool(data)

    while True:
        at = _SPACE.match(buffer, at).end()  # type: ignore[union-attr]
        if at == len(buffer):
            if read_more():
                continue
            if expected:
                raise file.fault(f"is cut off at record {number}")
            return
        mark = buffer[at]
        if mark not in expected:
            wanted = " or ".join(expected) or "the end of the file"
            raise file.fault(f"record {number}: found {mark} where {wanted} should be")
        if mark != "{":
            at, expected = at + 1, _AFTER[mark]
            continue
        try:
            record, end = decoder.raw_decode(buffer, at)
        except RecursionError:
            raise file.fault(f"record {number}: is nested too deeply") from None
        except ValueError as error:
            if read_more():
                continue
            fault = getattr(error, "msg", None) or cause(error)
            raise file.fault(f"record {number}: is broken or cut off: {fault}") from None
        yield record, end - at
        at, number, expected = end, number + 1, _AFTER["}"]
