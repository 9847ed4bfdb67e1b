"""The finished tasks of a seal, kept so that one which was stopped can go on from them.

A task's record and runs wait in a private folder under `--out`. Its pack holds content, so it
waits in the store, where a purge finds it.
"""

import os
import pickle
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from blake3 import blake3

from attestrum_engine.base.errors import (
    AttestrumError,
    InputError,
    OutputError,
    UsageError,
    writing,
)
from attestrum_engine.base.installation import installation, last_library_change
from attestrum_engine.base.names import SEGMENTS
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.workspace import (
    clear_resumable,
    resumable,
    resumable_folder,
    resumable_folders,
)
from attestrum_engine.sealing.finished import Finished, still_holds
from attestrum_engine.sealing.plan import Unit
from attestrum_engine.sealing.task import REPORT_SECONDS
from attestrum_engine.store.packs import Written
from attestrum_engine.store.writing import NewSegment

COMMAND = "seal"
WORTH_KEEPING_BYTES = 1 << 28
"""After a fault in the input or a full disk, less finished content than this is thrown away."""
_RECORD = ".task"
_OWNER, _PACKS_AT = "owner", "packs-at"
"""Notes by which the folder of packs and the folder of records name each other."""


class Journal:
    def __init__(self, folder: Path, packs: Path, segment: NewSegment | None) -> None:
        self._folder, self._packs, self._segment = folder, packs, segment
        self._notes = [folder / _PACKS_AT, packs / _OWNER] if segment else []
        self._kept: list[Finished] = []
        self._has_earlier_work = any(folder.glob(f"*{_RECORD}"))
        store = segment and (segment.store.resolve(), segment.purges)
        working_folder = os.getcwd()  # Outcomes name their files from there.
        self._basis = ascii((installation(), last_library_change(), working_folder, store)).encode()

    def reusable(
        self, units: Sequence[Unit], executor: Executor, progress: Progress
    ) -> list[Finished]:
        """The tasks of earlier runs that still hold. All else that those runs left is removed."""
        checks: dict[Future[bool], Finished] = {}
        try:
            for task in self._records():
                if all(number < len(units) for number, _, _ in task.shares):
                    read = [units[number] for number, _, _ in task.shares]
                    check = executor.submit(still_holds, read, task.inputs, self._checksums(task))
                    checks[check] = task
            while waiting := wait(checks, REPORT_SECONDS).not_done:
                progress(Status("Resuming", len(checks) - len(waiting), len(checks), "parts"))
            self._kept = _without_overlaps([task for one, task in checks.items() if one.result()])
        finally:
            for check in checks:
                check.cancel()
        self._has_earlier_work = bool(self._kept)
        self._remove_all_but(self._kept)
        return list(self._kept)

    def add(self, task: Finished) -> Finished:
        """Take its files out of the scratch folders, which the next run would clear."""
        if task.inputs is None:
            return task
        with writing(self._folder):
            moved = [path.rename(self._folder / path.name) for path in task.outcome.runs]
            task = replace(task, outcome=replace(task.outcome, runs=moved))
            if self._segment and (pack := task.outcome.pack):
                (self._segment.folder / pack.name).rename(self._packs / pack.name)
            data = pickle.dumps(task)
            self._record(task).write_bytes(self._digest(data) + data)
        self._kept.append(task)
        return task

    def paths_of(self, packs: Sequence[Written | None]) -> list[Path]:
        """Where the tasks' packs are until `return_packs`."""
        if not self._segment:
            return []
        kept, segment = {task.outcome.pack for task in self._kept}, self._segment.folder
        return [(self._packs if pack in kept else segment) / pack.name for pack in packs if pack]

    def return_packs(self) -> None:
        """To the new segment, once the manifest is written."""
        for task in self._kept:
            if self._segment and (pack := task.outcome.pack):
                with writing(self._segment.store):
                    (self._packs / pack.name).rename(self._segment.folder / pack.name)

    def put_aside(self, error: BaseException) -> None:
        """After `error`, leave nothing behind unless the next run would gain from it."""
        content = sum(task.outcome.totals["bytes"] for task in self._kept)
        if isinstance(error, UsageError):  # Other options will follow, and make other rows.
            is_useful = False
        elif isinstance(error, InputError | OutputError):
            is_useful = content >= WORTH_KEEPING_BYTES
        else:
            is_useful = bool(self._kept)
        with suppress(AttestrumError, OSError):  # `error` is the one to report.
            may_hold_purged = self._segment and self._segment.has_new_purges()
            if may_hold_purged or not (is_useful or self._has_earlier_work):
                self._remove_all_but([])
                for note in self._notes:
                    note.unlink()

    def _records(self) -> Iterator[Finished]:
        """One that is damaged, or was made on another basis, is never unpickled."""
        for path in sorted(self._folder.glob(f"*{_RECORD}")):
            with suppress(OSError):
                written = path.read_bytes()
                if written[:32] == self._digest(written[32:]):
                    yield pickle.loads(written[32:])

    def _digest(self, data: bytes) -> bytes:
        return blake3(self._basis + data).digest()

    def _record(self, task: Finished) -> Path:
        return self._folder / f"{task.number}{_RECORD}"

    def _checksums(self, task: Finished) -> dict[Path, str]:
        checksums = dict(zip(task.outcome.runs, task.run_checksums, strict=True))
        if pack := task.outcome.pack:
            checksums[self._packs / pack.name] = pack.checksum
        return checksums

    def _remove_all_but(self, tasks: Sequence[Finished]) -> None:
        wanted = set(self._notes)
        for task in tasks:
            wanted |= {self._record(task), *self._checksums(task)}
        for folder in {self._folder, self._packs}:
            with writing(folder):
                for path in set(folder.iterdir()) - wanted:
                    path.unlink()


