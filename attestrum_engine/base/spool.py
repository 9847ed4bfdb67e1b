"""An array that moves to a temporary file as it grows, so that memory stays flat."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from threading import Lock
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from attestrum_engine.base.errors import writing

_PIECE = 1 << 20


class Spool:
    def __init__(self, dtype: DTypeLike, in_memory_bytes: int = 1 << 24) -> None:
        self._dtype = np.dtype(dtype)
        self._file = tempfile.SpooledTemporaryFile(in_memory_bytes)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = Lock()
        self._length, self._in_memory_bytes = 0, in_memory_bytes

    def __len__(self) -> int:
        return self._length

    def append(self, values: NDArray[Any]) -> None:
        self.write(self._length, values)

    def write(self, start: int, values: NDArray[Any]) -> None:
        with self._lock, writing(tempfile.gettempdir()):
            self._file.seek(start * self._dtype.itemsize)
            self._file.write(np.ascontiguousarray(values, self._dtype).view(np.uint8).data)
            self._length = max(self._length, start + len(values))

    def dump(self) -> Iterator[bytes]:
        return (values.tobytes() for values in self.batches(_PIECE))

    @classmethod
    def load(cls, dtype: DTypeLike, pieces: Iterable[bytes]) -> Self:
        spool = cls(dtype)
        for piece in pieces:
            spool.append(np.frombuffer(piece, dtype))
        return spool

    def batches(self, length: int) -> Iterator[NDArray[Any]]:
        return (self.read(start, start + length) for start in range(0, len(self), length))

    def gather(self, starts: NDArray[np.int64], stops: NDArray[np.int64]) -> NDArray[Any]:
        """Many spans, one after another."""
        values, size = np.empty(int((stops - starts).sum()), self._dtype), self._dtype.itemsize
        room, done = values.view(np.uint8).data, 0
        spans = zip((starts * size).tolist(), (stops * size).tolist(), strict=True)
        with self._lock:
            if self._length * size > self._in_memory_bytes and hasattr(os, "preadv"):
                # Past the file's buffer, which would be filled anew for each short span.
                with writing(tempfile.gettempdir()):
                    self._file.flush()
                    descriptor = self._file.fileno()
                for start, stop in spans:
                    done += os.preadv(descriptor, [room[done : done + stop - start]], start)
            else:
                for start, stop in spans:
                    self._file.seek(start)
                    done += self._file.readinto(room[done : done + stop - start])
        return values

    def read(self, start: int, stop: int) -> NDArray[Any]:
        with self._lock:
            self._file.seek(start * self._dtype.itemsize)
            return np.frombuffer(
                self._file.read(max(0, stop - start) * self._dtype.itemsize), self._dtype
            )
