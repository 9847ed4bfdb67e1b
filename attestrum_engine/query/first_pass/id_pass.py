"""A pass over ids alone. It gives copies, and what was added or removed, in half a first pass's time."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from attestrum_engine.base.index import Index
from attestrum_engine.base.names import CODE_NAMES
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.threads import ahead
from attestrum_engine.composing.composition import Rows
from attestrum_engine.diffing.documents import DistinctDocuments, whole_documents
from attestrum_engine.diffing.join import windows
from attestrum_engine.manifest.arrays import release_unused_memory
from attestrum_engine.manifest.ids import Mask, from_arrow
from attestrum_engine.manifest.merkle.tree import MerkleTree
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.first_pass.comparison import Changes
from attestrum_engine.query.first_pass.copies import Copies
from attestrum_engine.query.first_pass.known import FirstPass

_CHECKED = ["size_bytes", *CODE_NAMES]
"""The reader checks sizes and codes, so those are read too."""

Steps = Generator[DistinctDocuments, None, None]


@dataclass(frozen=True)
class IdPass:
    """Of one version or two. No document is relabelled or moved in its `changes`."""

    copies: list[Copies]
    changes: list[Changes]

    @classmethod
    def kept(cls, manifests: Sequence[Manifest], index: Index, progress: Progress) -> Self:
        """Refuses a manifest that contradicts its `merkle.root`, as an audit does."""
        question = "ids", [manifest.sealed_root for manifest in manifests]
        work_out, load = partial(cls._of, manifests, progress), partial(cls._load, len(manifests))
        return index.kept(question, work_out, cls._dump, load)

    def side(self, number: int) -> FirstPass:
        changes = self.changes[number] if len(self.changes) > 1 else None
        return FirstPass(self.copies[number], changes=changes)

    @classmethod
    def _of(cls, manifests: Sequence[Manifest], progress: Progress) -> Self:
        result = cls([Copies() for _ in manifests], [Changes.none() for _ in manifests])
        done, total = 0, sum(manifest.rows for manifest in manifests)
        steps = result._read(*manifests) if len(manifests) == 1 else result._compare(*manifests)
        with closing(steps):
            for documents in steps:
                done += int(documents.copies.sum())
                progress(Status("Reading", done, total))
        for copies, changes in zip(result.copies, result.changes, strict=True):
            copies.close()
            changes.close()
        release_unused_memory()
        return result

    def _read(self, manifest: Manifest) -> Steps:
        with closing(ahead(manifest.batches(_CHECKED), 1)) as batches:
            for documents in whole_documents(_rows(manifest, batches)):
                self.copies[0].add(documents)
                yield documents

    def _compare(self, *manifests: Manifest) -> Steps:
        old, new = (
            ahead(whole_documents(_rows(one, one.batches(_CHECKED))), 1) for one in manifests
        )
        with closing(old), closing(new):
            for window in windows(old, new):
                for number, side in enumerate((window.old, window.new)):
                    self.changes[number].add(side, self.copies[number].add(side.documents), {})
                    yield side.documents

    def _dump(self) -> Iterator[bytes]:
        for copies, changes in zip(self.copies, self.changes, strict=True):
            yield from copies.dump()
            yield from changes.dump()

    @classmethod
    def _load(cls, count: int, pieces: Iterator[bytes]) -> Self:
        sides = [(Copies.load(pieces), Changes.load(pieces)) for _ in range(count)]
        return cls([copies for copies, _ in sides], [changes for _, changes in sides])


def _rows(manifest: Manifest, batches: Iterable[tuple[pa.RecordBatch, Mask]]) -> Iterator[Rows]:
    tree = None if manifest.sealed_root is None else MerkleTree(manifest.rows)
    for batch, firsts in batches:
        ids = from_arrow(batch["document_id"])
        if tree:
            tree.add(ids)
        yield Rows(batch, ids, firsts, batch["size_bytes"].to_numpy().view(np.int64), {})
    if tree:
        manifest.require_root(tree.root())
