"""The term `has_phrase(content, '…')`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from attestrum_engine.content.analysis import Analysis
from attestrum_engine.content.parts import Pieces
from attestrum_engine.content.search.answers import BOOLEAN_ANSWER
from attestrum_engine.content.search.phrases import Phrase
from attestrum_engine.content.texts import Texts


class HasPhrase(Analysis):
    name, version = "phrase", 1
    schema = BOOLEAN_ANSWER
    is_kept = False  # The index of word pairs serves every phrase.

    def __init__(self, phrase: str) -> None:
        self._written, self._phrase = phrase, Phrase(phrase)
        self.required_words = self._phrase.words

    @property
    def parameters(self) -> Mapping[str, Any]:
        return {"phrase": self._written}

    def map(self, texts: Texts) -> pa.RecordBatch:
        answers = np.zeros(len(texts), bool)
        answers[self._phrase.rows_with(texts)] = True
        return pa.record_batch([answers], schema=BOOLEAN_ANSWER)

    def map_long(self, pieces: Pieces) -> pa.RecordBatch:
        return pa.record_batch(
            [[self._phrase.first_in_long(pieces) is not None]], schema=BOOLEAN_ANSWER
        )
