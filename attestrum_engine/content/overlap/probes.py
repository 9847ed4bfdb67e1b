"""All the probes, as their runs. They are numbered from 0, file after file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.sorting import sorted_records
from attestrum_engine.base.spool import Spool
from attestrum_engine.content.overlap.files import ProbeFile
from attestrum_engine.content.overlap.reading import Probe, probes_in, size_of
from attestrum_engine.content.overlap.table import (
    FEWEST_WORDS,
    RUN_WORDS,
    Table,
    openings_at,
    table_of,
)
from attestrum_engine.content.texts import Texts
from attestrum_engine.content.values import disk_array
from attestrum_engine.content.words import Hashes, HashLists, runs_of
from attestrum_engine.sources.skipped import Skipped, counting
from attestrum_engine.store.tables import release

BATCH_CHARACTERS = 1 << 20
SORTED_AT_ONCE = 1 << 21
LENGTH_BITS = 4

Counts = NDArray[np.uint32]

_RUN = np.dtype([("hash", np.uint64), ("place", np.uint32)])


class Layout(NamedTuple):
    """Where runs lie in the row of all the words that count: those of fields that have a run."""

    places: Counts
    """For each row of the table, the run's first word, and below that `LENGTH_BITS` for its length."""
    owners: Counts
    """The probe of every fourth word. Each run has such a word."""
    words: Counts
    """Of each probe."""


class FileRead(NamedTuple):
    probes: int
    skipped: Skipped


@dataclass(frozen=True, eq=False)
class Probes:
    table: Table
    layout: Layout
    files: list[FileRead]


def read_probes(files: Sequence[ProbeFile], progress: Progress) -> Probes:
    found, read = _Runs(), []
    for number, file in enumerate(files):
        before, skipped, has_words = len(found.words), Skipped(), False
        with counting(skipped):
            for batch in _batches(file):
                has_words |= found.add(batch)
                _require_within_limits(found, file)
                progress(Status("Reading the probes", number, len(files), "files"))
        if not has_words:
            raise file.source.fault("has no text to look for")
        read.append(FileRead(len(found.words) - before, skipped))
    hashes, places = _sorted(found.runs, progress)
    table = table_of(hashes, _pieces(found.openings), found.lengths)
    words = found.words.read(0, len(found.words))
    fourths = np.diff((np.cumsum(words, dtype=np.int64) + 3) // 4, prepend=0)
    owners = np.repeat(np.arange(len(words), dtype=np.uint32), fourths)
    return Probes(table, Layout(places, owners, words), read)


def _batches(file: ProbeFile) -> Iterator[list[Probe]]:
    batch, size = [], 0
    for number, probe in enumerate(probes_in(file.source), 1):
        own = size_of(probe)
        if own > limits.PROBE_CHARACTERS + 1:
            raise file.source.fault(
                f"probe {number}: is over the limit of {limits.PROBE_CHARACTERS:,} characters"
            )
        batch.append(probe)
        size += own + 64
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class _Runs:
    """What the probes so far come to, out of memory."""

    def __init__(self) -> None:
        self.runs, self.words, self.total_words = Spool(_RUN), Spool(np.uint32), 0
        self.openings = Spool(np.uint64)
        self.lengths: set[int] = set()

    def add(self, probes: list[Probe]) -> bool:
        """Whether they have any word."""
        every = _texts([field for probe in probes for field in probe]).words
        counts = every.lengths >= FEWEST_WORDS
        ends = np.append(0, np.cumsum(every.lengths * counts))
        self.words.append(np.diff(ends[np.cumsum(list(map(len, probes)))], prepend=0))

        fields = _only(every, counts)
        runs, lengths = runs_of(fields, RUN_WORDS), np.minimum(fields.lengths, RUN_WORDS)
        # Within a field, each run starts one word after the last.
        starts = np.repeat(fields.offsets[:-1] - runs.offsets[:-1], runs.lengths)
        starts += np.arange(len(starts))
        self.openings.append(openings_at(fields.hashes, starts))
        self.lengths.update(np.flatnonzero(np.bincount(lengths)).tolist())
        placed = np.empty(len(starts), _RUN)
        placed["hash"] = runs.hashes
        placed["place"] = (self.total_words + starts) << LENGTH_BITS | lengths.repeat(runs.lengths)
        self.runs.append(placed)
        self.total_words += len(fields.hashes)
        return len(every.hashes) > 0


def _texts(fields: list[str]) -> Texts:
    try:
        return Texts.of(fields)
    except UnicodeEncodeError:  # JSON allows half of a surrogate pair.
        return Texts.of(field.encode(errors="replace").decode() for field in fields)


def _only(fields: HashLists, wanted: NDArray[np.bool_]) -> HashLists:
    offsets = np.append(0, np.cumsum(fields.lengths[wanted]))
    return HashLists(fields.hashes[np.repeat(wanted, fields.lengths)], offsets)


def _require_within_limits(found: _Runs, file: ProbeFile) -> None:
    for count, limit, what in (
        (len(found.words), limits.PROBES, "probes"),
        (found.total_words, limits.PROBE_WORDS, "words of probes"),
        (len(found.runs), limits.PROBE_RUNS, "runs of words"),
    ):
        if count > limit:
            raise InputError(
                f"{file.source.shown}: goes past the limit of {limit:,} {what} at a time. "
                "Split the probes, and run once for each part."
            )


def _sorted(runs: Spool, progress: Progress) -> tuple[Hashes, Counts]:
    hashes, places, done = np.empty(len(runs), np.uint64), disk_array(len(runs), np.uint32), 0
    for some in sorted_records(_pieces(runs), "hash", SORTED_AT_ONCE, progress):
        rows = slice(done, done + len(some))
        hashes[rows], places[rows] = some["hash"], some["place"]
        done += len(some)
        release(places)  # They are not needed until the pass is over.
    return hashes, places


def _pieces(spool: Spool) -> Iterator[NDArray[Any]]:
    return (spool.read(at, at + SORTED_AT_ONCE) for at in range(0, len(spool), SORTED_AT_ONCE))
