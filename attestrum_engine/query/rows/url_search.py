"""Finding text in URLs, which the index keeps uncompressed and in lower case for that.

Looking for plain text is many times quicker in one long string than a regular expression is on many
short ones. So the URLs of many rows are searched at once, and only the few that remain are tested.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Lock
from typing import NamedTuple, Self

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.base.index import NO_INDEX, Index
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.recent import with_newest
from attestrum_engine.base.threads import usable_cores
from attestrum_engine.filters.condition import Condition
from attestrum_engine.manifest.ids import Indices, Mask, ranges
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.rows.ranges import column_bytes, row_ranges

ROWS_AT_ONCE = 16
RANGES_AT_ONCE = 4
KEPT_SEARCHES = 4


class Urls(NamedTuple):
    """Those of a range of rows. A missing one is empty."""

    offsets: NDArray[np.int64]
    text: bytes

    @classmethod
    def of(cls, urls: pl.Series) -> Self:
        array = urls.fill_null("").rechunk().to_arrow()
        _, offsets, text = array.buffers()
        return cls(np.frombuffer(offsets, np.int64, len(array) + 1), bytes(text or b"").lower())

    def dump(self) -> Iterator[bytes]:
        yield np.diff(self.offsets).astype(np.uint32).tobytes()
        yield self.text

    @classmethod
    def load(cls, pieces: Iterator[bytes]) -> Self:
        lengths, text = pieces
        offsets = np.zeros(len(lengths) // 4 + 1, np.int64)
        np.cumsum(np.frombuffer(lengths, np.uint32), out=offsets[1:])
        return cls(offsets, text)

    def matching(self, search: Condition) -> Mask:
        count = len(self.offsets) - 1
        joined = pl.Series(
            self._cut_at(np.append(self.offsets[:-1:ROWS_AT_ONCE], self.offsets[-1]))
        )
        has_part = joined.str.contains("|".join(map(pl.escape_regex, search.url_parts)))
        starts = np.flatnonzero(has_part.to_numpy()) * ROWS_AT_ONCE
        rows = ranges(starts, np.minimum(ROWS_AT_ONCE, count - starts))
        urls = self._cut_at(self.offsets)
        candidates = pl.DataFrame({"source_url": urls if len(rows) == count else urls.take(rows)})
        matches = np.zeros(count, bool)
        matches[rows] = candidates.select(search.expression).to_series().to_numpy()
        return matches

    def _cut_at(self, offsets: NDArray[np.int64]) -> pa.Array:
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.text)]
        return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


class Found(NamedTuple):
    bits: NDArray[np.uint8]
    """One for each row."""

    def between(self, start: int, stop: int) -> Indices:
        bits = np.unpackbits(self.bits[start // 8 : stop // 8 + 1])[start % 8 :][: stop - start]
        return np.flatnonzero(bits) + start

    def dump(self) -> list[bytes]:
        return [self.bits.tobytes()]

    @classmethod
    def load(cls, pieces: Iterator[bytes]) -> Self:
        return cls(np.frombuffer(b"".join(pieces), np.uint8))


class UrlSearcher:
    """Searches once for each text, so that later questions read only the rows that it found."""

    def __init__(
        self,
        manifest: Manifest,
        index: Index,
        read: Callable[[int, int], pl.Series],
        most_rows: int,
    ) -> None:
        self._manifest, self._index, self._read = manifest, index, read
        self._ranges = row_ranges(manifest.metadata, most_rows)
        # Or each search would push all else out of the index, and its own beginning too.
        has_room = column_bytes(manifest.metadata, "source_url") < index.most_bytes // 2
        self._url_index = index if has_room else NO_INDEX
        self._recent: dict[Condition, Found] = {}
        self._lock = Lock()

    def found(self, search: Condition, progress: Progress) -> Found:
        with self._lock:  # Questions come several at once, and one search serves them all.
            if search not in self._recent:
                work_out = partial(self._search, search, progress)
                found = self._index.kept(("found", search.sql), work_out, Found.dump, Found.load)
                self._recent = with_newest(self._recent, search, found, KEPT_SEARCHES)
            return self._recent[search]

    def _search(self, search: Condition, progress: Progress) -> Found:
        bits, writing = np.zeros(self._manifest.rows // 8 + 1, np.uint8), Lock()

        def search_range(span: tuple[int, int]) -> None:
            start, stop = span
            progress(Status("Searching", start, self._manifest.rows))
            urls = self._url_index.kept(
                ("URLs", span), lambda: Urls.of(self._read(start, stop)), Urls.dump, Urls.load
            )
            some = np.packbits(np.append(np.zeros(start % 8, bool), urls.matching(search)))
            with writing:  # Two ranges may share a byte.
                bits[start // 8 :][: len(some)] |= some

        with ThreadPoolExecutor(min(usable_cores(), RANGES_AT_ONCE)) as threads:
            list(threads.map(search_range, self._ranges))
        return Found(bits)
