"""What a corpus is made of: one pass that gives the root and the distribution of labels."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from attestrum_engine.base.files import PathLike
from attestrum_engine.base.names import CODE_NAMES, COMPOSE_LENSES
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.composing.tally import Amounts, Cells, Distribution, Tally
from attestrum_engine.composing.vocabulary import Codes, Encoder, Vocabulary
from attestrum_engine.manifest import reader
from attestrum_engine.manifest.ids import Ids, Mask, from_arrow
from attestrum_engine.manifest.merkle.tree import MerkleTree
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest


@dataclass(frozen=True)
class Composition:
    name: str
    """The manifest's file name."""
    root: str
    distinct: int
    included: Distribution
    """The rows that are trained on."""
    everything: Distribution

    @property
    def rows(self) -> int:
        return self.everything.total.documents

    @property
    def excluded(self) -> int:
        return self.rows - self.included.total.documents


@dataclass(frozen=True)
class Rows:
    """One batch, with its labels as codes."""

    batch: pa.RecordBatch
    ids: Ids
    firsts: Mask
    sizes: Amounts
    codes: Mapping[str, Codes]


def vocabularies_for(labels: Sequence[str]) -> dict[str, Vocabulary]:
    return {name: Vocabulary(name) for name in (*labels, "included")}


class Scan:
    """A pass over a manifest. Iterate it to the end, then take its `composition`."""

    def __init__(
        self,
        manifest: Manifest,
        vocabularies: Mapping[str, Vocabulary],
        on_cells: Callable[[Cells], None] | None = None,
        also_read: Sequence[str] = (),
    ) -> None:
        self._columns = ["size_bytes", *vocabularies, *also_read]
        # URLs weigh as much as all the other columns together.
        self._batch_rows = max(1, reader.BATCH_ROWS // 2) if "source_url" in also_read else None
        self.manifest = manifest
        self.vocabularies = vocabularies
        self.rows_read = 0
        self._encoders = {name: Encoder(vocabulary) for name, vocabulary in vocabularies.items()}
        self._on_cells = on_cells
        self._tally = Tally(vocabularies)
        self._tree = MerkleTree(manifest.rows)
        self._distinct = 0

    def __iter__(self) -> Iterator[Rows]:
        return self.rows(read_ahead=True)

    def rows(self, *, read_ahead: bool) -> Generator[Rows, None, None]:
        texts = [name for name in self._encoders if name not in (*CODE_NAMES, "included")]
        batches = self.manifest.batches(
            self._columns, dictionaries=texts, batch_rows=self._batch_rows, read_ahead=read_ahead
        )
        with closing(batches), self.manifest.decoding():
            for batch, firsts in batches:
                rows = Rows(
                    batch,
                    from_arrow(batch["document_id"]),
                    firsts,
                    batch["size_bytes"].to_numpy().view(np.int64),
                    {name: encoder.encode(batch[name]) for name, encoder in self._encoders.items()},
                )
                self._tree.add(rows.ids)
                self._count(rows)
                self._distinct += int(np.count_nonzero(firsts))
                self.rows_read += batch.num_rows
                yield rows

    def _count(self, rows: Rows) -> None:
        if self._on_cells is None:
            self._tally.add_rows(rows.codes, rows.sizes)
            return
        cells = Cells.of(rows.codes, None, rows.sizes)
        self._tally.add(cells, cells.codes)
        self._on_cells(cells)

    def run(self, progress: Progress) -> Composition:
        for _ in self:
            progress(self.status())
        return self.composition()

    def status(self) -> Status:
        return Status("Reading", self.rows_read, self.manifest.rows)

    def composition(self) -> Composition:
        return Composition(
            self.manifest.path.name,
            self._tree.root(),
            self._distinct,
            self._tally.distribution(excluded_too=False),
            self._tally.distribution(excluded_too=True),
        )


NewScan = Callable[..., Scan]
"""`Scan`, or what takes its arguments and makes one that does more."""


def composition_of(manifest: Manifest, lenses: Sequence[str], progress: Progress) -> Composition:
    """With these lenses at least, which are among the main labels."""
    return manifest.passes.get(Composition) or Scan(manifest, vocabularies_for(lenses)).run(
        progress
    )


def compose(manifest: Manifest | PathLike, progress: Progress = unwatched) -> Composition:
    """The root of a manifest, and its distribution of modalities, source types, licences and languages."""
    opened = open_manifest(manifest, progress)
    composition = composition_of(opened, COMPOSE_LENSES, progress)
    opened.require_root(composition.root)
    return composition
