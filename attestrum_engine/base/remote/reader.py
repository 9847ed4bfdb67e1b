"""A remote file as a stream."""

import io
from collections.abc import Callable
from typing import Any

from attestrum_engine.base import waiting
from attestrum_engine.base.remote.entry import Entry, Source
from attestrum_engine.base.remote.retries import retried

READ_BYTES = 1 << 23


class Reader(io.RawIOBase):
    """Picks up where a dropped connection stopped, and ends only where the file does."""

    def __init__(self, entry: Entry, open_at: Callable[[int], Source]) -> None:
        self._entry, self._open_at, self._position = entry, open_at, 0
        self._check = waiting.CHECK.get()  # pyarrow reads on threads of its own.
        self._source: Source | None = None
        self._has_ranges = False
        retried(entry.url, lambda: self._read(0))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._has_ranges

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = 0) -> int:
        if whence == io.SEEK_CUR:
            offset += self._position
        elif whence == io.SEEK_END:
            offset += self._entry.size or 0
        self._position = offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), READ_BYTES)
        if self._entry.size is not None:
            wanted = min(wanted, self._entry.size - self._position)
        if wanted <= 0:
            return 0
        with waiting.checking(self._check):
            data = retried(self._entry.url, lambda: self._read(wanted))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _read(self, wanted: int) -> bytes:
        source, self._source = self._source or self._open_at(self._position), None
        try:
            data = source.read(self._position, wanted) if wanted else b""
            if len(data) > wanted or (wanted and not data and self._entry.size is not None):
                raise EOFError
            end = self._position + len(data)
            if end == self._entry.size and not source.ends_at(end):
                raise self._entry.changed()
        except BaseException:
            source.close()  # The next attempt starts afresh.
            raise
        self._source = source
        self._has_ranges |= source.has_ranges
        return data

    def close(self) -> None:
        if self._source:
            self._source.close()
        super().close()
