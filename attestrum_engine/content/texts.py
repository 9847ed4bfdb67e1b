"""From a document's bytes to its text, and the batches of texts that analyses take."""

import codecs
import string
from collections.abc import Iterable, Iterator
from enum import IntFlag
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.base.text import marked_encoding
from attestrum_engine.content.json_strings import string_values, unescaped
from attestrum_engine.content.words import HashLists, words_of

_CUT_WITHIN = 1 << 16


class Reading(IntFlag):
    """The ways in which a document's labels let it be read. The first that works gives its text."""

    JSON = 1
    TEXT = 2
    IF_UTF8 = 4
    LOSSLESS = 16
    """Beside the others: keep all of a JSON document, and spell out the bytes that are not UTF-8."""


class Texts:
    """Some documents' texts, as valid UTF-8. Analyses share what is worked out from them."""

    def __init__(self, array: pa.StringArray) -> None:
        self.array = array
        # Before Python 3.12, a `cached_property` lets only one thread at a time work one out.
        self._words: HashLists | None = None
        self._series: pl.Series | None = None

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        return cls(pa.array(list(texts), pa.string()))

    def __len__(self) -> int:
        return len(self.array)

    @cached_property
    def data(self) -> NDArray[np.uint8]:
        data = np.frombuffer(self.array.buffers()[2] or b"", np.uint8)
        data.flags.writeable = False  # Or a kernel would be compiled for both kinds of array.
        return data

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Where each text starts in `data`, and where the last one ends."""
        offsets = np.frombuffer(self.array.buffers()[1], np.int32)
        return offsets[self.array.offset :][: len(self) + 1].astype(np.int64)

    def bytes_of(self, row: int) -> memoryview:
        return self.data.data[self.offsets[row] : self.offsets[row + 1]]

    def in_characters(self, places: NDArray[np.int64]) -> NDArray[np.int64]:
        """Places in `data`, counted in characters and not in bytes."""
        starts_character = self.data[: self.offsets[-1]] & 0xC0 != 0x80
        return np.searchsorted(np.flatnonzero(starts_character), places)

    @property
    def words(self) -> HashLists:
        if self._words is None:
            self._words = words_of(self.data, self.offsets)
        return self._words

    @property
    def series(self) -> pl.Series:
        if self._series is None:
            self._series = pl.Series("content", self.array)
        return self._series


def text_of(content: bytes, reading: int) -> str | None:
    """A document's text, read in the first way that `reading` allows.

    None if it has no text, or one that is marked as UTF-16 or UTF-32.
    """
    if reading & Reading.JSON:
        values = unescaped(content) if reading & Reading.LOSSLESS else string_values(content)
        if values is not None:
            return values.decode(errors=_errors(reading))
    if reading & Reading.TEXT:
        return None if marked_encoding(content) else content.decode(errors=_errors(reading))
    try:
        return content.decode() if reading & Reading.IF_UTF8 else None
    except UnicodeDecodeError:
        return None


def _errors(reading: int) -> str:
    return "backslashreplace" if reading & Reading.LOSSLESS else "replace"


def texts_of(contents: pa.BinaryArray, readings: NDArray[np.uint8]) -> pa.StringArray:
    """As `text_of`, for many."""
    if not (readings & Reading.JSON).any() and _are_utf8(contents):
        return contents.view(pa.string())
    return pa.array(list(map(text_of, contents.to_pylist(), readings.tolist())), pa.string())


def _are_utf8(contents: pa.BinaryArray) -> bool:
    """By polars, whose check is vectorised and takes a third of the time of Arrow's."""
    try:
        pl.Series(contents).cast(pl.String)
    except pl.exceptions.PolarsError:
        return False
    return True


def is_utf8(pieces: Iterable[bytes]) -> bool:
    try:
        for _ in codecs.iterdecode(pieces, "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True


def text_pieces(pieces: Iterable[bytes], reading: int = Reading.TEXT) -> Iterator[str]:
    """A long text, cut after a line where one ends nearby, or else between two words."""
    held = ""
    for piece in codecs.iterdecode(pieces, "utf-8", _errors(reading)):
        held += piece
        cut = _cut_in(held)
        yield held[:cut]
        held = held[cut:]
    if held:
        yield held


def _cut_in(text: str) -> int:
    nearby = max(0, len(text) - _CUT_WITHIN)
    for marks in "\n", " ", string.whitespace + string.punctuation:
        if cut := max(text.rfind(mark, nearby) for mark in marks) + 1:
            return cut
    return len(text)
