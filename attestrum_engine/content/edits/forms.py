"""Two hashes of a text, which tell an edit of its formatting or punctuation from any other.

They are of all that a document holds. Two that differ only in a JSON number, or in a byte that is
not UTF-8, have the same text, but more than their formatting has changed.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain

import numpy as np
from numpy import uint64

from attestrum_engine.base.compiled import kernel
from attestrum_engine.base.progress import Progress
from attestrum_engine.content.characters import BASE, SPACE, Characters, characters
from attestrum_engine.content.coverage import Unread
from attestrum_engine.content.documents import States
from attestrum_engine.content.parts import Pieces, TextPart
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.similar.runs import EndlessWord, long_words
from attestrum_engine.content.texts import Reading, Texts
from attestrum_engine.content.words import RUN_BASE, Bytes, Hashes, Offsets, code_point, mixed
from attestrum_engine.manifest.ids import Indices

FORM = np.dtype([("characters", "<u8"), ("words", "<u8")])
"""A hash of a text's folded characters less white space, and one of its words, or 0 for none."""
Forms = np.typing.NDArray[np.void]

_BYTE_ORDER_MARK, _DOT_ABOVE, _SMALL_I = 0xFEFF, 0x307, ord("i")


def forms_in(reader: Reader, states: States, progress: Progress) -> Iterator[tuple[Indices, Forms]]:
    """The numbers and forms of the documents that `states` has as `READ`, in any order."""
    return reader.map(_of_part, states, progress)


def character_forms(pieces: Iterable[Texts], count: int) -> list[int]:
    """The hash of the characters of `count` texts, each of which goes on from piece to piece."""
    hashes = np.zeros(count, uint64)
    for piece in chain([Texts.of([""] * count)], pieces):
        _take_characters(piece.data, piece.offsets, characters(), hashes)
    return list(hashes.tolist())


def _of_part(part: TextPart) -> tuple[Indices, Forms]:
    part.readings = part.readings | np.uint8(Reading.LOSSLESS)
    forms = np.zeros(len(part.numbers), FORM)
    with closing(part.texts()) as batches:
        for rows, texts in batches:
            try:
                hashes = _of_texts(texts) if isinstance(texts, Texts) else _of_long_text(texts)
                forms["characters"][rows], forms["words"][rows] = hashes
            except EndlessWord:
                part.states[rows] = Unread.TOO_LONG
    return part.numbers, forms


def _of_texts(texts: Texts) -> Hashes:
    hashes = np.zeros((2, len(texts)), uint64)
    _take_characters(texts.data, texts.offsets, characters(), hashes[0])
    _take_words(*texts.words, hashes[1])
    return hashes


def _of_long_text(pieces: Pieces) -> Hashes:
    hashes = np.zeros((2, 1), uint64)
    for piece in pieces():
        _take_characters(piece.data, piece.offsets, characters(), hashes[0])
    for words in long_words(pieces):
        _take_words(words, np.array([0, len(words)]), hashes[1])
    return hashes


@kernel
def _take_characters(data: Bytes, offsets: Offsets, table: Characters, hashes: Hashes) -> None:
    kinds, letters, values, powers = table
    for text in range(len(offsets) - 1):
        at, end = uint64(offsets[text]), uint64(offsets[text + 1])
        so_far, last = hashes[text], uint64(0)
        if so_far == 0:
            so_far = uint64(1)  # Or leading NULs would leave no trace.
        while at < end:
            point = uint64(data[at])
            if point < 128:
                at += uint64(1)
                last = values[point]
                so_far = so_far if kinds[point] == SPACE else so_far * BASE + last
                continue
            start = at
            point, at = code_point(data, at)
            if point == 0:  # Beyond the table, as the tags of a flag are.
                for byte in data[start:at]:
                    so_far = mixed(so_far + uint64(byte))
            elif point == _DOT_ABOVE and last == _SMALL_I:
                pass  # An i has its dot already.
            elif kinds[point] != SPACE and point != _BYTE_ORDER_MARK:
                so_far = so_far * powers[letters[point]] + values[point]
            last = values[point]
        hashes[text] = so_far


@kernel
def _take_words(words: Hashes, offsets: Offsets, hashes: Hashes) -> None:
    for text in range(len(offsets) - 1):
        so_far = hashes[text]
        for word in words[offsets[text] : offsets[text + 1]]:
            so_far = so_far * RUN_BASE + word
        hashes[text] = so_far
