"""Pairs that have been checked. The index keeps them, so that a next version need not read them.

A verdict depends on nothing but two texts, so it is kept under their ids. It is used only for a
pair that is proposed anyway, so the index can't change an answer.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import msgspec
import numpy as np
from numpy import uint64

from attestrum_engine.base.index_entry import Missed
from attestrum_engine.base.sorting import sorted_distinct
from attestrum_engine.base.spool import Spool
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.similar import buckets
from attestrum_engine.content.similar.buckets import Pairs, packed, unpacked
from attestrum_engine.content.words import Hashes
from attestrum_engine.manifest import ids
from attestrum_engine.store.tables import find, release

STEP = 1 << 16
_LINKED, _APART, _PROPOSED = map(uint64, range(3))


class Proposed(NamedTuple):
    linked: Pairs
    unchecked: Pairs


class _Piece(msgspec.Struct, array_like=True):
    ids: bytes
    readings: bytes
    pairs: bytes
    """With their verdicts. They count documents by their places in this piece."""


class Verdicts:
    """The checked pairs. One entry serves all versions in a store, with what the latest needed."""

    def __init__(self, reader: Reader, method: str) -> None:
        self._documents, self._index = reader.documents, reader.index
        folders = [str(store.folder.absolute()) for store in reader.stores]
        self._question = "checked pairs", method, folders
        self._earlier, self._needed = Spool(uint64), Spool(uint64)
        with suppress(Missed):
            for piece in self._index.read(self._question):
                self._earlier.append(self._loaded(msgspec.msgpack.decode(piece, type=_Piece)))

    def sift(self, proposed: Iterable[Pairs]) -> Iterator[Proposed]:
        """Each pair once and in order, but for those that are known to be apart."""
        tagged = (_tagged(pairs, _PROPOSED) for pairs in proposed)
        last = ~uint64(0)
        for batch in sorted_distinct(
            chain(tagged, self._earlier.batches(STEP)), buckets.SORTED_AT_ONCE
        ):
            before, last = np.append(last, batch[:-1]), batch[-1]
            is_proposed = batch & uint64(3) == _PROPOSED
            is_known = before >> uint64(2) == batch >> uint64(2)
            known = before[is_proposed & is_known]
            self._needed.append(known)
            yield Proposed(
                _pairs(known[known & uint64(3) == _LINKED]), _pairs(batch[is_proposed & ~is_known])
            )

    def add(self, pairs: Pairs, are_linked: ids.Mask) -> None:
        self._needed.append(_tagged(pairs, np.where(are_linked, _LINKED, _APART)))

    def keep(self) -> None:
        pieces = map(self._dumped, self._needed.batches(STEP))
        self._index.write(self._question, map(msgspec.msgpack.encode, pieces))

    def _dumped(self, tagged: Hashes) -> _Piece:
        left, right = _pairs(tagged)
        numbers, places = np.unique(np.concatenate([left, right]), return_inverse=True)
        their_ids = self._documents.ids[numbers].tobytes()
        release(self._documents.ids)
        pairs = _tagged((places[: len(left)], places[len(left) :]), tagged & uint64(3))
        return _Piece(their_ids, self._documents.readings[numbers].tobytes(), pairs.tobytes())

    def _loaded(self, piece: _Piece) -> Hashes:
        """A piece's pairs, by this version's numbers.

        Documents are numbered in order of id, so the lesser of a pair is so in every version.
        """
        tagged = np.frombuffer(piece.pairs, uint64)
        numbers, is_here = find(self._documents.ids, ids.from_bytes(piece.ids))
        release(self._documents.ids)
        if not is_here.any():
            return tagged[:0]
        is_here &= self._documents.readings[numbers] == np.frombuffer(piece.readings, np.uint8)
        left, right = _pairs(tagged)
        renumbered = _tagged((numbers[left], numbers[right]), tagged & uint64(3))
        return renumbered[is_here[left] & is_here[right]]


def _tagged(pairs: Pairs, tags: uint64 | Hashes) -> Hashes:
    """Each pair as one integer that ends in its tag, so a verdict sorts before its proposal."""
    return packed(pairs) << uint64(2) | tags


def _pairs(tagged: Hashes) -> Pairs:
    return unpacked(tagged >> uint64(2))
