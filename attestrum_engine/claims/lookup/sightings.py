"""One pass over each version: its root, and the rows that match each target."""

from collections.abc import Generator, Sequence
from contextlib import closing
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.spool import Spool
from attestrum_engine.base.threads import ahead, mapped
from attestrum_engine.content.documents import readings_of
from attestrum_engine.lists.matching import Matches, Targets
from attestrum_engine.manifest.arrays import true_rows
from attestrum_engine.manifest.ids import Indices, from_arrow
from attestrum_engine.manifest.merkle.tree import MerkleTree
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.schema import DIGEST

BATCH_ROWS = 1 << 16

_KINDS = ["modality", "mime_type"]

MATCH = np.dtype([("id", "S32"), ("size", "u8"), ("target", "i4"), ("reading", "u1")])
"""A document that matched a target."""


class Standing(IntEnum):
    """A higher one takes the place of a lower."""

    ABSENT = 0
    REMOVED = 1
    EXCLUDED = 2
    NEAR_COPY = 3
    SAME_BYTES = 4
    INCLUDED = 5


class Version(NamedTuple):
    label: str
    root: str
    rows: int
    without_url: int
    """Rows that have no URL, or only a place in a file."""


class Sightings:
    """What is known of each target so far. Versions count from 0, the oldest."""

    def __init__(self, targets: int) -> None:
        size = targets + 1  # The last stands for the entries that have no target.
        self.standings = np.zeros(size, np.uint8)
        self.rows = np.zeros(size, np.int64)
        """In the newest version."""
        self.first_seen = np.full(size, -1, np.int32)
        self.last_seen = np.full(size, -1, np.int32)
        self.example_places = np.zeros(size, np.int32)
        self._ids, self._urls = [pa.nulls(1, DIGEST)], [pa.nulls(1, pa.string())]
        self._examples = 1
        self.untrained: list[Spool] = []
        """For each version, in order of id: the matches of targets that may not be included."""

    @property
    def examples(self) -> pl.DataFrame:
        """The `id` and `url` at each of the `example_places`."""
        columns = {"id": self._ids, "url": self._urls}
        return pl.DataFrame(
            pa.table({name: pa.chunked_array(one) for name, one in columns.items()})
        )

    def raise_to(
        self, standing: Standing, targets: Indices, batch: pa.RecordBatch, rows: Indices
    ) -> None:
        """Where that is higher than before, a target's first row becomes its example."""
        is_higher = self.standings[targets] < standing
        if not is_higher.any():
            return
        targets, firsts = np.unique(targets[is_higher], return_index=True)
        rows = rows[is_higher][firsts]
        self.standings[targets] = standing
        self.example_places[targets] = self._examples + np.arange(len(rows))
        self._ids.append(batch["document_id"].take(rows))
        self._urls.append(batch["source_url"].take(rows))
        self._examples += len(rows)


def sight(
    targets: Targets, manifests: Sequence[Manifest], labels: Sequence[str], progress: Progress
) -> tuple[Sightings, list[Version]]:
    """The newest goes first, since it settles most."""
    seen = Sightings(len(targets))
    versions: list[Version] = []
    for number, manifest in reversed(list(enumerate(manifests))):
        tree, done, without_url = MerkleTree(manifest.rows), 0, 0
        seen.untrained.append(Spool(MATCH, 1 << 20))
        with closing(_matched(targets, manifest)) as batches:
            for batch, matches in batches:
                tree.add(from_arrow(batch["document_id"]))
                _note(seen, batch, matches, number, is_newest=not versions)
                done, without_url = done + len(batch), without_url + matches.without_url
                progress(Status(f"Looking in {labels[number]}", done, manifest.rows))
        manifest.require_root(root := tree.root())
        versions.append(Version(labels[number], root, manifest.rows, without_url))
    return seen, versions[::-1]


def _matched(
    targets: Targets, manifest: Manifest
) -> Generator[tuple[pa.RecordBatch, Matches], None, None]:
    def match(batch: pa.RecordBatch) -> tuple[pa.RecordBatch, Matches]:
        rows = batch.select(targets.columns)
        rows.validate(full=True)  # polars takes texts for valid UTF-8.
        return batch, targets.matches(rows)

    columns = [*targets.columns, "included", "size_bytes", *_KINDS]
    batches = manifest.batches(columns, dictionaries=["mime_type"], batch_rows=BATCH_ROWS)
    with closing(ahead(batches, 1)) as stream, manifest.decoding():
        yield from mapped(match, (batch for batch, _ in stream))


def _note(
    seen: Sightings, batch: pa.RecordBatch, matches: Matches, version: int, *, is_newest: bool
) -> None:
    rows, targets, _ = matches
    if is_newest:
        np.add.at(seen.rows, targets, 1)
    is_open = seen.standings.take(targets) < Standing.INCLUDED
    sighted = (
        targets[is_open] if is_newest else targets
    )  # The others were, when they were included.
    seen.first_seen[sighted] = version
    seen.last_seen[sighted] = np.maximum(seen.last_seen[sighted], version)
    rows, targets = rows[is_open], targets[is_open]
    if is_newest:
        is_included = true_rows(batch["included"])[rows]
        seen.raise_to(Standing.INCLUDED, targets[is_included], batch, rows[is_included])
        is_open = seen.standings[targets] < Standing.INCLUDED
        rows, targets = rows[is_open], targets[is_open]
    if len(rows):
        seen.raise_to(Standing.EXCLUDED if is_newest else Standing.REMOVED, targets, batch, rows)
        records = np.empty(len(rows), MATCH)
        records["id"] = from_arrow(batch["document_id"])[rows].view("S32")[:, 0]
        records["size"] = batch["size_bytes"].to_numpy()[rows]
        records["target"], records["reading"] = (
            targets,
            readings_of(batch.select(_KINDS).take(rows)),
        )
        seen.untrained[-1].append(records)
