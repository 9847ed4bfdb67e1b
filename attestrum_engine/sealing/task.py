"""What a worker does: read, hash, label and store its share, and leave sorted runs on disk.

Only counts and file names travel back, so the same code runs in a process or on a cluster.
"""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from blake3 import blake3

from attestrum_engine.base.errors import writing
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.recipe_rules import Recuts, collecting
from attestrum_engine.sealing import runs
from attestrum_engine.sealing.plan import Share, Unit
from attestrum_engine.sealing.storing import Storer
from attestrum_engine.sources.documents import Content, Documents
from attestrum_engine.sources.labeller import cleaned, label
from attestrum_engine.sources.own_labels import LabelCounts
from attestrum_engine.sources.relabelled import Relabelled
from attestrum_engine.sources.skipped import Skipped, counting
from attestrum_engine.store.packs import PIECE_BYTES, Written

RUN_BYTES = 1 << 24
PLACE = "place"
REPORT_SECONDS = 0.1


@dataclass(frozen=True)
class Task:
    number: int
    shares: Sequence[Share]
    scratch: Path
    store: tuple[Path, Path] | None
    """The store, and the folder of the segment that this seal adds to it."""
    recipe_version: int
    """Where a rule that is newer than this changes a label, the row gets a mark."""

    @property
    def progress_file(self) -> Path:
        """Holds the number of bytes read. Once its folder is gone, the task stops."""
        return self.scratch / "progress" / str(self.number)


class Span(NamedTuple):
    """Rows that follow each other in the input. Spans sort into the input's order."""

    unit: int
    block: int
    task: int
    start: int
    """The first row's ordinal within its task."""
    rows: int


@dataclass
class Outcome:
    runs: list[Path] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    labels: LabelCounts = field(default_factory=LabelCounts)
    chosen: set[tuple[int, tuple[str, ...]]] = field(default_factory=set)
    """Each unit, with the fields that were taken as its content."""
    totals: Counter[str] = field(default_factory=Counter)
    coverage: Counter[str] = field(default_factory=Counter)
    recuts: Recuts = field(default_factory=set)
    skipped: Skipped = field(default_factory=Skipped)
    pack: Written | None = None


def run_task(task: Task) -> Outcome:
    recuts: Recuts = set()
    with collecting(recuts):
        outcome = _Worker(task).run()
    outcome.recuts = recuts
    return outcome


class _Worker:
    def __init__(self, task: Task) -> None:
        self._task, self._outcome = task, Outcome()
        self._storer = task.store and Storer(*task.store, task.number)
        self._pending: list[pa.Table] = []
        self._pending_bytes = self._rows = self._bytes_read = 0
        self._reported_at = 0.0

    def run(self) -> Outcome:
        for unit, turn, sharers in self._task.shares:
            before = self._bytes_read
            skipped = self._outcome.skipped
            # Every sharer passes over the same things between blocks, so only the first counts them.
            between_blocks = Skipped() if turn else skipped
            with counting(between_blocks), closing(unit.blocks(sharers)) as blocks:
                for number, block in enumerate(blocks):
                    if number % sharers != turn:
                        continue
                    start = self._rows
                    with counting(skipped), unit.group.files[0].reporting_damage():
                        for documents in block.load():
                            self._add(documents, unit)
                    self._outcome.spans.append(
                        Span(unit.number, number, self._task.number, start, self._rows - start)
                    )
                    self._report(before + block.bytes_read // sharers)
            self._report(before + unit.size // sharers)
        self._spill()
        if self._storer:
            self._outcome.pack = self._storer.close()
        return self._outcome

    def _add(self, documents: Documents, unit: Unit) -> None:
        outcome, relabelled = self._outcome, Relabelled(self._task.recipe_version)
        digests, checksums, sizes = self._hashed(documents.contents)
        rows = pa.table(
            {
                "document_id": ids.to_arrow(ids.from_bytes(b"".join(digests))),
                "sha256": ids.to_arrow(ids.from_bytes(b"".join(checksums))),
                "size_bytes": np.array(sizes, np.uint64),
                runs.ORDINAL: np.arange(self._rows, self._rows + len(sizes), dtype=np.uint64),
                **label(documents, unit.group.options, outcome.labels, relabelled),
            }
        )
        if unit.group.exclusions:
            from attestrum_engine.sealing.exclusions import excluded

            rows, undecided = excluded(rows, unit.group.exclusions, unit.group.files[0].shown)
            outcome.totals["undecided"] += undecided
            rows = self._after_exclusions(rows, unit, relabelled)
        included = np.ones(len(rows), bool)
        if "included" in rows.column_names:
            included = rows["included"].fill_null(True).to_numpy()
        if self._storer:
            rows = rows.append_column(
                PLACE, self._storer.add(documents.contents, digests, rows, included)
            )
        outcome.chosen.add((unit.number, documents.chosen))
        outcome.totals.update(bytes=sum(sizes), excluded=len(rows) - int(included.sum()))
        outcome.coverage.update(
            {name: len(rows) - rows[name].null_count for name in rows.column_names}
        )
        for name, column in relabelled.columns.items():
            rows = rows.append_column(name, column)
        self._rows += len(rows)
        self._pending.append(rows)
        self._pending_bytes += rows.get_total_buffer_size() + (1 << 13)
        if self._pending_bytes >= RUN_BYTES:
            self._spill()

    def _after_exclusions(self, rows: pa.Table, unit: Unit, relabelled: Relabelled) -> pa.Table:
        """A reason is a label too, and may hold a secret."""
        from attestrum_engine.sealing.exclusions import note_new_answers

        note_new_answers(rows, unit.group.exclusions, relabelled)
        name = "exclusion_reason"
        reasons = cleaned(name, rows[name].combine_chunks(), self._outcome.labels, relabelled)
        return rows.drop_columns(name).append_column(name, reasons)

    def _hashed(self, contents: Sequence[Content]) -> tuple[list[bytes], list[bytes], list[int]]:
        digests, checksums, sizes = [], [], []
        hasher = blake3()  # Resetting one is quicker than making one for each document.
        for content in contents:
            hasher.reset()
            if isinstance(content, bytes):
                hasher.update(content)
                checksum, size = sha256(content), len(content)
            else:
                checksum, size = sha256(), content.size
                for piece in self._reporting(content.pieces(PIECE_BYTES)):
                    hasher.update(piece)
                    checksum.update(piece)
            digests.append(hasher.digest())
            checksums.append(checksum.digest())
            sizes.append(size)
        return digests, checksums, sizes

    def _reporting(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self._report(self._bytes_read + len(piece))
            yield piece

    def _report(self, bytes_read: int) -> None:
        self._bytes_read = bytes_read
        if time.monotonic() > self._reported_at + REPORT_SECONDS:
            self._reported_at = time.monotonic()
            with writing(self._task.scratch), self._task.progress_file.open("wb") as file:
                file.write(b"%d" % bytes_read)

    def _spill(self) -> None:
        if self._pending:
            rows, self._pending, self._pending_bytes = runs.joined(self._pending), [], 0
            with writing(self._task.scratch):
                self._outcome.runs.append(runs.write_run(self._task.scratch, [runs.sort(rows)]))
