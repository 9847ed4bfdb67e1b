"""What a worker does: read, hash, label and store its share, and leave sorted runs on disk.

Only counts and file names travel back, so the same code runs in a process or on a cluster.
"""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from attestrum_engine.base.errors import AttestrumError, writing
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.recipe_rules import SHARDS_IN_ARCHIVES, Recuts, collecting, refusal
from attestrum_engine.sealing import runs
from attestrum_engine.sealing.digests import ids_and_checksums
from attestrum_engine.sealing.keeping import Keeping
from attestrum_engine.sealing.plan import Share, Unit
from attestrum_engine.sealing.storing import Storer
from attestrum_engine.sources.archives import NeedsListing
from attestrum_engine.sources.classify import ARCHIVE_FORMATS
from attestrum_engine.sources.documents import Block, DocumentBatch
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.joining import SmallBatch, as_small, joined
from attestrum_engine.sources.labelling.further_fields import labels_of
from attestrum_engine.sources.labelling.labeller import cleaned
from attestrum_engine.sources.labelling.own_labels import LabelCounts
from attestrum_engine.sources.labelling.relabelled import Relabelled
from attestrum_engine.sources.memory import one_at_a_time
from attestrum_engine.sources.skipped import Skipped, counting
from attestrum_engine.store.packs import Written

RUN_BYTES = 1 << 24
WAITING_BYTES = 1 << 22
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
    chosen: set[tuple[int, str, tuple[str, ...]]] = field(default_factory=set)
    """Each shard's unit and shown name, with the fields that were taken as its content."""
    formats: set[str | None] = field(default_factory=set)
    totals: Counter[str] = field(default_factory=Counter)
    coverage: Counter[str] = field(default_factory=Counter)
    recuts: Recuts = field(default_factory=set)
    skipped: Skipped = field(default_factory=Skipped)
    keeping: Keeping = field(default_factory=Keeping)
    pack: Written | None = None


def run_task(task: Task) -> Outcome:
    worker = _Worker(task, may_stream=True)
    try:
        return worker.run()
    except NeedsListing:  # Tasks that share the tar all stop at the same member.
        worker.discard()
    return _Worker(task, may_stream=False).run()


class _Worker:
    def __init__(self, task: Task, *, may_stream: bool) -> None:
        self._task, self._may_stream, self._outcome = task, may_stream, Outcome()
        self._storer = task.store and Storer(*task.store, task.number)
        self._pending: list[pa.Table] = []
        self._pending_bytes = self._rows = self._bytes_read = 0
        self._reported_at = 0.0
        self._waiting: list[tuple[SmallBatch, SourceFile, Unit]] = []
        self._waiting_bytes = self._rows_read = 0

    def run(self) -> Outcome:
        recuts = self._outcome.recuts
        for share in self._task.shares:
            is_archive = share.unit.group.files[0].format in ARCHIVE_FORMATS.values()
            if is_archive:  # So that its faults, and only its own, are met below.
                self._add_waiting()
            try:
                with collecting(recuts):
                    self._read(share)
                    if is_archive:
                        self._add_waiting()
            except AttestrumError as error:
                # An earlier recipe did not look into this archive's shards, so it met no fault there.
                if (SHARDS_IN_ARCHIVES, share.unit.group.files[0].name) in recuts:
                    refusal(SHARDS_IN_ARCHIVES, error)
                raise
        self._add_waiting()
        self._spill()
        if self._storer:
            self._outcome.pack = self._storer.close()
        return self._outcome

    def discard(self) -> None:
        """Remove what it has written so far."""
        with writing(self._task.scratch):
            for path in self._outcome.runs:
                path.unlink()
        if self._task.store and self._storer and (pack := self._storer.close()):
            with writing(self._task.store[0]):
                (self._task.store[1] / pack.name).unlink()

    def _read(self, share: Share) -> None:
        unit, turn, sharers = share
        outcome, before = self._outcome, self._bytes_read
        # Every sharer passes over the same things between blocks, so only the first counts them.
        between_blocks = Skipped() if turn else outcome.skipped
        blocks = unit.blocks(sharers, may_stream=self._may_stream)
        with counting(between_blocks), one_at_a_time(self._task.scratch) as lock, closing(blocks):
            for number, (file, block) in enumerate(blocks):
                if number % sharers == turn:
                    self._add_block(unit, number, file, block)
                    self._report(before + block.bytes_read // sharers)
                lock.release()
        self._report(before + unit.size // sharers)

    def _add_block(self, unit: Unit, number: int, file: SourceFile, block: Block) -> None:
        outcome, start = self._outcome, self._rows_read
        with counting(outcome.skipped), file.reporting_damage():
            for documents in block.load():
                self._add_or_keep_waiting(documents, file, unit)
                self._rows_read += len(documents)
                outcome.chosen.add((unit.number, file.shown, documents.chosen))
        outcome.formats.add(file.format)
        outcome.spans.append(
            Span(unit.number, number, self._task.number, start, self._rows_read - start)
        )

    def _add_or_keep_waiting(self, documents: DocumentBatch, file: SourceFile, unit: Unit) -> None:
        """A small batch waits for more of its kind, to be labelled with them."""
        small = as_small(documents)
        if small is None:
            self._add_waiting()
            self._add(documents, unit)
            return
        if self._waiting:
            first, _, first_unit = self._waiting[0]
            is_alike = small.shape == first.shape and unit.group.is_read_like(first_unit.group)
            if not is_alike or self._waiting_bytes >= WAITING_BYTES:
                self._add_waiting()
        self._waiting.append((small, file, unit))
        self._waiting_bytes += small.size + (1 << 12)

    def _add_waiting(self) -> None:
        waiting, self._waiting, self._waiting_bytes = self._waiting, [], 0
        if not waiting:
            return
        try:
            self._add(joined([small.documents for small, _, _ in waiting]), waiting[0][2])
        except Exception:  # It fails again in the shard that is at fault, which names its record.
            for small, file, unit in waiting:
                with file.reporting_damage():
                    self._add(small.documents, unit)
            raise

    def _add(self, documents: DocumentBatch, unit: Unit) -> None:
        outcome, relabelled = self._outcome, Relabelled(self._task.recipe_version)
        digests, checksums = ids_and_checksums(documents.contents, self._report_more)
        sizes = documents.contents.sizes()
        rows = pa.table(
            {
                "document_id": ids.to_arrow(digests),
                "sha256": ids.to_arrow(checksums),
                "size_bytes": sizes,
                runs.ORDINAL: np.arange(self._rows, self._rows + len(sizes), dtype=np.uint64),
                **labels_of(documents, unit.group.options, outcome.labels, relabelled),
                **dict(
                    outcome.keeping.columns(documents, unit.group.options, outcome.labels.cleaned)
                ),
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
            rows = rows.append_column(PLACE, self._storer.add(documents.contents, rows, included))
        outcome.totals.update(bytes=int(sizes.sum()), excluded=len(rows) - int(included.sum()))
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

    def _report_more(self, size: int) -> None:
        self._report(self._bytes_read + size)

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
