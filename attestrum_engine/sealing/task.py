"""What a worker does: read, hash, label and store its share, and leave sorted runs on disk.

Only counts and file names travel back, so the same code runs in a process or on a cluster.
"""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from attestrum_engine.base.errors import AttestrumError, writing
from attestrum_engine.manifest.hashing import digests
from attestrum_engine.manifest.recipe_rules import SHARDS_IN_ARCHIVES, collecting, refusal
from attestrum_engine.sealing.batching import Batcher
from attestrum_engine.sealing.outcome import Outcome, Span
from attestrum_engine.sealing.plan import Share, Unit
from attestrum_engine.sealing.rows import RowWriter
from attestrum_engine.sealing.storing import Storer
from attestrum_engine.sources.archives import NeedsListing
from attestrum_engine.sources.classify import ARCHIVE_FORMATS
from attestrum_engine.sources.documents import Block
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.memory import LargeRecordLock, one_at_a_time
from attestrum_engine.sources.skipped import Skipped, counting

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
    def size(self) -> int:
        return sum(share.unit.size // share.sharers for share in self.shares)

    @property
    def progress_file(self) -> Path:
        """Holds the number of bytes read. Once its folder is gone, the task stops."""
        return self.scratch / "progress" / str(self.number)


def run_task(task: Task) -> Outcome:
    digests.expect(task.size)
    worker = _Worker(task, may_stream=True)
    try:
        return worker.run()
    except NeedsListing:  # Tasks that share the tar all stop at the same member.
        worker.discard()
    return _Worker(task, may_stream=False).run()


class _Worker:
    def __init__(self, task: Task, *, may_stream: bool) -> None:
        self._task, self._may_stream, self._outcome = task, may_stream, Outcome()
        self._storer = Storer(*task.store, task.number) if task.store else None
        self._writer = RowWriter(
            self._outcome, task.scratch, self._storer, task.recipe_version, self._report_more
        )
        self._batcher = Batcher(self._writer.add)
        self._rows = self._bytes_read = 0
        self._reported_at = 0.0

    def run(self) -> Outcome:
        with collecting(self._outcome.recuts), one_at_a_time(self._task.scratch) as lock:
            for share in self._task.shares:
                if share.unit.group.files[0].format in ARCHIVE_FORMATS.values():
                    self._read_archive(share, lock)
                else:
                    self._read(share, lock)
            self._batcher.flush()
        self._writer.flush()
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

    def _read_archive(self, share: Share, lock: LargeRecordLock) -> None:
        self._batcher.flush()  # So that only the archive's own faults are met below.
        try:
            self._read(share, lock)
            self._batcher.flush()
        except AttestrumError as error:
            # An earlier recipe did not look into this archive's shards, so it met no fault there.
            if (SHARDS_IN_ARCHIVES, share.unit.group.files[0].name) in self._outcome.recuts:
                refusal(SHARDS_IN_ARCHIVES, error)
            raise

    def _read(self, share: Share, lock: LargeRecordLock) -> None:
        unit, turn, sharers = share
        outcome, before = self._outcome, self._bytes_read
        # Every sharer passes over the same things between blocks, so only the first counts them.
        between_blocks = Skipped() if turn else outcome.skipped
        blocks = unit.blocks(sharers, may_stream=self._may_stream)
        with counting(between_blocks), closing(blocks):
            for number, (file, block) in enumerate(blocks):
                if number % sharers == turn:
                    self._add_block(unit, number, file, block)
                    self._report(before + block.bytes_read // sharers)
                lock.release()
        lock.release()  # A reader may have taken it after its last block.
        self._report(before + unit.size // sharers)

    def _add_block(self, unit: Unit, number: int, file: SourceFile, block: Block) -> None:
        outcome, start = self._outcome, self._rows
        with counting(outcome.skipped), file.reporting_damage():
            for documents in block.load():
                self._batcher.add(documents, file, unit.group)
                self._rows += len(documents)
                outcome.chosen.add((unit.number, file.shown, documents.chosen))
        outcome.formats.add(file.format)
        outcome.spans.append(
            Span(unit.number, number, self._task.number, start, self._rows - start)
        )

    def _report_more(self, size: int) -> None:
        self._report(self._bytes_read + size)

    def _report(self, bytes_read: int) -> None:
        self._bytes_read = bytes_read
        if time.monotonic() > self._reported_at + REPORT_SECONDS:
            self._reported_at = time.monotonic()
            with writing(self._task.scratch), self._task.progress_file.open("wb") as file:
                file.write(b"%d" % bytes_read)
