"""One manifest, with all that its first pass works out. It is complete when it is made."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import msgspec
import numpy as np
import polars as pl
import pyarrow as pa

from attestrum_engine.base.names import DIFF_LENSES
from attestrum_engine.base.progress import Progress
from attestrum_engine.composing.composition import Composition, Scan, vocabularies_for
from attestrum_engine.composing.vocabulary import Vocabulary
from attestrum_engine.diffing.documents import DistinctDocuments, whole_documents
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.cube import CubeBuilder
from attestrum_engine.query.index import frame_bytes, frame_from
from attestrum_engine.query.sparse import SparseColumns


@dataclass(frozen=True, eq=False)
class Snapshot:
    manifest: Manifest
    composition: Composition
    cube: pl.DataFrame | None
    copied: SparseColumns
    """The documents that have more than one row."""

    @classmethod
    def of(cls, manifest: Manifest, progress: Progress) -> "Snapshot":
        builder = SnapshotBuilder(manifest, vocabularies_for(DIFF_LENSES))
        for documents in whole_documents(builder.scan):
            builder.add(documents)
            progress(builder.scan.status())
        return builder.snapshot()

    def columns(self, start: int, stop: int, names: Collection[str]) -> Iterator[pl.Series]:
        """`copies`, and `document`, which is the number of a document's first row."""
        if "copies" in names or "document" in names:
            entries = self.copied.between(start, stop)
        if "copies" in names:
            yield pl.Series("copies", entries.spread("copies", np.ones(stop - start, np.int64)))
        if "document" in names:
            yield pl.Series("document", entries.spread("first_row", np.arange(start, stop)))

    def dump(self) -> Iterator[bytes]:
        yield msgspec.msgpack.encode(self.composition)
        yield b"" if self.cube is None else frame_bytes(self.cube)
        yield from self.copied.dump()

    @classmethod
    def load(cls, manifest: Manifest, pieces: Iterator[bytes]) -> Self:
        composition = msgspec.msgpack.decode(next(pieces), type=Composition)
        cube = next(pieces)
        return cls(
            manifest,
            replace(composition, name=manifest.path.name),
            frame_from(cube) if cube else None,
            SparseColumns.load(pieces),
        )


class SnapshotBuilder:
    """Is given each of the documents of its `scan`, in order."""

    def __init__(
        self,
        manifest: Manifest,
        vocabularies: Mapping[str, Vocabulary],
        also_read: Sequence[str] = (),
    ) -> None:
        self._vocabularies, self._cube, self._copied = vocabularies, CubeBuilder(), SparseColumns()
        self.scan = Scan(manifest, vocabularies, self._cube.add, also_read)
        self._rows = 0

    def add(self, documents: DistinctDocuments) -> Indices:
        """Returns the number of each document's first row."""
        copies = documents.copies
        first_rows: Indices = np.cumsum(copies) - copies + self._rows
        self._rows += int(copies.sum())
        copied = np.flatnonzero(copies > 1)
        self._copied.add(first_rows[copied], copies[copied])
        return first_rows

    def snapshot(self) -> Snapshot:
        self._copied.close()
        for pool in pa.default_memory_pool(), pa.system_memory_pool():
            pool.release_unused()  # polars has its own allocator, which could not reuse this.
        cube = self._cube.frame(self._vocabularies)
        return Snapshot(self.scan.manifest, self.scan.composition(), cube, self._copied)
