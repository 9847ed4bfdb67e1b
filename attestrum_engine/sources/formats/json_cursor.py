"""A walk through a JSON text of any size, one value at a time.

The json module parses the values. Streaming parsers built on YAJL turn a lone surrogate into "?".
"""

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError, cause
from attestrum_engine.base.messages import Message
from attestrum_engine.sources import memory
from attestrum_engine.sources.file import SourceFile, Stream

READ_BYTES = 1 << 20
_SPACE = re.compile(r"[ \t\r\n]*")
_REST_OF_NUMBER = re.compile(r"[-+.eE]*\Z")


class JsonCursor:
    def __init__(self, file: SourceFile, stream: Stream) -> None:
        self._file, self._stream = file, stream
        self._text = codecs.getincrementaldecoder("utf-8-sig")()
        self._decoder = json.JSONDecoder()
        self._buffer, self._at = "", 0
        self.record = 1
        """The number that messages give."""
        self.last_length = 0

    def fault(self, problem: str) -> InputError:
        return self._file.fault(Message(f"record {self.record}: ", problem))

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end of the file."""
        while True:
            self._at = _SPACE.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def expect(self, marks: str) -> str:
        mark = self.peek()
        if not mark:
            raise self._file.fault(f"is cut off at record {self.record}")
        if mark not in marks:
            raise self.fault(f"found {mark} where {' or '.join(marks)} should be")
        return mark

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._at)
            except RecursionError:
                raise self.fault("is nested too deeply") from None
            except ValueError as error:
                if self._read_more():
                    continue
                reason = getattr(error, "msg", None) or cause(error)
                raise self.fault(f"is broken or cut off: {reason}") from None
            self.last_length = end - self._at
            may_go_on = type(value) in (int, float) and _REST_OF_NUMBER.match(self._buffer, end)
            if not (may_go_on and self._read_more()):
                self._at += self.last_length
                if self.last_length > READ_BYTES:
                    self._buffer, self._at = self._buffer[self._at :], 0
                return value

    def elements(self) -> Iterator[None]:
        """Stops before each element of an array, which the caller must then read or skip."""
        return self._parts("[", "]")

    def members(self) -> Iterator[str]:
        """Likewise before each value of an object, with its name."""
        for _ in self._parts("{", "}"):
            self.expect('"')
            name = self.value()
            self._take(":")
            yield name

    def skip(self) -> None:
        """Passes over a value, which may be larger than any record."""
        mark = self.peek()
        if mark == "{":
            for _ in self.members():
                self.skip()
        elif mark == "[":
            for _ in self.elements():
                self.value()
        else:
            self.value()

    def _parts(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() == closing:
            self._take(closing)
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def _take(self, marks: str) -> str:
        mark = self.expect(marks)
        self._at += 1
        return mark

    def _read_more(self) -> bool:
        held = len(self._buffer) - self._at
        if held > limits.RECORD_BYTES:
            raise self._file.too_large(f"record {self.record}, unless it is broken,")
        memory.make_room(held)
        data = self._stream.read(max(READ_BYTES, min(held, limits.RECORD_BYTES // 4)))
        try:
            text = self._text.decode(data, final=not data)
        except UnicodeDecodeError:
            raise self._file.fault("is not UTF-8 text. Save the file as UTF-8") from None
        self._buffer, self._at = self._buffer[self._at :] + text, 0
        return bool(data)
