"""Documents' texts in the order of a list, which is not the order of the store."""

from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from attestrum_engine.base import limits
from attestrum_engine.base.progress import Progress
from attestrum_engine.content.coverage import READ, Coverage, Unread
from attestrum_engine.content.parts import TextPart
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.search.spooled import SpooledTexts
from attestrum_engine.content.texts import Texts
from attestrum_engine.manifest.ids import Indices, Mask
from attestrum_engine.store import packs
from attestrum_engine.store.tables import release

ROUND_BYTES = 1 << 30
"""One pass over the store puts about this much text into a temporary file."""
PIECE_BYTES, STEP = 1 << 23, 1 << 14


class Fetcher:
    def __init__(self, reader: Reader, progress: Progress) -> None:
        self._reader, self._progress = reader, progress
        self._states = np.full(len(reader.documents), Unread.NOT_ASKED, np.uint8)

    @property
    def coverage(self) -> Coverage:
        """The coverage of the documents that were asked for so far."""
        return self._reader.documents.coverage(self._states)

    def texts(self, numbers: Callable[[int, int], Indices], count: int) -> Iterator[pa.Array]:
        """The texts of a list of `count` documents, in batches, with null for an unread one.

        `numbers` gives the documents of a range of the list.
        """
        start = 0
        while start < count:
            wanted, stop = self._next_round(numbers, start, count)
            small = self._fetched(wanted)
            for at in range(start, stop, STEP):
                yield from self._pieces(numbers(at, min(stop, at + STEP)), small)
            start = stop
            del small

    def _next_round(
        self, numbers: Callable[[int, int], Indices], start: int, count: int
    ) -> tuple[Mask, int]:
        """The next `ROUND_BYTES` of small documents, and where in the list they stop."""
        wanted, stop, size = np.zeros(len(self._states), bool), start, 0
        while stop < count and size < ROUND_BYTES:
            some = numbers(stop, stop + STEP)
            sizes = self._sizes(some)
            is_small = sizes <= packs.PIECE_BYTES
            totals = np.cumsum(np.where(is_small, sizes, 0))
            taken = min(len(some), int(np.searchsorted(totals, ROUND_BYTES - size)) + 1)
            wanted[some[:taken][is_small[:taken]]] = True
            stop, size = stop + taken, size + int(totals[taken - 1])
        return wanted, stop

    def _pieces(self, numbers: Indices, small: SpooledTexts) -> Iterator[pa.Array]:
        """These documents' texts. A large one is stored alone, so it is read only when its turn comes."""
        sizes = self._sizes(numbers)
        cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // PIECE_BYTES)) + 1
        for some, is_large in zip(
            np.split(numbers, cuts), np.split(sizes > packs.PIECE_BYTES, cuts), strict=True
        ):
            texts = small.take(some)
            if is_large.any():
                wanted = np.zeros(len(self._states), bool)
                wanted[some[is_large]] = True
                texts = pc.coalesce(texts, self._fetched(wanted).take(some))
            yield texts

    def _sizes(self, numbers: Indices) -> NDArray[np.int64]:
        sizes = self._reader.documents.sizes.take(numbers)
        release(self._reader.documents.sizes)
        return np.minimum(sizes, limits.WHOLE_TEXT_BYTES).astype(np.int64)

    def _fetched(self, wanted: Mask) -> SpooledTexts:
        states, spooled = self._reader.documents.states(wanted), SpooledTexts(len(wanted))
        if (states == READ).any():
            with closing(self._reader.map(_whole_texts, states, self._progress)) as parts:
                for part in parts:
                    for numbers, texts in part:
                        spooled.put(numbers, texts)
        self._states[wanted] = states[wanted]
        return spooled


def _whole_texts(part: TextPart) -> list[tuple[Indices, pa.StringArray]]:
    found = []
    with closing(part.texts()) as batches:
        for rows, texts in batches:
            if isinstance(texts, Texts):
                found.append((part.numbers[rows], texts.array))
            else:
                part.states[rows] = Unread.TOO_LONG
    return found
