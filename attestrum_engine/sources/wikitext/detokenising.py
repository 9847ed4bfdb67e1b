"""Undoes WikiText's tokenising: "a , b @-@ c" becomes "a, b-c". The loops work on valid UTF-8."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.base.compiled import kernel
from attestrum_engine.manifest.arrays import offsets_of

Bytes = NDArray[np.uint8]
Numbers = NDArray[np.int64]

# Unicode's White_Space. Python's own idea of it adds U+001C to U+001F.
SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def _codes(tokens: str | Sequence[str]) -> tuple[int, ...]:
    """Kernels know a short token by its bytes as one number, after a leading 1."""
    return tuple(int.from_bytes(b"\x01" + token.encode()) for token in tokens)


def _first_bytes(tokens: str | Sequence[str]) -> NDArray[np.bool_]:
    return np.isin(np.arange(256), [token.encode()[0] for token in tokens])


_LEFT, _RIGHT = [*",.;:!?%)]}’", "n't", "n’t"], [*"([{‘$£€¥", "``"]
_LONGEST_MARK = len("n’t".encode())
_MAY_START_MARK = _first_bytes([*_LEFT, *_RIGHT, "'", '"'])
_MAY_START_OTHER_SPACE = _first_bytes(SPACES.replace(" ", ""))
_HUGS_LEFT, _HUGS_RIGHT, _SPACES = _codes(_LEFT), _codes(_RIGHT), _codes(SPACES)
_APOSTROPHES, _DOUBLED_QUOTES = _codes("'’"), _codes(["``", "''"])
_QUOTE, _COLON = _codes('":')
_SPACE_BYTE, _QUOTE_BYTE, _ZERO_BYTE, _NINE_BYTE = b' "09'
_JOINERS = tuple(
    (np.frombuffer(old.encode(), np.uint8), np.frombuffer(new.encode(), np.uint8))
    for old, new in ((" @-@ ", "-"), (" @,@ ", ","), (" @.@ ", "."), (" -- ", "—"), (" / ", "/"))
)


def detokenised(lines: Sequence[bytes]) -> tuple[pa.BinaryArray, Numbers]:
    """The lines, and how many words each has."""
    source = pa.array(lines, pa.binary())
    offsets = offsets_of(source)
    # No step makes a line longer, so all work on one copy, and move `starts` and `ends`.
    text = np.frombuffer(source.buffers()[2], np.uint8).copy()
    starts, ends = offsets[:-1].copy(), offsets[1:].copy()
    _strip(text, starts, ends)
    for old, new in _JOINERS:
        _replace(text, starts, ends, old, new)
    _make_spaces_plain(text, starts, ends)
    words = np.empty(len(lines), np.int64)
    _join_tokens(text, starts, ends, offsets, words)
    buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.binary(), len(lines), buffers), words


@kernel
def _strip(text: Bytes, starts: Numbers, ends: Numbers) -> None:
    for line in range(len(starts)):
        while starts[line] < ends[line] and _space_size(text, starts[line], ends[line]):
            starts[line] += _space_size(text, starts[line], ends[line])
        for at in range(ends[line] - 1, starts[line], -1):
            is_inside_character = text[at] & 0xC0 == 0x80
            if not is_inside_character:
                if not _space_size(text, at, ends[line]):
                    break
                ends[line] = at


@kernel
def _replace(text: Bytes, starts: Numbers, ends: Numbers, old: Bytes, new: Bytes) -> None:
    """As `bytes.replace` on each line, where `new` is no longer than `old`."""
    for number in range(len(starts)):
        line = text[starts[number] : ends[number]]
        if not _may_hold(line, old):
            continue
        read = written = 0
        while read < len(line):
            if _is_at(line, read, old):
                read += len(old)
                for byte in new:
                    line[written] = byte
                    written += 1
            else:
                line[written] = line[read]
                read, written = read + 1, written + 1
        ends[number] = starts[number] + written


@kernel
def _may_hold(line: Bytes, joiner: Bytes) -> bool:
    """Looks for two of its bytes, with no branch, so that the loop runs on vectors."""
    second, third, is_found = joiner[1], joiner[2], False
    for at in range(len(line) - 1):
        is_found |= (line[at] == second) & (line[at + 1] == third)
    return is_found


@kernel
def _is_at(line: Bytes, at: int, joiner: Bytes) -> bool:
    # Its second byte comes first, since the first is a space and too common to guess at.
    if at + len(joiner) > len(line) or line[at + 1] != joiner[1]:
        return False
    for index in range(len(joiner)):  # noqa: SIM110  Numba has no generators here.
        if line[at + index] != joiner[index]:
            return False
    return True


@kernel
def _make_spaces_plain(text: Bytes, starts: Numbers, ends: Numbers) -> None:
    for number in range(len(starts)):
        line = text[starts[number] : ends[number]]
        for at in range(len(line)):
            if _MAY_START_OTHER_SPACE[line[at]]:
                for inside in range(at, at + _space_size(line, at, len(line))):
                    line[inside] = _SPACE_BYTE


@kernel
def _join_tokens(
    text: Bytes, starts: Numbers, ends: Numbers, offsets: Numbers, words: Numbers
) -> None:
    """Writes the lines one after another, with a space between tokens unless one hugs the other."""
    written = 0
    for line in range(len(starts)):
        at, end = starts[line], ends[line]
        words[line] = 1
        is_glued, is_in_quotes, last_byte = True, False, _SPACE_BYTE
        while at < end:
            if text[at] == _SPACE_BYTE:
                at += 1
                continue
            hugs_left = hugs_right = False
            if _MAY_START_MARK[text[at]]:
                token = _token_at(text, at, end)
                hugs_left = token in _HUGS_LEFT or _is_clitic(token)
                hugs_right = token in _HUGS_RIGHT
                if token == _QUOTE:
                    hugs_left, hugs_right = is_in_quotes, not is_in_quotes
                    is_in_quotes = not is_in_quotes
                elif token in _DOUBLED_QUOTES:
                    at += 1
                    text[at] = _QUOTE_BYTE
                elif token == _COLON:  # As in 12 : 30.
                    hugs_right = _is_digit(last_byte) and _digit_follows(text, at + 1, end)

            if not (is_glued or hugs_left):
                text[written] = _SPACE_BYTE
                written += 1
                words[line] += 1
            while at < end and text[at] != _SPACE_BYTE:
                last_byte = text[written] = text[at]
                at, written = at + 1, written + 1
            is_glued = hugs_right
        offsets[line + 1] = written


@kernel
def _token_at(text: Bytes, start: int, end: int) -> int:
    """Its code. That of a long token is of its start, which is longer than any mark."""
    code = 1
    for at in range(start, min(end, start + _LONGEST_MARK + 1)):
        if text[at] == _SPACE_BYTE:
            break
        code = code << 8 | text[at]
    return code


@kernel
def _is_clitic(token: int) -> bool:
    """An apostrophe and more, such as 's."""
    while token:
        token >>= 8  # Drops its last byte.
        if token in _APOSTROPHES:
            return True
    return False


@kernel
def _digit_follows(text: Bytes, at: int, end: int) -> bool:
    while at < end and text[at] == _SPACE_BYTE:
        at += 1
    return at < end and _is_digit(text[at])


@kernel
def _space_size(text: Bytes, at: int, end: int) -> int:
    """In bytes, or 0 if no space starts at `at`."""
    if text[at] == _SPACE_BYTE:
        return 1
    if not _MAY_START_OTHER_SPACE[text[at]]:
        return 0
    size = 1 if text[at] < 0x80 else 2 if text[at] < 0xE0 else 3
    return size if at + size <= end and _token_at(text, at, at + size) in _SPACES else 0


@kernel
def _is_digit(byte: int) -> bool:
    return _ZERO_BYTE <= byte <= _NINE_BYTE
