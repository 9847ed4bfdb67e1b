"""The prose of a text: its words in lower case, without numbers, markup and the names of a program.

Letter case and composition come from Unicode 3.2, which Python keeps unchanged in every release.
"""

from functools import cache
from unicodedata import ucd_3_2_0

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from attestrum_engine.base.compiled import kernel
from attestrum_engine.content.characters import LETTER, characters
from attestrum_engine.content.words import Bytes, Offsets, code_point

_CASED_BELOW = 0x2000
_LONGEST_WORD = 40
_BLANK = 32

_SMALL, _CAPITAL, _DIGIT, _SYMBOL, _JOINER, _APOSTROPHE, _OTHER = range(7)
"""Kinds of ASCII. A `_SYMBOL` makes code of a word beside it, and a `_JOINER` of two."""
_ASCII = np.full(256, _OTHER, np.uint8)
_ASCII[ord("a") : ord("z") + 1] = _SMALL
_ASCII[ord("A") : ord("Z") + 1] = _CAPITAL
_ASCII[list(b"0123456789")] = _DIGIT
_ASCII[list(b"_\\/=<>{}@#$%&+|~^`")] = _SYMBOL
_ASCII[list(b".:([;")] = _JOINER
_ASCII[list(b"'-")] = _APOSTROPHE


def prose_of(data: Bytes, offsets: Offsets) -> tuple[Bytes, Offsets]:
    """The prose of the texts between the `offsets`, and its offsets. One space follows each word."""
    prose = np.empty(offsets[-1] - offsets[0] + len(offsets), np.uint8)
    starts = np.zeros(len(offsets), np.int64)
    _keep_prose(data, offsets, characters().kinds, _small_letters(), prose, starts)
    return prose, starts


@cache
def _small_letters() -> NDArray[np.uint16]:
    """The lower case of each code point. Each takes as many bytes as its capital, except the i."""
    points = {ucd_3_2_0.name(chr(point), ""): point for point in range(_CASED_BELOW)}
    table = np.arange(_CASED_BELOW, dtype=np.uint16)
    for name, point in points.items():
        small = points.get(name.replace("CAPITAL", "SMALL"), point)
        if name and len(chr(small).encode()) == len(chr(point).encode()):
            table[point] = small
    table[ord("İ")] = ord("i")
    table[0x1C90:0x1CC0] = range(0x10D0, 0x1100)  # Georgian got its capitals later.
    return table


@kernel
def _keep_prose(
    data: Bytes,
    offsets: Offsets,
    kinds: Bytes,
    small_letters: NDArray[np.uint16],
    prose: Bytes,
    starts: Offsets,
) -> None:
    size, one = uint64(0), uint64(1)
    for text in range(len(offsets) - 1):
        own, at, first = data[offsets[text] : offsets[text + 1]], uint64(0), size
        end = uint64(len(own))
        while at < end:
            kind = _ASCII[own[at]]
            if kind <= _DIGIT:
                start, kept, is_code, last = at, size, False, _ASCII[0]
                while at < end and _ASCII[own[at]] <= _DIGIT:
                    kind = _ASCII[own[at]]
                    is_code |= (kind == _DIGIT) | ((kind == _CAPITAL) & (last == _SMALL))
                    prose[size], last = own[at] | 32, kind
                    size, at = size + one, at + one
                if is_code or at - start > _LONGEST_WORD or _is_in_code(own, start, at):
                    size = kept
                continue
            if own[at] < 128:
                is_kept, at = False, at + one
                if kind == _APOSTROPHE and size > first and prose[size - one] != _BLANK:
                    prose[size], is_kept = own[at - one], True
                    size += one
            else:
                point, after = code_point(own, at)
                is_kept = kinds[point] >= LETTER or point == 0x2019
                if is_kept and point < _CASED_BELOW:
                    size = _put(uint64(small_letters[point]), prose, size)
                elif is_kept:
                    for place in range(at, after):
                        prose[size] = own[place]
                        size += one
                at = after
            if not is_kept and size > first and prose[size - one] != _BLANK:
                prose[size] = _BLANK
                size += one
        if size > first and prose[size - one] != _BLANK:
            prose[size] = _BLANK
            size += one
        starts[text + 1] = size


@kernel
def _is_in_code(text: Bytes, start: uint64, stop: uint64) -> bool:
    """By what stands beside a run of ASCII letters, as in `a_b`, `<p>`, `a.b` and `f(x)`."""
    one = uint64(1)
    if start > 0:
        kind = _ASCII[text[start - one]]
        if kind == _SYMBOL:
            return True
        if kind == _JOINER and start > 1 and _ASCII[text[start - one - one]] <= _DIGIT:
            return True
    if stop == len(text):
        return False
    kind = _ASCII[text[stop]]
    if kind == _JOINER and stop + one < len(text):
        return bool(_ASCII[text[stop + one]] <= _DIGIT)
    return bool(kind == _SYMBOL)


@kernel
def _put(point: uint64, prose: Bytes, size: uint64) -> uint64:
    """Write a character of up to three bytes, and return the new size."""
    if point < 0x80:
        prose[size] = point
        return size + uint64(1)
    if point < 0x800:
        prose[size] = 0xC0 | point >> uint64(6)
    else:
        prose[size] = 0xE0 | point >> uint64(12)
        size += uint64(1)
        prose[size] = 0x80 | point >> uint64(6) & uint64(63)
    prose[size + uint64(1)] = 0x80 | point & uint64(63)
    return size + uint64(2)
