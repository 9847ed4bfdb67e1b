"""One manifest, with all that its first pass works out. It is complete when it is made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import msgspec
import polars as pl

from attestrum_engine.base.index import frame_bytes, frame_from
from attestrum_engine.base.names import DIFF_LENSES
from attestrum_engine.base.progress import Progress
from attestrum_engine.composing.composition import Composition, NewScan, Scan, vocabularies_for
from attestrum_engine.composing.vocabulary import Vocabulary
from attestrum_engine.diffing.documents import whole_documents
from attestrum_engine.manifest.arrays import release_unused_memory
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.first_pass.copies import Copies
from attestrum_engine.query.first_pass.cube import CubeBuilder


@dataclass(frozen=True, eq=False)
class Snapshot:
    manifest: Manifest
    composition: Composition
    cube: pl.DataFrame | None
    copies: Copies

    @classmethod
    def of(cls, manifest: Manifest, progress: Progress, new_scan: NewScan = Scan) -> "Snapshot":
        if kept := manifest.passes.get(cls):
            return kept
        builder = SnapshotBuilder(manifest, vocabularies_for(DIFF_LENSES), new_scan)
        for documents in whole_documents(builder.scan):
            builder.copies.add(documents)
            progress(builder.scan.status())
        return builder.snapshot(builder.scan.composition())

    def dump(self) -> Iterator[bytes]:
        yield msgspec.msgpack.encode(self.composition)
        yield b"" if self.cube is None else frame_bytes(self.cube)
        yield from self.copies.dump()

    @classmethod
    def load(cls, manifest: Manifest, pieces: Iterator[bytes]) -> Self:
        composition = msgspec.msgpack.decode(next(pieces), type=Composition)
        cube = next(pieces)
        return cls(
            manifest,
            replace(composition, name=manifest.path.name),
            frame_from(cube) if cube else None,
            Copies.load(pieces),
        )


class SnapshotBuilder:
    """Its `copies` are to be given each of the documents of its `scan`, in order."""

    def __init__(
        self,
        manifest: Manifest,
        vocabularies: Mapping[str, Vocabulary],
        new_scan: NewScan,
        also_read: Sequence[str] = (),
    ) -> None:
        self._vocabularies, self._cube, self.copies = vocabularies, CubeBuilder(), Copies()
        self.scan = new_scan(manifest, vocabularies, self._cube.add, also_read)

    def snapshot(self, composition: Composition) -> Snapshot:
        self.copies.close()
        release_unused_memory()
        cube = self._cube.frame(self._vocabularies)
        return Snapshot(self.scan.manifest, composition, cube, self.copies)
