"""How many rows of a Parquet column can be decoded at once, from the headers of its pages.

A footer gives only a row group's totals, which hide both a run of long rows and a dictionary's
repeats.
"""

from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from attestrum_engine.manifest.page_headers import DICTIONARY, PageHeader, page_headers
from attestrum_engine.sources.file import Stream

_DICTIONARY_ENCODINGS, _SHARED_PREFIXES = (2, 8), 7
_VALUE_BYTES = 32  # What a value takes in Python, beside its own bytes.
_CODECS = {"SNAPPY": "snappy", "GZIP": "gzip", "BROTLI": "brotli", "ZSTD": "zstd", "LZ4": "lz4_raw"}


class _Page(NamedTuple):
    row_bytes: float
    """The most that its rows can come to on average, or each of them if the page is oversized."""
    rows: int
    """At least."""
    end: int
    """No row from this one on is in it."""


class ColumnPages:
    """One column of one row group. No batch that it allows decodes to more than thrice `budget`."""

    def __init__(
        self, stream: Stream, chunk: pq.ColumnChunkMetaData, column: pq.ColumnSchema, budget: int
    ) -> None:
        self._stream, self._chunk, self._budget = stream, chunk, budget
        self._is_flat = not column.max_repetition_level
        self._width = _VALUE_BYTES + (column.length or 0)
        self._pages: list[_Page] = []
        self.largest_page = 0
        if chunk.physical_type == "BYTE_ARRAY":
            self._add_texts()
        elif chunk.num_values * self._width > budget and not self._is_flat:
            self._add_pages(page_headers(stream, chunk), 0)
        elif self._is_flat:
            self._pages = [_Page(self._width, chunk.num_values, chunk.num_values)]
        self._pages.sort(reverse=True)

    def safe_rows(self, position: int, most: int) -> int:
        """As if the fullest pages that are still to come came next."""
        rows, room = 0, float(self._budget)
        for page in self._pages:
            if page.end <= position:
                continue
            if page.row_bytes * page.rows > room or rows >= most:
                return max(1, min(most, rows + int(room / page.row_bytes)))
            rows, room = rows + page.rows, room - page.row_bytes * page.rows
        return most

    def _add_texts(self) -> None:
        chunk, dictionary, longest = self._chunk, self._dictionary(), 0
        size = chunk.total_uncompressed_size + chunk.num_values * self._width
        may_be_large = size > self._budget or "DELTA_BYTE_ARRAY" in chunk.encodings
        if dictionary:
            longest, repeats = dictionary.size, max(0, chunk.num_values - dictionary.values)
            if not may_be_large and size + repeats * longest > self._budget:
                # A writer gives up its dictionary once that is full, so most values may be plain.
                references = sum(map(_references, page_headers(self._stream, chunk)))
                repeats = max(0, references - dictionary.values)
            is_in_doubt = may_be_large or size + repeats * longest > self._budget
            if is_in_doubt and dictionary.size // 4 <= self._budget:
                longest = self._longest_entry(dictionary)
            may_be_large = may_be_large or size + repeats * longest > self._budget
        if may_be_large:
            self._add_pages(page_headers(self._stream, chunk), longest)

    def _dictionary(self) -> PageHeader | None:
        if not any("DICTIONARY" in name for name in self._chunk.encodings):
            return None
        first = next(page_headers(self._stream, self._chunk), None)
        return first if first and first.kind == DICTIONARY else None

    def _add_pages(self, headers: Iterator[PageHeader], longest: int) -> None:
        end = 0
        for header in headers:
            self.largest_page = max(self.largest_page, header.size)
            if header.kind == DICTIONARY:
                longest = longest or header.size * (self._chunk.physical_type == "BYTE_ARRAY")
            if header.kind == DICTIONARY or not header.values:
                continue
            rows = header.values if self._is_flat else header.rows
            end += rows or header.values
            each = self._width
            if header.encoding in _DICTIONARY_ENCODINGS:
                each += longest
            elif header.encoding == _SHARED_PREFIXES:
                each += header.size
            size = header.size + header.values * each
            # A page may have all its bytes in a few rows, unless they are only a dictionary's.
            is_even = self._is_flat and header.size <= self._budget
            if not rows or (size > self._budget and not is_even):
                rows = 1
            self._pages.append(_Page(size / rows, rows, end))

    def _longest_entry(self, header: PageHeader) -> int:
        self._stream.seek(header.start)
        data = self._stream.read(header.end - header.start)
        if self._chunk.compression != "UNCOMPRESSED":
            try:
                codec = _CODECS[self._chunk.compression]
                data = pa.decompress(data, header.size, codec, asbytes=True)
            except (KeyError, OSError, pa.ArrowException):  # Such as Hadoop's framing of LZ4.
                return header.size
        longest = at = 0
        while at < len(data):
            length = int.from_bytes(data[at : at + 4], "little")
            if length > longest:
                longest = length
            at += 4 + length
        return longest


def _references(header: PageHeader) -> int:
    """How many of a page's values are entries of the dictionary."""
    is_encoded = header.kind != DICTIONARY and header.encoding in _DICTIONARY_ENCODINGS
    return header.values if is_encoded else 0
