"""Words, and runs of words, as 64-bit hashes that are the same on every machine.

A word is a run of letters, digits and marks, or one character of a script that writes no spaces.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from attestrum_engine.base.compiled import kernel
from attestrum_engine.content.characters import (
    ALONE,
    BASE,
    CODE_POINTS,
    LETTER,
    MARK,
    Characters,
    characters,
)

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int64]
Hashes = NDArray[np.uint64]

RUN_BASE = uint64(0xD6E8FEB86659FD93)
_DOT_ABOVE = 0x307


class HashLists(NamedTuple):
    """A list of hashes for each of some texts, one after another."""

    hashes: Hashes
    offsets: Offsets

    @classmethod
    def single(cls, hashes: Hashes) -> "HashLists":
        """The list of one text."""
        return cls(hashes, np.array([0, len(hashes)], np.int64))

    @property
    def lengths(self) -> Offsets:
        return np.diff(self.offsets)

    def of(self, text: int) -> Hashes:
        return self.hashes[self.offsets[text] : self.offsets[text + 1]]


def words_of(data: Bytes, offsets: Offsets) -> HashLists:
    """The words of the texts between the `offsets`, which must be valid UTF-8."""
    return _split(data, offsets, None)


def placed_words(data: Bytes, offsets: Offsets) -> tuple[HashLists, Offsets]:
    """As `words_of`, with a row for each word: where it starts and ends in `data`."""
    spans = np.empty((_most_words(offsets), 2), np.int64)
    words = _split(data, offsets, spans)
    return words, spans[: len(words.hashes)]


def runs_of(words: HashLists, length: int) -> HashLists:
    """Each run of `length` words, in order. A shorter text is one run, if it has any word."""
    runs, offsets = np.empty(len(words.hashes), uint64), np.zeros(len(words.offsets), np.int64)
    _roll(words.hashes, words.offsets, length, runs, offsets)
    return HashLists(runs[: offsets[-1]], offsets)


def _most_words(offsets: Offsets) -> int:
    return int(offsets[-1] - offsets[0]) // 2 + len(offsets) + 1


def _split(data: Bytes, offsets: Offsets, spans: Offsets | None) -> HashLists:
    hashes, starts = np.empty(_most_words(offsets), uint64), np.zeros(len(offsets), np.int64)
    _hash_words(data, offsets, _ascii_steps(), characters(), hashes, starts, spans)
    return HashLists(hashes[: starts[-1]], starts)


@cache
def _ascii_steps() -> tuple[Hashes, Hashes, Hashes]:
    """By byte: what the open word is multiplied by, what is added to it, and 1 if it ends here."""
    table, zero = characters(), uint64(0)
    is_letter = table.kinds[:128] == LETTER
    values = np.where(is_letter, table.values[:128], zero)
    return np.where(is_letter, BASE, zero), values, (~is_letter).astype(uint64)


@kernel
def mixed(value: uint64) -> uint64:
    """Spreads each bit over all the others. It is the last step of SplitMix64."""
    value = (value ^ (value >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> uint64(27))) * uint64(0x94D049BB133111EB)
    return value ^ (value >> uint64(31))


@kernel
def code_point(data: Bytes, at: uint64) -> tuple[uint64, uint64]:
    """The character that starts at a byte above 127, and where the next one starts."""
    first, second = uint64(data[at]), uint64(data[at + uint64(1)] & 63)
    if first < 0xE0:
        return (first & uint64(31)) << uint64(6) | second, at + uint64(2)
    rest = second << uint64(6) | uint64(data[at + uint64(2)] & 63)
    if first < 0xF0:
        return (first & uint64(15)) << uint64(12) | rest, at + uint64(3)
    point = (
        (first & uint64(7)) << uint64(18) | rest << uint64(6) | uint64(data[at + uint64(3)] & 63)
    )
    return (point if point < CODE_POINTS else uint64(0)), at + uint64(4)


@kernel
def _hash_words(
    data: Bytes,
    offsets: Offsets,
    ascii_steps: tuple[Hashes, Hashes, Hashes],
    table: Characters,
    hashes: Hashes,
    starts: Offsets,
    spans: Offsets | None,
) -> None:
    # Positions are unsigned, which spares a test for negative ones at each use.
    kinds, letters, values, powers = table
    ascii_powers, ascii_values, ascii_ends = ascii_steps
    zero, one, count = uint64(0), uint64(1), uint64(0)
    for text in range(len(offsets) - 1):
        at, end = uint64(offsets[text]), uint64(offsets[text + 1])
        word, alone_end = zero, end  # The open word is 0 if there is none.
        while at < end:
            if spans is not None:
                spans[count, 1] = at
                if word == zero:
                    spans[count, 0] = at
            byte = data[at]
            if byte < 128:  # With no branch, since the ends of words can't be predicted.
                hashes[count] = word
                count += uint64(word != zero) & ascii_ends[byte]
                word = word * ascii_powers[byte] + ascii_values[byte]
                at += one
                continue
            point, after = code_point(data, at)
            kind, power, value = kinds[point], powers[letters[point]], values[point]
            if kind == MARK and word == zero:
                if alone_end == at:
                    hashes[count - one] = hashes[count - one] * power + value
                    alone_end = after
                    if spans is not None:
                        spans[count - one, 1] = after
            elif kind == MARK:
                if point != _DOT_ABOVE or data[at - one] | 32 != 105:  # An i has its dot already.
                    word = word * power + value
            elif kind == LETTER:
                word = word * power + value
            else:
                hashes[count] = word
                count += uint64(word != zero)
                word = zero
                if kind == ALONE:
                    hashes[count], alone_end = value, after
                    if spans is not None:
                        spans[count, 0], spans[count, 1] = at, after
                    count += one
            at = after
        if spans is not None:
            spans[count, 1] = end
        hashes[count] = word
        count += uint64(word != zero)
        starts[text + 1] = count
    for number in range(count):
        hashes[number] = mixed(hashes[number])


@kernel
def _roll(words: Hashes, offsets: Offsets, length: int, runs: Hashes, starts: Offsets) -> None:
    oldest_power, count = uint64(1), uint64(0)
    for _ in range(length):
        oldest_power *= RUN_BASE
    for text in range(len(offsets) - 1):
        own, run = words[offsets[text] : offsets[text + 1]], uint64(0)
        for word in own[:length]:
            run = run * RUN_BASE + word
        if len(own):
            runs[count] = run
            count += uint64(1)
        later = own[length:]
        for at in range(len(later)):
            run = run * RUN_BASE + (later[at] - own[at] * oldest_power)
            runs[count] = run
            count += uint64(1)
        starts[text + 1] = count
