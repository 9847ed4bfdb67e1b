"""From documents' hits to how much of each probe each of them covers, a sorted batch at a time."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.spool import Spool
from attestrum_engine.content.overlap.probes import Counts, Probes
from attestrum_engine.content.overlap.walking import (
    BOILERPLATE_DOCUMENTS,
    Best,
    Laid,
    Shares,
    Spans,
    measure,
    walk_through,
)
from attestrum_engine.manifest.ids import Indices

SORTED_BYTES = 1 << 24
STEPS_AT_ONCE = 1 << 26
"""A step lays one run on one probe. Between two walks, a caller can cancel."""
USUAL_SPANS = 1 << 18

_DOCUMENT = np.dtype([("number", np.int64), ("hits", np.int64), ("shared", np.int64)])
"""`shared` is how many of its first hits the document before it has too."""


class _Walk(NamedTuple):
    documents: range
    hits: range


class Cover:
    """Documents wait in a temporary file, so that too much work is refused before any is done."""

    def __init__(self, probes: Probes) -> None:
        self._table, self._layout = probes.table, probes.layout
        self._held: list[pa.RecordBatch] = []
        self._held_bytes = self._steps = 0
        self._documents, self._hits = Spool(_DOCUMENT), Spool(np.uint32)
        self._walks: list[_Walk] = []
        self._holders = np.zeros(len(self._table.hashes), np.uint8)
        """How many documents have each run, up to `BOILERPLATE_DOCUMENTS`."""
        self._laid = Laid(np.zeros(int(self._layout.words.sum()), np.uint8), self._zeros("u4"))
        self.best = self._no_best()
        """Complete once all of `shares` is taken."""
        self.holders = {"documents": Spool(np.int64), "spans": Spool(np.int64)}
        """Likewise. `holders.py` reads them."""

    def _zeros(self, kind: str) -> NDArray[Any]:
        return np.zeros(len(self._layout.words), kind)

    def _no_best(self) -> Best:
        return Best(self._zeros("u4"), self._zeros("i8"), self._zeros("i8"))

    def add(self, numbers: Indices, hits: pa.BinaryArray) -> None:
        batch = pa.record_batch([numbers, hits], ["number", "hits"])
        has_hits = pc.greater(pc.binary_length(hits), 0)
        if has_hits.false_count:
            batch = batch.filter(has_hits)
        if len(batch):
            self._held.append(batch)
            self._held_bytes += batch.nbytes
        if self._held_bytes >= SORTED_BYTES:
            self._put_aside()

    def shares(self, progress: Progress) -> Iterator[tuple[Indices, Shares]]:
        """The documents that have hits, and the largest share of any probe that each covers."""
        self._put_aside()
        for walk in self._walks:
            progress(Status("Counting", walk.documents.start, len(self._documents)))
            documents = self._documents.read(walk.documents.start, walk.documents.stop)
            hits = self._hits.read(walk.hits.start, walk.hits.stop)
            shares, spans = self._walked(documents, hits, self.best, USUAL_SPANS)
            if spans.found[0] > USUAL_SPANS:
                _, spans = self._walked(documents, hits, self._no_best(), spans.found[0])
            rows = spans.rows[: spans.found[0]]
            rows[:, 1] += walk.documents.start
            self.holders["documents"].append(documents["number"])
            self.holders["spans"].append(rows.ravel())
            yield documents["number"], shares

    def boilerplate(self) -> tuple[int, Counts]:
        """How many runs are boilerplate, and how many words of each probe they cover."""
        runs = np.flatnonzero(self._holders == BOILERPLATE_DOCUMENTS).astype(np.uint32)
        runs.flags.writeable = False
        best = self._no_best()
        self._walked(np.array([(0, len(runs), 0)], _DOCUMENT), runs, best, 0)
        return len(runs), best.covered

    def _put_aside(self) -> None:
        if not self._held:
            return
        batch = self._held[0] if len(self._held) == 1 else pa.concat_batches(self._held)
        self._held, self._held_bytes = [], 0
        if len(batch) > 1:  # One alone may be too large to copy.
            batch = batch.take(pc.sort_indices(batch["hits"]))
        offsets = np.frombuffer(batch["hits"].buffers()[1], np.int32, len(batch) + 1) // 4
        hits = np.frombuffer(batch["hits"].buffers()[2], np.uint32, offsets[-1])
        shared, steps = np.zeros(len(batch), np.int64), np.zeros(len(batch), np.int64)
        measure(self._table, hits, offsets, shared, steps, self._holders)
        self._steps += int(steps.sum())
        self._require_feasible(len(self._hits) + len(hits))

        cuts = np.flatnonzero(np.diff(np.cumsum(steps) // STEPS_AT_ONCE)) + 1
        for start, stop in pairwise([0, *cuts.tolist(), len(batch)]):
            shared[start] = 0
            documents = range(len(self._documents) + start, len(self._documents) + stop)
            first, last = (len(self._hits) + int(offsets[at]) for at in (start, stop))
            self._walks.append(_Walk(documents, range(first, last)))
        fields = [batch["number"].to_numpy(), np.diff(offsets), shared]
        self._documents.append(np.rec.fromarrays(fields, _DOCUMENT))
        for start in range(0, len(hits), 1 << 20):  # A spool copies what it is given at first.
            self._hits.append(hits[start : start + (1 << 20)])

    def _require_feasible(self, hits: int) -> None:
        if self._steps > limits.OVERLAP_STEPS + limits.OVERLAP_STEPS_PER_HIT * hits:
            raise InputError(
                "Very many probes share runs with very many documents, in so many combinations "
                f"that counting them would take over {self._steps:,} steps, which is past the "
                "limit. Take the probes' common template out of them, or split them."
            )

    def _walked(
        self, documents: NDArray[np.void], hits: Counts, best: Best, most_spans: int
    ) -> tuple[Shares, Spans]:
        numbers, shared = documents["number"].copy(), np.append(documents["shared"], 0)
        offsets = np.append(0, np.cumsum(documents["hits"]))
        shares, stack = np.zeros(len(numbers)), np.empty(len(numbers), np.int64)
        spans = Spans(np.empty((most_spans, 3), np.int64), np.zeros(1, np.int64))
        probes = self._table.hashes, self._layout, self._laid, best, spans
        walk_through(probes, hits, offsets, numbers, shared, stack, shares)
        return shares, spans
