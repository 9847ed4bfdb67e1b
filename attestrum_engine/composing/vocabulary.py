"""Labels as small whole numbers, which mean the same in every batch and in both versions."""

from contextlib import closing
from threading import Lock

import numpy as np
import pyarrow as pa
from blake3 import blake3
from numpy.typing import NDArray

from attestrum_engine.base import limits
from attestrum_engine.base.names import BOOLEAN_LABELS, CODE_NAMES
from attestrum_engine.manifest.arrays import raw_values, valid_rows
from attestrum_engine.manifest.reader import Manifest

Codes = NDArray[np.int32]
Label = str | bool | None

LONG_CHARACTERS = 500
_HEAD_CHARACTERS = 100
_ABRIDGED = " (abridged)]"


class Vocabulary:
    """One column's labels. A label's code is its place in `labels`, and 0 is null.

    If the long ones are too many to hold, all of them are abridged, so their order is of no account.
    """

    def __init__(self, column: str) -> None:
        fixed = (False, True) if column in BOOLEAN_LABELS else CODE_NAMES.get(column, ())
        self.labels: list[Label] = [None, *fixed]
        self._codes = {label: code for code, label in enumerate(self.labels)}
        self._lock = Lock()
        self._long_characters = 0

    @property
    def is_abridged(self) -> bool:
        return self._long_characters > limits.LONG_LABEL_CHARACTERS

    def learn(self, labels: list[str]) -> Codes:
        with self._lock:
            if self.is_abridged:
                labels = list(map(abridged, labels))
            new = [label for label in dict.fromkeys(labels) if label not in self._codes]
            self._codes.update({label: code for code, label in enumerate(new, len(self.labels))})
            self.labels += new
            codes = np.fromiter(map(self._codes.__getitem__, labels), np.int32, len(labels))
            if not self.is_abridged:
                self._long_characters += sum(n for n in map(len, new) if n > LONG_CHARACTERS)
                if self.is_abridged:
                    self._abridge()
            return codes

    def _abridge(self) -> None:
        self.labels[:] = [abridged(one) if isinstance(one, str) else one for one in self.labels]
        self._codes = {label: code for code, label in enumerate(self.labels)}


def abridged(label: str) -> str:
    """Its first words and its digest. No two labels give the same."""
    if len(label) <= LONG_CHARACTERS and not label.endswith(_ABRIDGED):
        return label
    # Whole words only, since half a URL would hide its password from what masks those.
    head = label[:_HEAD_CHARACTERS].rpartition(" ")[0]
    data = label.encode()
    return f"{head} [{len(data)} bytes, BLAKE3 {blake3(data).hexdigest()}{_ABRIDGED}".lstrip()


def may_be_abridged(label: str) -> bool:
    return label.endswith(_ABRIDGED)


def has_too_many_long_labels(manifest: Manifest, column: str) -> bool:
    """Quick to say of an ordinary manifest, and of one that has very many."""
    if not manifest.has_long_labels:
        return False
    vocabulary = Vocabulary(column)
    encoder = Encoder(vocabulary)
    with closing(manifest.batches([column], dictionaries=[column])) as batches:
        for batch, _ in batches:
            encoder.encode(batch[column])
            if vocabulary.is_abridged:
                return True
    return False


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
            codes *= valid_rows(column)  # A null's code is 0.
        return codes

    def _follow(self, dictionary: pa.Array) -> None:
        # From batch to batch a dictionary mostly just grows, and then only its end is new.
        known = len(self._dictionary)
        if not dictionary[:known].equals(self._dictionary):
            known = 0
        learnt = self._vocabulary.learn(dictionary[known:].to_pylist())
        self._dictionary, self._codes = dictionary, np.concatenate([self._codes[:known], learnt])
