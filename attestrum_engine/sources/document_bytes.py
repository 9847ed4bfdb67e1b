"""The bytes of a batch of documents, held so that hashing and storing need little Python for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from attestrum_engine.manifest.arrays import offsets_of
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.store.packs import PIECE_BYTES

Content = bytes | SourceFile
"""A file stands for its bytes when it is too large to hold."""


@dataclass(frozen=True)
class DocumentBytes:
    small: pa.BinaryArray
    """A value for each document, which is empty where the document is large."""
    large: dict[int, Content]
    """By position, those that are larger than a piece of the store, and not worth a copy."""

    @classmethod
    def of(cls, contents: Sequence[Content]) -> "DocumentBytes":
        large = {
            position: content
            for position, content in enumerate(contents)
            if not isinstance(content, bytes) or len(content) > PIECE_BYTES
        }
        small = list(contents)
        for position in large:
            small[position] = b""
        return cls(pa.array(small, pa.binary()), large)

    @classmethod
    def of_column(cls, column: pa.Array) -> "DocumentBytes":
        """From text or bytes without nulls."""
        column = column.cast(pa.large_binary())
        column.validate(full=True)
        longest = pc.max(pc.binary_length(column)).as_py() or 0
        if longest > PIECE_BYTES or column.get_total_buffer_size() >= 1 << 31:
            return cls.of(column.to_pylist())
        return cls(column.cast(pa.binary()), {})

    def __len__(self) -> int:
        return len(self.small)

    def __iter__(self) -> Iterator[Content]:
        values = self.small.to_numpy(zero_copy_only=False).tolist()
        return map(self.large.get, range(len(values)), values)

    def sizes(self) -> NDArray[np.uint64]:
        sizes = np.diff(offsets_of(self.small)).astype(np.uint64)
        for position, content in self.large.items():
            sizes[position] = len(content) if isinstance(content, bytes) else content.size
        return sizes
