"""A text for each of some documents, by its number. They come in any order, and stay out of memory."""

import numpy as np
import pyarrow as pa

from attestrum_engine.base.spool import Spool
from attestrum_engine.content.texts import Texts
from attestrum_engine.content.values import disk_array
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.store.tables import release


class SpooledTexts:
    def __init__(self, documents: int) -> None:
        self._bytes = Spool(np.uint8)
        self._bytes.append(np.zeros(1, np.uint8))  # So that a start of 0 stands for no text.
        self._spans = disk_array(documents, np.dtype((np.int64, 2)))

    def put(self, numbers: Indices, array: pa.StringArray) -> None:
        texts = Texts(array)
        offsets = texts.offsets - texts.offsets[0] + len(self._bytes)
        self._bytes.append(texts.data[texts.offsets[0] : texts.offsets[-1]])
        self._spans[numbers] = np.stack([offsets[:-1], offsets[1:]], axis=1)
        release(self._spans)

    def take(self, numbers: Indices) -> pa.LargeStringArray:
        """These documents' texts, with null where none was put."""
        spans, read = self._spans.take(numbers, 0).tolist(), self._bytes.read
        release(self._spans)
        texts = [read(start, stop).tobytes() if start else None for start, stop in spans]
        return pa.array(texts, pa.large_binary()).view(pa.large_string())
