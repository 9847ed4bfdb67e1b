"""Labels as small whole numbers, which mean the same in every batch and in both versions."""

from threading import Lock

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.base.names import BOOLEAN_LABELS, CODE_NAMES
from attestrum_engine.manifest.arrays import raw_values, valid_rows

Codes = NDArray[np.int32]
Label = str | bool | None


class Vocabulary:
    """One column's labels. A label's code is its place in `labels`, and 0 is null."""

    def __init__(self, column: str) -> None:
        fixed = (False, True) if column in BOOLEAN_LABELS else CODE_NAMES.get(column, ())
        self.labels: list[Label] = [None, *fixed]
        self._codes = {label: code for code, label in enumerate(self.labels)}
        self._lock = Lock()

    def learn(self, labels: list[str]) -> Codes:
        with self._lock:
            new = [label for label in dict.fromkeys(labels) if label not in self._codes]
            self._codes.update({label: code for code, label in enumerate(new, len(self.labels))})
            self.labels += new
            return np.fromiter(map(self._codes.__getitem__, labels), np.int32, len(labels))


class Encoder:
    """Turns one column's batches into codes."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._dictionary = pa.nulls(0, pa.string())
        self._codes = np.empty(0, np.int32)

    def encode(self, column: pa.Array) -> Codes:
        codes: Codes
        if column.null_count == len(column):
            return np.zeros(len(column), np.int32)
        if pa.types.is_dictionary(column.type):
            self._follow(column.dictionary)
            codes = self._codes.take(raw_values(column.indices, np.int32), mode="clip")
        elif pa.types.is_boolean(column.type):
            codes = np.add(column.to_numpy(zero_copy_only=False), 1, dtype=np.int32)
        else:
            codes = np.add(raw_values(column, np.int8), 1, dtype=np.int32)
        if column.null_count:
            codes *= valid_rows(column)
        return codes

    def _follow(self, dictionary: pa.Array) -> None:
        # Within a row group the dictionary only grows, so only its end is new.
        known = len(self._dictionary)
        if not dictionary[:known].equals(self._dictionary):
            known = 0
        learnt = self._vocabulary.learn(dictionary[known:].to_pylist())
        self._dictionary, self._codes = dictionary, np.concatenate([self._codes[:known], learnt])
