"""A value for each document, by its number. They come in any order, and stay out of memory."""

import mmap
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, Self

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from attestrum_engine.base.errors import writing
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.schema import DIGEST
from attestrum_engine.store.tables import ID, release

IN_MEMORY_BYTES = 1 << 23
STEP = 1 << 18


def disk_array(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros, in a temporary file if they are many. Its pages count as memory until `release`."""
    size = length * np.dtype(dtype).itemsize
    if size <= IN_MEMORY_BYTES:
        return np.zeros(length, dtype)
    with writing(tempfile.gettempdir()), tempfile.TemporaryFile() as file:
        # Written out, since a full disk would kill a process that fills a sparse, mapped file.
        for start in range(0, size, 1 << 20):
            file.write(bytes(min(1 << 20, size - start)))
        file.flush()
        return np.frombuffer(mmap.mmap(file.fileno(), size), dtype)


class Values:
    """A column of numbers, booleans, ids, or texts of which few are distinct. All start as null."""

    def __init__(self, length: int, kind: pa.DataType) -> None:
        self.kind = kind
        self._codes: dict[str, int] = {}
        self._is_known = disk_array(length, bool)
        self._values = disk_array(length, _held_as(kind))

    def put(self, numbers: ids.Indices, values: pa.Array) -> None:
        if values.null_count:
            numbers = numbers[values.is_valid().to_numpy(zero_copy_only=False)]
            values = values.drop_null()
        self._is_known[numbers], self._values[numbers] = True, self._as_held(values)
        release(self._is_known, self._values)

    def take(self, numbers: ids.Indices) -> pa.Array:
        values, is_known = self._values.take(numbers, 0), self._is_known.take(numbers)
        release(self._is_known, self._values)
        if self.kind == pa.string():
            return pa.array(list(self._codes), self.kind).take(pa.array(values, mask=~is_known))
        if self.kind == DIGEST:
            return ids.to_arrow(values).take(pa.array(np.arange(len(values)), mask=~is_known))
        return pa.array(values, self.kind, mask=~is_known)

    def dump(self) -> Iterator[bytes]:
        yield pa.schema([("values", self.kind)]).serialize().to_pybytes()
        yield msgspec.msgpack.encode([len(self._values), list(self._codes)])
        yield from dump_array(self._is_known)
        yield from dump_array(self._values)

    @classmethod
    def load(cls, pieces: Iterator[bytes]) -> Self:
        kind = pa.ipc.read_schema(pa.py_buffer(next(pieces))).field(0).type
        length, texts = msgspec.msgpack.decode(next(pieces))
        values = cls(length, kind)
        values._codes = {text: code for code, text in enumerate(texts)}
        load_array(values._is_known, pieces)
        load_array(values._values, pieces)
        return values

    def _as_held(self, values: pa.Array) -> NDArray[Any]:
        if self.kind == DIGEST:
            return ids.from_arrow(values)
        if self.kind != pa.string():
            return np.asarray(values.to_numpy(zero_copy_only=False))
        encoded = values.dictionary_encode()
        texts = encoded.dictionary.to_pylist()
        codes = [self._codes.setdefault(text, len(self._codes)) for text in texts]
        return np.asarray(np.array(codes, np.int32)[encoded.indices.to_numpy()])


def dump_array(array: NDArray[Any]) -> Iterator[bytes]:
    for start in range(0, len(array), STEP):
        yield array[start : start + STEP].tobytes()
        release(array)


def load_array(array: NDArray[Any], pieces: Iterable[bytes]) -> None:
    starts = range(0, len(array), STEP)
    for start, piece in zip(starts, islice(pieces, len(starts)), strict=True):
        rows = np.frombuffer(piece, array.dtype).reshape(-1, *array.shape[1:])
        array[start : start + STEP] = rows
        release(array)


def _held_as(kind: pa.DataType) -> DTypeLike:
    if kind == DIGEST:
        return ID
    if kind == pa.string():
        return np.int32
    return np.asarray(pa.array([], kind).to_numpy(zero_copy_only=False)).dtype
