"""The analysis behind `search`: a snippet of each text that has a hit."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.content.analysis import Analysis, Reduce, Sifted
from attestrum_engine.content.parts import Pieces
from attestrum_engine.content.search.answers import Hit, Undecided
from attestrum_engine.content.search.patterns import Regex
from attestrum_engine.content.search.phrases import Phrase
from attestrum_engine.content.search.snippets import snippets
from attestrum_engine.content.search.spooled import SpooledTexts
from attestrum_engine.content.texts import Texts
from attestrum_engine.filters.terms import SNIPPET
from attestrum_engine.manifest.ids import Indices

SIFTED_BYTES = 1 << 18
"""A batch whose texts with hits are larger than this is mapped as it is."""


class Matcher(Protocol):
    @property
    def words(self) -> NDArray[np.uint64] | None: ...
    def rows_with(self, texts: Texts) -> Indices: ...
    def first_hits(self, texts: Texts) -> dict[int, Hit]: ...
    def first_in_long(self, pieces: Pieces) -> Hit | None: ...
    def spans(self, text: str) -> list[tuple[int, int]]: ...


def matcher_for(phrase: str, *, regex: bool, any_case: bool = False) -> Matcher:
    return Regex(phrase, any_case=any_case) if regex else Phrase(phrase)


class Search(Analysis):
    name, version = "search", 1
    schema = pa.schema([(SNIPPET, pa.string())])
    is_kept = False

    def __init__(self, matcher: Matcher, *, unmasked: bool) -> None:
        self._matcher, self._unmasked = matcher, unmasked
        self.required_words = matcher.words

    def sift(self, texts: Texts) -> Sifted | None:
        rows = self._matcher.rows_with(texts)
        if np.diff(texts.offsets)[rows].sum() > SIFTED_BYTES:
            return None  # They are worth a call of their own, which has the words already.
        return Sifted(rows, texts.array.take(rows))

    def blank(self) -> pa.RecordBatch:
        return pa.record_batch([[None]], schema=self.schema)

    def map(self, texts: Texts) -> pa.RecordBatch:
        hits = self._matcher.first_hits(texts)
        shown = dict(zip(hits, snippets(list(hits.values()), unmasked=self._unmasked), strict=True))
        column = pa.array(list(map(shown.get, range(len(texts)))), pa.string())
        return pa.record_batch([column], schema=self.schema)

    def map_long(self, pieces: Pieces) -> pa.RecordBatch | None:
        try:
            hit = self._matcher.first_in_long(pieces)
        except Undecided:
            return None
        shown = snippets([hit], unmasked=self._unmasked) if hit else [None]
        return pa.record_batch([shown], schema=self.schema)


class Snippets(Reduce):
    def __init__(self, documents: int, found: Callable[[Indices, pa.Array], None] | None) -> None:
        super().__init__(pa.schema([]), documents)
        self.has_hit, self.texts = np.zeros(documents, bool), SpooledTexts(documents)
        self._found = found

    def add(self, numbers: Indices, rows: pa.RecordBatch) -> None:
        shown = rows[SNIPPET]
        if shown.null_count == len(shown):
            return
        numbers = numbers[shown.is_valid().to_numpy(zero_copy_only=False)]
        self.has_hit[numbers] = True
        self.texts.put(numbers, shown.drop_null())
        if self._found:
            self._found(numbers, shown.drop_null())
