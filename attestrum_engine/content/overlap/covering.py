"""From documents' hits to how much of each probe each of them covers.

To take every document with every probe that shares a run would be their product in work. So
documents are sorted by their hits, which have the commonest runs first, and those whose hits start
alike share that work: it is a walk through a trie. A template is then laid on its 100,000 probes
once, and not once for each of a million documents.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from attestrum_engine.base import limits
from attestrum_engine.base.compiled import kernel
from attestrum_engine.base.errors import InputError
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.spool import Spool
from attestrum_engine.content.overlap.probes import LENGTH_BITS, Counts, Layout, Probes
from attestrum_engine.content.overlap.table import Table, rows_of
from attestrum_engine.content.words import Bytes, Hashes, Offsets
from attestrum_engine.manifest.ids import Indices

BOILERPLATE_DOCUMENTS = 100
SORTED_BYTES = 1 << 24
STEPS_AT_ONCE = 1 << 26
"""A step lays one run on one probe. Between two walks, a caller can cancel."""
USUAL_SPANS = 1 << 18

Shares = NDArray[np.float64]

_DOCUMENT = np.dtype([("number", np.int64), ("hits", np.int64), ("shared", np.int64)])
"""`shared` is how many of its first hits the document before it has too."""


class Best(NamedTuple):
    """For each probe."""

    covered: Counts
    """The most words that one document covers."""
    document: Indices
    """The least number among such documents."""
    documents: Indices
    """How many cover any."""


class _Laid(NamedTuple):
    """The runs that are laid on the probes just now."""

    depths: Bytes
    """How many lie on each word."""
    covered: Counts
    """For each probe, its words on which any lies."""


class _Spans(NamedTuple):
    """Neighbours in a walk that each hold half or more of a probe."""

    rows: Offsets
    """The probe, the first document and the number of them, for as many as there is room for."""
    found: Offsets
    """How many there are, as its only value."""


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
        self._laid = _Laid(np.zeros(int(self._layout.words.sum()), np.uint8), self._zeros("u4"))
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
        _measure(self._table, hits, offsets, shared, steps, self._holders)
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
    ) -> tuple[Shares, _Spans]:
        numbers, shared = documents["number"].copy(), np.append(documents["shared"], 0)
        offsets = np.append(0, np.cumsum(documents["hits"]))
        shares, stack = np.zeros(len(numbers)), np.empty(len(numbers), np.int64)
        spans = _Spans(np.empty((most_spans, 3), np.int64), np.zeros(1, np.int64))
        probes = self._table.hashes, self._layout, self._laid, best, spans
        _walk(probes, hits, offsets, numbers, shared, stack, shares)
        return shares, spans


_State = tuple[Hashes, Layout, _Laid, Best, _Spans]


@kernel
def _measure(
    table: Table,
    hits: Counts,
    offsets: NDArray[np.int32],
    shared: Offsets,
    steps: Offsets,
    holders: Bytes,
) -> None:
    hashes, buckets = table.hashes, table.buckets
    before = hits[:0]
    for document in range(len(shared)):
        own, same = hits[offsets[document] : offsets[document + 1]], 0
        while same < min(len(own), len(before)) and own[same] == before[same]:
            same += 1
        shared[document], before = same, own
        for run in own[same:]:
            start, stop = rows_of(hashes, buckets, hashes[run])
            steps[document] += stop - start
        for run in own:
            if holders[run] < BOILERPLATE_DOCUMENTS:
                holders[run] += 1


@kernel
def _walk(
    state: _State,
    hits: Counts,
    offsets: Offsets,
    numbers: Indices,
    shared: Offsets,
    stack: Offsets,
    shares: Shares,
) -> None:
    """The stack holds the documents that laid the runs which still lie."""
    height = 0
    for document in range(len(numbers)):
        own = hits[offsets[document] : offsets[document + 1]]
        if len(own) > shared[document]:
            _lay(state, own[shared[document] :])
            stack[height] = document
            height += 1
        # Lift what the next document lacks. All documents since the one that laid it have it.
        depth = len(own)
        while depth > shared[document + 1]:
            first = stack[height - 1]
            lower = max(shared[first], shared[document + 1])
            least = numbers[first]
            for other in range(first, document + 1):
                least = min(least, numbers[other])
            share = _lift(state, own[lower:depth], least, first, document + 1 - first)
            for other in range(first, document + 1):
                shares[other] = max(shares[other], share)
            depth = lower
            if lower == shared[first]:
                height -= 1


@kernel
def _lay(state: _State, runs: Counts) -> None:
    hashes, (places, owners, _), (depths, covered), _, _ = state
    for run in runs:
        row = np.int64(run)
        while row < len(hashes) and hashes[row] == hashes[run]:
            start, gained = np.uint64(places[row] >> LENGTH_BITS), 0
            for word in range(start, start + np.uint64(places[row] % (1 << LENGTH_BITS))):
                gained += depths[word] == 0
                depths[word] += 1
            covered[owners[(start + np.uint64(3)) >> np.uint64(2)]] += gained
            row += 1


@kernel
def _lift(state: _State, runs: Counts, least: int, first: int, count: int) -> float:
    """Credit the `count` documents that have all the runs which lie, and return their best share.

    One that has further runs may cover more, but has been credited with that already.
    """
    hashes, (places, owners, words), (depths, covered), (most, holder, holders), (spans, found) = (
        state
    )
    share = 0.0
    for run in runs:
        row = np.int64(run)
        while row < len(hashes) and hashes[row] == hashes[run]:
            start, lost = np.uint64(places[row] >> LENGTH_BITS), 0
            probe = owners[(start + np.uint64(3)) >> np.uint64(2)]
            cover = covered[probe]
            if cover > most[probe] or (cover == most[probe] and least < holder[probe]):
                most[probe], holder[probe] = cover, least
            share = max(share, cover / words[probe])
            for word in range(start, start + np.uint64(places[row] % (1 << LENGTH_BITS))):
                depths[word] -= 1
                lost += depths[word] == 0
            covered[probe] = cover - lost
            if 2 * (cover - lost) < words[probe] <= 2 * cover:
                at = found[0]
                if at < len(spans):
                    spans[at, 0], spans[at, 1], spans[at, 2] = probe, first, count
                found[0] = at + 1
            if cover == lost:
                holders[probe] += count
            row += 1
    return share
