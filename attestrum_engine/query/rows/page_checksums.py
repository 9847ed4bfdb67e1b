"""Checks a manifest's pages against their checksums, which polars reads past."""

from collections.abc import Collection
from functools import cached_property
from typing import IO

import numpy as np
import pyarrow.parquet as pq
from isal.isal_zlib import crc32

from attestrum_engine.manifest.ids import Indices
from attestrum_engine.manifest.page_headers import page_headers
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.rows.ranges import group_starts

_READ_BYTES = 1 << 20


class _WrongChecksum(Exception):
    pass


class PageChecksums:
    """Each column of each row group is checked once, when it is first asked for."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._checked: set[tuple[int, int]] = set()

    def require_sound(
        self, columns: Collection[str], start: int, stop: int, rows: Indices | None
    ) -> None:
        """For a range of rows, or for only some `rows` of it."""
        if rows is None:
            first, last = np.searchsorted(self._group_ends, [start, stop - 1], "right")
            groups = np.arange(first, last + 1)
        else:
            groups = np.unique(np.searchsorted(self._group_ends, rows, "right"))
        leaves = [leaf for leaf, name in enumerate(self._leaf_columns) if name in columns]
        chunks = {(group, leaf) for group in groups.tolist() for leaf in leaves} - self._checked
        if start == stop or not chunks:
            return
        manifest = self._manifest
        with manifest.decoding(EOFError, _WrongChecksum), manifest.path.open("rb") as file:
            for group, leaf in sorted(chunks):
                _check(file, manifest.metadata.row_group(group).column(leaf))
        self._checked.update(chunks)

    @cached_property
    def _group_ends(self) -> Indices:
        return group_starts(self._manifest.metadata)[1:]

    @cached_property
    def _leaf_columns(self) -> list[str]:
        """For each of Parquet's own columns, the manifest's column that it is a part of."""
        return [leaf.path.partition(".")[0] for leaf in self._manifest.metadata.schema]


def _check(file: IO[bytes], chunk: pq.ColumnChunkMetaData) -> None:
    for page in page_headers(file, chunk):
        if page.crc is None:  # A writer keeps one for every page, or for none.
            return
        crc = 0
        for at in range(page.start, page.end, _READ_BYTES):
            crc = crc32(file.read(min(_READ_BYTES, page.end - at)), crc)
        if crc != page.crc & 0xFFFFFFFF:
            raise _WrongChecksum(f"a page of {chunk.path_in_schema} does not match its checksum")
