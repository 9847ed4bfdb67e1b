"""The texts of one part of a store, as a worker reads them."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from threading import Lock

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.base import limits
from attestrum_engine.base.text import marked_encoding
from attestrum_engine.content.coverage import READ, Unread
from attestrum_engine.content.texts import Reading, Texts, is_utf8, text_pieces, texts_of
from attestrum_engine.manifest.ids import Indices, Mask
from attestrum_engine.store.bulk import CheckedDocuments, Part

BATCH_BYTES = 1 << 21

Pieces = Callable[[], Iterator[Texts]]
"""Reads one long text from its start. Each piece has one row, and ends with a line where it can."""

_ONE_LARGE_TEXT = Lock()  # Its words take many times its size.


class TextPart:
    """A part of a store, read as text. Its arrays have a row for each of the part's documents."""

    def __init__(self, part: Part, readings: NDArray[np.uint8]) -> None:
        self.part, self.readings = part, readings
        self.numbers: Indices = part.copies["position"]
        self.states = np.full(len(readings), READ, np.uint8)
        """Reading marks those that turn out to have no text that can be read."""

    def texts(
        self, wanted: Mask | None = None
    ) -> Generator[tuple[Indices, Texts | Pieces], None, None]:
        """Rows and their texts. A text past `WHOLE_TEXT_BYTES` comes alone, and in pieces."""
        for rows, sound in self.part.sound_rows(wanted, joined_bytes=BATCH_BYTES):
            if isinstance(sound.content, pa.Array):
                yield from self._decoded(rows, sound.content)
            else:
                yield from self._large(rows, sound)

    def _decoded(self, rows: Indices, contents: pa.Array) -> Iterator[tuple[Indices, Texts]]:
        texts = texts_of(contents, self.readings[rows])
        if texts.null_count:
            has_text = texts.is_valid().to_numpy(zero_copy_only=False)
            is_text = self.readings[rows[~has_text]] & Reading.TEXT > 0
            self.states[rows[~has_text]] = np.where(is_text, Unread.OTHER_ENCODING, Unread.NO_TEXT)
            rows, texts = rows[has_text], texts.drop_null()
        if len(rows):
            yield rows, Texts(texts)

    def _large(
        self, rows: Indices, sound: CheckedDocuments
    ) -> Iterator[tuple[Indices, Texts | Pieces]]:
        reading = self.readings[rows[0]]
        if sound.sizes[0] <= limits.WHOLE_TEXT_BYTES:
            with _ONE_LARGE_TEXT:
                yield from self._decoded(rows, pa.array([b"".join(_pieces(sound))], pa.binary()))
        elif reading & Reading.JSON:  # Whether it parses can't be known piece by piece.
            self.states[rows] = Unread.TOO_LONG
        elif reading & Reading.TEXT and marked_encoding(next(_pieces(sound))):
            self.states[rows] = Unread.OTHER_ENCODING
        elif reading & Reading.TEXT or is_utf8(_pieces(sound)):
            yield rows, partial(_long_text, sound, reading)
        else:
            self.states[rows] = Unread.NO_TEXT


def _pieces(sound: CheckedDocuments) -> Iterator[bytes]:
    return (batch["content"][0].as_py() for batch in sound.batches())


def _long_text(sound: CheckedDocuments, reading: int) -> Iterator[Texts]:
    return (Texts.of([piece]) for piece in text_pieces(_pieces(sound), reading))
