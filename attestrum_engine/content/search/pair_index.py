"""The index of phrases: for each batch of a pack, a Bloom filter of its words and pairs of words.

It rules batches out, and never in, so a hit is always read from the store.
"""

from contextlib import suppress
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from attestrum_engine.base.compiled import kernel
from attestrum_engine.base.index import Index
from attestrum_engine.base.index_entry import Missed
from attestrum_engine.content.coverage import Unread
from attestrum_engine.content.parts import TextPart
from attestrum_engine.content.texts import Texts
from attestrum_engine.content.words import Bytes, Hashes, Offsets, mixed
from attestrum_engine.manifest.ids import Indices, Mask
from attestrum_engine.store.bulk import SPAN_SHIFT
from attestrum_engine.store.packs import BATCH_SHIFT

TEXT_BYTES_FOR_A_BYTE = 32
"""A filter takes a 32nd of its text."""

_QUESTION = "word pairs", 2
_NO_TEXT = -1
_SAVING = Lock()  # Tiny documents make several parts of one span.


class _Entry(NamedTuple):
    keys: Hashes
    """The sorted keys of the documents that it knows."""
    filters: NDArray[np.int32]
    """Each document's filter by its number, or `_NO_TEXT`."""
    bounds: Offsets
    """Where each filter starts in `data`, and where the last one ends."""
    data: Bytes


_TYPES = np.uint64, np.int32, np.int64, np.uint8


class PairIndex:
    """The index of phrases for one part. Making it marks the documents known to have no text."""

    def __init__(self, part: TextPart, index: Index) -> None:
        self._part, self._index, self._keys = part, index, _keys(part)
        self._entry = self._loaded()
        places = np.searchsorted(self._entry.keys, self._keys)
        self._is_known: Mask = np.append(self._entry.keys, uint64(0))[places] == self._keys
        self._is_known &= places < len(self._entry.keys)
        self._filters = np.append(self._entry.filters, 0)[places]
        self._has_no_text: Mask = self._is_known & (self._filters == _NO_TEXT)
        part.states[self._has_no_text] = Unread.NO_TEXT
        self._added: list[tuple[Indices, Bytes]] = []

    def ruled_out(self, words: Hashes) -> Mask:
        """The documents that can't have this run of words."""
        bounds, data = self._entry.bounds, self._entry.data
        may_have = np.zeros(len(bounds), bool)  # The one to spare is that of `_NO_TEXT`.
        _test(words, bounds, data, may_have)
        return np.asarray(self._is_known & ~may_have[self._filters])

    def add(self, rows: Indices, texts: Texts) -> None:
        is_new = ~self._is_known[rows]
        if not is_new.any():
            return
        batches = self._part.part.copies["place"][rows] >> BATCH_SHIFT
        sizes = np.diff(texts.offsets)
        for batch in np.unique(batches[is_new]):
            own = np.flatnonzero(is_new & (batches == batch))
            bits = np.zeros(8 * (int(sizes[own].sum()) // TEXT_BYTES_FOR_A_BYTE + 8), bool)
            _fill(*texts.words, own, bits)
            self._added.append((rows[own], np.packbits(bits, bitorder="little")))

    def save(self) -> None:
        """Write the new filters to the index, beside those of other versions' documents."""
        no_text = np.flatnonzero((self._part.states == Unread.NO_TEXT) & ~self._is_known)
        if not (self._added or len(no_text)):
            return
        with _SAVING:
            old = self._loaded()
            keys = [old.keys, self._keys[no_text]]
            filters = [old.filters, np.full(len(no_text), _NO_TEXT)]
            bounds, data = old.bounds.tolist(), [old.data]
            for rows, own in self._added:
                keys.append(self._keys[rows])
                filters.append(np.full(len(rows), len(bounds) - 1))
                bounds.append(bounds[-1] + len(own))
                data.append(own)
            distinct, firsts = np.unique(np.concatenate(keys), return_index=True)
            arrays = distinct, np.concatenate(filters)[firsts], bounds, np.concatenate(data)
            pieces = (np.asarray(*pair).tobytes() for pair in zip(arrays, _TYPES, strict=True))
            self._index.write(_QUESTION, pieces)

    def _loaded(self) -> _Entry:
        pieces = [b"", b"", bytes(8), b""]
        with suppress(Missed):
            pieces = list(self._index.read(_QUESTION))
        return _Entry(*map(np.frombuffer, pieces, _TYPES))


def _keys(part: TextPart) -> Hashes:
    """A key for each document: its place in the span, its reading, and the start of its id.

    The last tells if a damaged index gave it another document's place.
    """
    copies = part.part.copies
    id_starts = np.ascontiguousarray(copies["id"][:, :4]).view("<u4").ravel()
    places = copies["place"] << uint64(64 - SPAN_SHIFT)
    return np.asarray(places | part.readings.astype(uint64) << uint64(32) | id_starts)


@kernel
def _bits(before: uint64, word: uint64, count: uint64) -> tuple[uint64, uint64]:
    """A word's bit and its pair's. In a filter this full, a second each would rule out no more."""
    half, pair = uint64(32), (before << uint64(13)) + word
    return (word >> half) * count >> half, (pair >> half) * count >> half


@kernel
def _salt(count: uint64) -> uint64:
    """For each size of filter, or a word that meets a common one would do so in every filter."""
    return mixed(count) | uint64(1)


@kernel
def _fill(words: Hashes, offsets: Offsets, texts: Indices, bits: Mask) -> None:
    """Each bit has a byte for now, so that setting it need not wait for a load."""
    count = uint64(len(bits))
    salt = _salt(count)
    for text in texts:
        before = uint64(0)  # So the first word's pair is that word.
        for word in words[offsets[text] : offsets[text + 1]]:
            word_bit, pair_bit = _bits(before, word * salt, count)
            bits[word_bit] = bits[pair_bit] = True
            before = word * salt


@kernel
def _test(words: Hashes, bounds: Offsets, every: Bytes, may_have: Mask) -> None:
    for number in range(len(bounds) - 1):
        own = every[bounds[number] : bounds[number + 1]]
        count, before = uint64(8 * len(own)), uint64(0)
        salt, may_have[number] = _salt(count), True
        for word in words:
            for bit in _bits(before, word * salt, count):
                byte, place = own[bit >> uint64(3)], bit & uint64(7)
                if not (byte >> place) & uint64(1):
                    may_have[number] = False
            if not may_have[number]:
                break
            before = word * salt
