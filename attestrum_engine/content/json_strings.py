"""The text of a JSON document: its string values in order, unescaped, with a line for each.

A parser would drop all but one value of a repeated key, and could take many times the document's size.
"""

import codecs
import re

import msgspec
import numpy as np

from attestrum_engine.base.compiled import kernel
from attestrum_engine.content.words import Bytes

DEEPEST = 200
"""A document that is nested deeper counts as one that does not parse, on every release of Python."""

_QUOTE, _BACKSLASH, _COLON, _LINE_END, _U = b'"\\:\nu'
_OPENING, _CLOSING = tuple(b"[{"), tuple(b"]}")
_UNESCAPED = np.frombuffer(bytes.maketrans(b"bfnrt", b"\b\f\n\r\t"), np.uint8)
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_check = msgspec.json.Decoder(msgspec.Raw).decode


def string_values(document: bytes) -> bytes | None:
    """A JSON document's text, which holds any invalid UTF-8 of its own. None if it does not parse."""
    document = document.removeprefix(codecs.BOM_UTF8)
    # Half an emoji is common in scraped text. JSON allows it, and msgspec does not.
    if not (_parses(document) or _parses(_SURROGATE.sub(rb"\\u00", document))):
        return None
    text = np.empty(len(document), np.uint8)
    length = _copy_values(np.frombuffer(document, np.uint8), text)
    return None if length < 0 else text[:length].tobytes()


def unescaped(document: bytes) -> bytes | None:
    """A whole JSON document with the escapes in its strings undone. None if it does not parse."""
    if string_values(document) is None:
        return None
    text = np.empty(len(document), np.uint8)
    return text[: _copy_all(np.frombuffer(document, np.uint8), text)].tobytes()


def _parses(document: bytes) -> bool:
    try:
        _check(document)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


@kernel
def _copy_values(json: Bytes, text: Bytes) -> int:
    at = length = last_start = depth = 0
    while at < len(json):
        byte = json[at]
        at += 1
        if byte == _COLON:  # So the last string was a key.
            length = last_start
        elif byte in _OPENING:
            depth += 1
            if depth > DEEPEST:
                return -1
        elif byte in _CLOSING:
            depth -= 1
        elif byte == _QUOTE:
            last_start = length
            at, length = _copy_string(json, at, text, length)
            text[length] = _LINE_END
            length += 1
    return max(0, length - 1)


@kernel
def _copy_all(json: Bytes, text: Bytes) -> int:
    at = length = 0
    while at < len(json):
        byte = json[at]
        text[length] = byte
        at, length = at + 1, length + 1
        if byte == _QUOTE:
            at, length = _copy_string(json, at, text, length)
            text[length] = _QUOTE
            length += 1
    return length


@kernel
def _copy_string(json: Bytes, at: int, text: Bytes, length: int) -> tuple[int, int]:
    while json[at] != _QUOTE:
        if json[at] != _BACKSLASH:
            text[length] = json[at]
            at, length = at + 1, length + 1
        elif json[at + 1] != _U:
            text[length] = _UNESCAPED[json[at + 1]]
            at, length = at + 2, length + 1
        else:
            point, at = _hex(json, at + 2), at + 6
            # A high and a low surrogate make one character. Either alone is replaced.
            if 0xD800 <= point < 0xDC00 and json[at] == _BACKSLASH and json[at + 1] == _U:
                low = _hex(json, at + 2)
                if 0xDC00 <= low < 0xE000:
                    point, at = 0x10000 + ((point & 0x3FF) << 10 | low & 0x3FF), at + 6
            length = _put(0xFFFD if 0xD800 <= point < 0xE000 else point, text, length)
    return at + 1, length


@kernel
def _hex(json: Bytes, at: int) -> int:
    number = 0
    for digit in json[at : at + 4]:
        number = number * 16 + (digit & 15) + (9 if digit > 64 else 0)
    return number


@kernel
def _put(point: int, text: Bytes, length: int) -> int:
    """Write a character as UTF-8."""
    if point < 0x80:
        text[length] = point
        return length + 1
    following = 1 if point < 0x800 else 2 if point < 0x10000 else 3
    text[length] = (0xF80 >> following) & 0xF0 | point >> 6 * following
    for number in range(following):
        text[length + following - number] = 0x80 | (point >> 6 * number) & 63
    return length + following + 1
