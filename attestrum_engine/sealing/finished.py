"""A finished task, with all that it takes to tell later whether its outcome still holds."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from blake3 import blake3

from attestrum_engine.base.errors import writing
from attestrum_engine.base.files import checksum, has_settled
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
    """The fingerprint of its units, as they were listed. Without one it is never reused."""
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
        if not _show_changes([*group.files, *(one.sidecar for one in group.files if one.sidecar)]):
            return None
        fields = list(zip(*group.files, strict=True))  # Quicker to spell than file after file.
        hasher.update(ascii((group.options, group.exclusions, fields)).encode())
    return hasher.hexdigest()


def _show_changes(files: Sequence[SourceFile]) -> bool:
    """Whether a later listing would describe the files otherwise, if any changed from now on."""
    last_change = max(file.changed_ns for file in files)
    if last_change and (os.name == "nt" or not has_settled(last_change)):
        return False  # On Windows, Python gives the time of creation in its place.
    return all(
        file.changed_ns
        or isinstance(file.content, bytes)
        or (isinstance(file.stamp, str) and _STRONG_VERSION.fullmatch(file.stamp))
        for file in files
    )
