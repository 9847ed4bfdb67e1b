"""The column `near_excluded`: whether a document is a near copy of one that is excluded."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from attestrum_engine.base.progress import Progress
from attestrum_engine.content.analysis import Analysis, Reduce
from attestrum_engine.content.coverage import READ, Unread
from attestrum_engine.content.documents import States, numbers_where
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.running import reduced
from attestrum_engine.content.similar.linking import LEAST_SIMILARITY
from attestrum_engine.content.similar.pairs import similar_pairs
from attestrum_engine.content.similar.signatures import MinHash
from attestrum_engine.content.texts import Texts
from attestrum_engine.manifest.ids import Indices

STEP = 1 << 18


class _Readable(Analysis):
    """Only learns which documents can be read."""

    name, version = "readable", 1
    schema = pa.schema([("near_excluded", pa.bool_())])

    def map(self, texts: Texts) -> pa.RecordBatch:
        return pa.record_batch([np.zeros(len(texts.array), bool)], self.schema)

    def map_long(self, pieces: object) -> pa.RecordBatch:
        return self.map(Texts.of([""]))


class NearExcluded(_Readable):
    """Compares only once the store is known to have what was excluded, which it seldom has.

    Its coverage counts the excluded documents too, since the answer depends on them.
    """

    name, version = "near excluded", 1

    @property
    def parameters(self) -> Mapping[str, Any]:
        minhash = MinHash(LEAST_SIMILARITY).parameters
        return {"least_similarity": float(LEAST_SIMILARITY), **minhash}

    def reduce(self, reader: Reader) -> Reduce:
        return _Comparing(reader)


class _Comparing(Reduce):
    def __init__(self, reader: Reader) -> None:
        super().__init__(_Readable.schema, len(reader.documents))
        self._reader = reader

    def add(self, numbers: Indices, rows: pa.RecordBatch) -> None:
        """No answer is known before the end."""

    def finish(self, states: States, progress: Progress) -> Mapping[str, Any]:
        reader, is_excluded = self._reader, states == Unread.EXCLUDED
        wanted = reader.documents.states(is_excluded, excluded_too=True)
        ((_, excluded),) = reduced(reader, [_Readable()], wanted, progress)
        is_near = np.zeros(len(states), bool)
        if (excluded == READ).any() and (states == READ).any():
            for pairs in similar_pairs(
                reader, states, reader, excluded, LEAST_SIMILARITY, progress
            ):
                is_near[pairs.left] = True
        sought = int(np.count_nonzero(is_excluded & (excluded != Unread.NO_TEXT)))
        compared = int(np.count_nonzero(excluded == READ))
        if compared or not sought:  # With nothing to compare them with, nothing is known.
            for numbers in numbers_where(states == READ, STEP):
                self.columns["near_excluded"].put(numbers, pa.array(is_near[numbers]))
        states[is_excluded] = excluded[is_excluded]
        return {"excluded": sought, "compared": compared}
