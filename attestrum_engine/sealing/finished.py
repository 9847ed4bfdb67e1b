"""A finished task, with all that it takes to tell later whether its outcome still holds."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from blake3 import blake3

from attestrum_engine.base.errors import writing
from attestrum_engine.base.files import Identity, checksum, has_settled
from attestrum_engine.base.remote.urls import is_url
from attestrum_engine.sealing.outcome import Outcome
from attestrum_engine.sealing.plan import Unit
from attestrum_engine.sealing.task import Task, run_task
from attestrum_engine.sources.file import SourceFile

_STRONG_VERSION = re.compile(r'"[^"]+"|[0-9a-f]{32,}')
"""An ETag that is not weak, a hash or a commit. A date may stay the same while the bytes change."""


@dataclass(frozen=True)
class Finished:
    number: int
    shares: Sequence[tuple[int, int, int]]
    """Each as its unit's number, its turn and the number of sharers."""
    outcome: Outcome
    inputs: str | None
    """The fingerprint of its units, from before they were read. Without one it is never reused."""
    run_checksums: Sequence[str]


def finish(task: Task, *, may_be_reused: bool) -> Finished:
    """Runs on a worker."""
    inputs = fingerprint([share.unit for share in task.shares]) if may_be_reused else None
    outcome = run_task(task)
    with writing(task.scratch):
        checksums = [checksum(path) for path in outcome.runs] if inputs else []
    shares = [(share.unit.number, share.turn, share.sharers) for share in task.shares]
    return Finished(task.number, shares, outcome, inputs, checksums)


def still_holds(units: Sequence[Unit], inputs: str | None, checksums: dict[Path, str]) -> bool:
    """Runs on a worker. Whether the units are unchanged, and the files that the task wrote intact."""
    if inputs is None or fingerprint(units) != inputs:
        return False
    with suppress(OSError):
        return all(checksum(path) == expected for path, expected in checksums.items())
    return False


def fingerprint(units: Sequence[Unit]) -> str | None:
    """Of all that their rows depend on, or None if a change to some file might not show.

    What a metadata file or a corpus.toml says of a file is among that file's own fields.
    """
    hasher = blake3()
    for unit in units:
        group = unit.group
        if (identities := _identities(group.files)) is None:
            return None
        fields = [tuple(file) for file in group.files]
        hasher.update(ascii((group.options, group.exclusions, fields, identities)).encode())
    return hasher.hexdigest()


def _identities(files: Sequence[SourceFile]) -> list[tuple[int, int]] | None:
    """The inode and change time of each local file. Machines number a shared device differently."""
    statuses = []
    for file in _with_sidecars(files):
        if isinstance(file.content, bytes):
            continue
        if is_url(file.location):
            if not _STRONG_VERSION.fullmatch(str(file.stamp)):
                return None
        elif os.name == "nt":  # There Python gives the time of creation in place of the change.
            return None
        else:
            try:
                statuses.append(os.stat(file.location))
            except OSError:  # The task will say what is wrong.
                return None
    if statuses and not has_settled(Identity.of(max(statuses, key=lambda one: one.st_ctime_ns))):
        return None
    return [(one.st_ino, one.st_ctime_ns) for one in statuses]


def _with_sidecars(files: Sequence[SourceFile]) -> Iterator[SourceFile]:
    for file in files:
        yield file
        if file.sidecar:
            yield file.sidecar
