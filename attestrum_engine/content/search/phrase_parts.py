"""The term `shared_words(content, '…')`, which finds a passage that was edited, or quoted in part."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from attestrum_engine.content.analysis import Analysis
from attestrum_engine.content.parts import Pieces
from attestrum_engine.content.search.answers import ANSWER
from attestrum_engine.content.search.phrases import Phrase, cut_between_words
from attestrum_engine.content.texts import Texts
from attestrum_engine.content.words import Hashes, HashLists, placed_words, runs_of
from attestrum_engine.filters.terms import SHARED_RUN
from attestrum_engine.manifest.ids import Indices, Mask

_FILTER_BITS = 20


class PhraseParts:
    """A phrase's runs of words. One that is shorter than a run is a single run."""

    def __init__(self, phrase: str) -> None:
        words = Phrase(phrase).words
        self.length = min(SHARED_RUN, len(words))
        self._runs, self._in_order = np.unique(self._runs_in(words), return_inverse=True)
        self._bloom_filter = np.zeros(1 << _FILTER_BITS, bool)
        self._bloom_filter[_top_bits(self._runs)] = True

    def counts(self, texts: Texts) -> Indices:
        """For each text, how many of the phrase's words lie in a run that the text has too."""
        runs = runs_of(texts.words, self.length)
        places, own = self._matches(runs.hashes)
        counts = np.zeros(len(texts), np.int64)
        bounds = np.searchsorted(places, runs.offsets)
        for row in np.flatnonzero(np.diff(bounds)).tolist():
            is_held = np.zeros(len(self._runs), bool)
            is_held[own[bounds[row] : bounds[row + 1]]] = True
            counts[row] = self._covered(is_held)
        return counts

    def count_in_long(self, pieces: Pieces) -> int:
        is_held = np.zeros(len(self._runs), bool)
        for words in self._overlapping_words(pieces):
            is_held[self._matches(self._runs_in(words))[1]] = True
        return self._covered(is_held)

    def spans(self, text: str) -> list[tuple[int, int]]:
        """The spans that shared runs cover, in characters. They do not overlap."""
        texts = Texts.of([text])
        words, places = placed_words(texts.data, texts.offsets)
        firsts, _ = self._matches(self._runs_in(words.hashes))
        if not len(firsts):
            return []
        is_apart = np.diff(firsts) > self.length
        starts = places[firsts[np.append(True, is_apart)], 0]
        ends = places[firsts[np.append(is_apart, True)] + self.length - 1, 1]
        spans = texts.in_characters(np.stack([starts, ends], axis=1))
        return [(start, end) for start, end in spans.tolist()]

    def _runs_in(self, words: Hashes) -> Hashes:
        return runs_of(HashLists.single(words), self.length).hashes

    def _matches(self, runs: Hashes) -> tuple[Indices, Indices]:
        """The places of those that the phrase has, and which of its runs each is."""
        places = np.flatnonzero(self._bloom_filter.take(_top_bits(runs)))
        own = np.minimum(np.searchsorted(self._runs, runs[places]), len(self._runs) - 1)
        is_same = self._runs[own] == runs[places]
        return places[is_same], own[is_same]

    def _covered(self, is_held: Mask) -> int:
        """How many of the phrase's words lie in the runs that a text holds."""
        starts = np.flatnonzero(is_held[self._in_order])
        if not len(starts):
            return 0
        return self.length + int(np.minimum(np.diff(starts), self.length).sum())

    def _overlapping_words(self, pieces: Pieces) -> Iterator[Hashes]:
        words = np.empty(0, np.uint64)
        for text in cut_between_words(pieces):
            words = np.concatenate([words[-self.length :], Texts.of([text]).words.hashes])
            yield words


def _top_bits(hashes: Hashes) -> Indices:
    return (hashes >> np.uint64(64 - _FILTER_BITS)).view(np.int64)


class SharedWords(Analysis):
    name, version = "shared words", 1
    schema = pa.schema([(ANSWER, pa.int64())])
    is_kept = False

    def __init__(self, phrase: str) -> None:
        self._written, self._parts = phrase, PhraseParts(phrase)

    @property
    def parameters(self) -> Mapping[str, Any]:
        return {"phrase": self._written, "run_words": SHARED_RUN}

    def map(self, texts: Texts) -> pa.RecordBatch:
        return pa.record_batch([self._parts.counts(texts)], schema=self.schema)

    def map_long(self, pieces: Pieces) -> pa.RecordBatch:
        return pa.record_batch([[self._parts.count_in_long(pieces)]], schema=self.schema)
