"""The few lines that a rule needs to see, picked in one compiled pass.

A hint is a count of some bytes in a row. All the counts share one 64-bit number, with 8 bits each,
so a byte costs one mask and one addition. Counting starts at a digit or an `@`, and the text
between those is skipped 8 bytes at a time. Where a count picks too many lines, the hint's shape
sifts them.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy import uint64
from numpy.typing import NDArray

from attestrum_engine.base.compiled import kernel
from attestrum_engine.content.personal.context import Hint
from attestrum_engine.content.texts import Texts

Bytes = NDArray[np.uint8]
Places = NDArray[np.int64]
Table = NDArray[np.uint64]

_LINE_END, _AT, _ZERO, _NINE = b"\n@09"
_FULL = uint64(0x0080808080808080)
_COUNTING = uint64(1 << 56)
"""The last 8 bits say whether some hint could go on from the last digit."""


def suspect_lines(texts: Texts, hints: Sequence[Hint]) -> list[Places]:
    """For each hint, a row for each line that has it: where that starts and ends in `texts.data`."""
    picked = zip(_picked(texts, hints), hints, strict=True)
    return [_with_shape(texts.data, lines, hint.shape) for lines, hint in picked]


def with_suspect_lines(texts: Texts, hints: Sequence[Hint]) -> tuple[Places, pa.StringArray]:
    """The rows of the texts that have any hint's count, and those texts with no other lines."""
    lines = np.concatenate(_picked(texts, hints))
    lines = lines[np.unique(lines[:, 0], return_index=True)[1]]
    owners = np.searchsorted(texts.offsets, lines[:, 0], "right") - 1
    rows, firsts = np.unique(owners, return_index=True)
    text, starts = joined(texts.data, lines)
    offsets = np.append(starts[firsts], len(text)).astype(np.int32)
    return rows, pa.StringArray.from_buffers(len(rows), pa.py_buffer(offsets), pa.py_buffer(text))


def _picked(texts: Texts, hints: Sequence[Hint]) -> list[Places]:
    data = texts.data[: texts.offsets[-1]]
    starts = np.empty(len(data) // 8 + 1, uint64)
    starts[-1] = 0  # The text ends before this does.
    most = _mark_starts(data, starts.view(np.uint8)) + len(texts)
    lines, counts = np.empty((len(hints), most, 2), np.int32), np.zeros(len(hints), np.int64)
    _pick_lines(data, texts.offsets, starts, *_tables(tuple(hints)), lines, counts)
    return [own[:count].astype(np.int64) for own, count in zip(lines, counts, strict=True)]


def _with_shape(data: Bytes, lines: Places, shape: str) -> Places:
    """The lines that match `shape`, by RE2, which is far quicker than `re` and frees the GIL."""
    if not shape or not len(lines):
        return lines
    text, starts = joined(data, lines)
    offsets = np.append(starts, len(text))
    array = pa.LargeStringArray.from_buffers(len(lines), pa.py_buffer(offsets), pa.py_buffer(text))
    rows: Places = pc.indices_nonzero(pc.match_substring_regex(array, shape)).to_numpy()
    return lines[rows]


def joined(data: Bytes, lines: Places) -> tuple[Bytes, Places]:
    """The lines as one text, and where each starts in it."""
    starts = np.concatenate([[0], np.cumsum(lines[:, 1] - lines[:, 0] + 1)])
    text = np.full(starts[-1], _LINE_END, np.uint8)
    _copy_lines(data, lines, text, starts)
    return text, starts[:-1]


@cache
def _tables(hints: tuple[Hint, ...]) -> tuple[Table, Table, uint64]:
    """What each byte adds, what it keeps, and what takes a count that suffices to its top bit."""
    added, kept, bias = np.zeros(256, uint64), np.zeros(256, uint64), uint64(0)
    for lane, hint in enumerate(hints):
        added[list(hint.counted.encode())] |= uint64(1 << 8 * lane)
        kept[list((hint.counted + hint.between).encode())] |= uint64(0xFF << 8 * lane)
        bias |= uint64(0x80 - hint.least << 8 * lane)
    assert not bias & ~uint64(_COUNTING - 1), "seven hints at most"
    kept[list("".join(hint.counted + hint.between for hint in hints).encode())] |= _COUNTING
    kept[_ZERO : _NINE + 1] &= ~_COUNTING
    added[_ZERO : _NINE + 1] |= _COUNTING
    return added, kept, bias


@kernel
def _mark_starts(data: Bytes, marks: Bytes) -> int:
    """Returns the number of line ends."""
    line_ends = np.int32(0)
    for at in range(len(data)):
        byte = data[at]
        marks[at] = ((byte >= _ZERO) & (byte <= _NINE)) | (byte == _AT)
        line_ends = np.int32(line_ends + (byte == _LINE_END))
    return int(line_ends)


@kernel
def _pick_lines(
    data: Bytes,
    offsets: Places,
    starts: Table,
    added: Table,
    kept: Table,
    bias: uint64,
    lines: NDArray[np.int32],
    counts: Places,
) -> None:
    state, text = uint64(0), 0
    for word in range(len(starts)):
        if not starts[word] | (state & _COUNTING):
            state = uint64(0)
            continue
        for at in range(max(8 * word, offsets[0]), min(8 * word + 8, len(data))):
            byte = data[uint64(at)]
            state = (state & kept[byte]) + added[byte]
            full = (state + bias) & _FULL
            if not full:
                continue
            while at >= offsets[text + 1]:
                text += 1
            for lane in range(len(counts)):
                own, count = uint64(0xFF) << uint64(8 * lane), counts[lane]
                if full & own:
                    state &= ~own
                    if count == 0 or at >= lines[lane, count - 1, 1]:
                        line = _line_at(data, at, offsets[text], offsets[text + 1])
                        lines[lane, count, 0], lines[lane, count, 1] = line
                        counts[lane] += 1


@kernel
def _line_at(data: Bytes, at: int, first: int, stop: int) -> tuple[int, int]:
    start = end = at
    while start > first and data[uint64(start - 1)] != _LINE_END:
        start -= 1
    while end < stop and data[uint64(end)] != _LINE_END:
        end += 1
    return start, end


@kernel
def _copy_lines(data: Bytes, lines: Places, text: Bytes, starts: Places) -> None:
    for line in range(len(lines)):
        source, target = lines[line, 0], starts[line]
        for at in range(lines[line, 1] - source):
            text[uint64(target + at)] = data[uint64(source + at)]