def _without_overlaps(tasks: Sequence[Finished]) -> list[Finished]:
    """After a power cut, a record that was removed may be back beside the one that replaced it."""
    chosen: dict[int, Finished] = {}
    sharers_of: dict[int, int] = {}
    taken = set[tuple[int, int]]()
    for task in tasks:
        if task.number not in chosen and all(
            sharers_of.get(unit, sharers) == sharers and (unit, turn) not in taken
            for unit, turn, sharers in task.shares
        ):
            chosen[task.number] = task
            sharers_of |= {unit: sharers for unit, _, sharers in task.shares}
            taken |= {(unit, turn) for unit, turn, _ in task.shares}
    return list(chosen.values())


@contextmanager
def journal_for(out: Path, segment: NewSegment | None) -> Iterator[Journal]:
    """Its folders go when the block ends without an error."""
    with ExitStack() as stack:
        folder = packs = stack.enter_context(resumable(out.resolve(), COMMAND))
        segments = segment.store.resolve() / SEGMENTS if segment else None
        _clear_packs(folder, unless_in=segments)
        if segments:
            packs = stack.enter_context(resumable(segments, _packs_name(folder)))
        journal = Journal(folder, packs, segment)
        try:
            if segments:
                with writing(out):
                    (folder / _PACKS_AT).write_bytes(os.fsencode(segments))
                with writing(segments):
                    (packs / _OWNER).write_bytes(os.fsencode(folder))
                    _clear_orphans(segments)
            yield journal
        except BaseException as error:
            journal.put_aside(error)
            raise


def give_up(out: Path) -> None:
    """Remove all that a stopped seal into `out` has left, there and in its store."""
    left = resumable_folder(out, COMMAND)
    for note in left.glob(f"*/{_PACKS_AT}"):
        _clear_packs(note.parent)
    clear_resumable(left)


def _packs_name(folder: Path) -> str:
    return f"{COMMAND}-{folder.name}"


def _clear_packs(folder: Path, unless_in: Path | None = None) -> None:
    """They hold content, and no seal may ever come to their store again."""
    with suppress(OSError):
        segments = Path(os.fsdecode((folder / _PACKS_AT).read_bytes()))
        if segments != unless_in:
            clear_resumable(resumable_folder(segments, _packs_name(folder)))


def _clear_orphans(segments: Path) -> None:
    """Packs that no seal can go on from, since the folder with their records is gone."""
    for folder in resumable_folders(segments):
        with suppress(OSError):  # It may be another user's.
            if not any(os.path.exists(note.read_bytes()) for note in folder.glob(f"*/{_OWNER}")):
                clear_resumable(folder)
