"""Finding text in URLs, which the index keeps uncompressed and in lower case for that.

Looking for plain text is many times quicker in one long string than a regular expression is on many
short ones. So the URLs of many rows are searched at once, and only the few that remain are tested.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Lock
from typing import NamedTuple, Self

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from attestrum_engine.base.index import NO_INDEX, Index
from attestrum_engine.base.index_entry import Draft, Missed
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.threads import usable_cores
from attestrum_engine.filters.condition import Condition
from attestrum_engine.manifest.arrays import release_unused_memory
from attestrum_engine.manifest.ids import Indices, Mask, ranges
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.schema import in_our_types
from attestrum_engine.query.rows.ranges import column_bytes, group_runs

ROWS_AT_ONCE = 16
RUN_ROWS, RUNS_AT_ONCE = 1 << 19, 4


class Urls(NamedTuple):
    """Those of a batch of rows. A missing one is empty."""

    offsets: NDArray[np.int32]
    text: bytes

    @classmethod
    def of(cls, urls: pa.Array) -> Self:
        _, offsets, text = pc.ascii_lower(urls.fill_null("")).buffers()
        return cls(np.frombuffer(offsets, np.int32, len(urls) + 1), text or b"")

    def dump(self) -> list[bytes]:
        return [self.offsets.tobytes(), self.text]

    @classmethod
    def load_each(cls, pieces: Iterator[bytes]) -> Iterator[Self]:
        for offsets in pieces:
            yield cls(np.frombuffer(offsets, np.int32), next(pieces))

    def matching(self, search: Condition) -> Indices:
        count = len(self.offsets) - 1
        joined = pl.Series(
            self._cut_at(np.append(self.offsets[:-1:ROWS_AT_ONCE], self.offsets[-1]))
        )
        has_part = joined.str.contains("|".join(map(pl.escape_regex, search.url_parts)))
        starts = np.flatnonzero(has_part.to_numpy()) * ROWS_AT_ONCE
        rows = ranges(starts, np.minimum(ROWS_AT_ONCE, count - starts))
        if not len(rows):
            return rows
        urls = self._cut_at(self.offsets)
        candidates = pl.DataFrame({"source_url": urls if len(rows) == count else urls.take(rows)})
        matches: Mask = candidates.select(search.expression).to_series().to_numpy()
        return rows[matches]

    def _cut_at(self, offsets: NDArray[np.int32]) -> pa.Array:
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.text)]
        return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


class Found(NamedTuple):
    bits: NDArray[np.uint8]
    """One for each row."""

    @classmethod
    def nothing(cls, rows: int) -> Self:
        return cls(np.zeros(rows // 8 + 1, np.uint8))

    def add(self, rows: Indices) -> None:
        """They are in order."""
        if len(rows):
            first_byte = rows[0] // 8
            is_found = np.zeros(rows[-1] + 1 - first_byte * 8, bool)
            is_found[rows - first_byte * 8] = True
            self.bits[first_byte : rows[-1] // 8 + 1] |= np.packbits(is_found)

    def between(self, start: int, stop: int) -> Indices:
        bits = np.unpackbits(self.bits[start // 8 : stop // 8 + 1])[start % 8 :][: stop - start]
        return np.flatnonzero(bits.view(bool)) + start

    def dump(self) -> list[bytes]:
        return [self.bits.tobytes()]

    @classmethod
    def load(cls, pieces: Iterator[bytes]) -> Self:
        return cls(np.frombuffer(b"".join(pieces), np.uint8))


def search_urls(manifest: Manifest, search: Condition, index: Index, progress: Progress) -> Found:
    found, adding = Found.nothing(manifest.rows), Lock()
    # Each search would push all else out of the index, and its own beginning too.
    if column_bytes(manifest.metadata, "source_url") >= index.most_bytes // 2:
        index = NO_INDEX

    def search_batches(start: int, batches: Iterable[Urls]) -> None:
        for urls in batches:
            progress(Status("Searching", start, manifest.rows))
            rows = start + urls.matching(search)
            with adding:  # Two batches may share a byte.
                found.add(rows)
            start += len(urls.offsets) - 1

    def search_run(run: tuple[int, list[int]]) -> None:
        start, groups = run
        with suppress(Missed):  # If it fails half way, the file gives the same rows again.
            search_batches(start, Urls.load_each(index.read(("URLs", groups))))
            return
        with index.writing(("URLs", groups)) as draft:
            search_batches(start, _read(manifest, groups, draft))

    with ThreadPoolExecutor(min(usable_cores(), RUNS_AT_ONCE)) as threads:
        list(threads.map(search_run, group_runs(manifest.metadata, RUN_ROWS)))
    release_unused_memory()
    return found


def _read(manifest: Manifest, groups: list[int], draft: Draft) -> Iterator[Urls]:
    with manifest.decoding():
        for batch in manifest.unchecked_batches(["source_url"], groups=groups):
            batch.validate(full=True)  # polars takes texts for valid UTF-8.
            urls = Urls.of(in_our_types(batch).column(0))
            for piece in urls.dump():
                draft.add(piece)
            yield urls
