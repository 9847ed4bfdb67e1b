"""Taking the bytes of purged documents out of one segment. Every other document keeps its place.

Each file is replaced by one rename: the packs, then `places`, then `checksums`. Readers already
pass over the purged ids, and a checksum that is out of date only makes a seal look closer. So a
kill between any two steps harms nothing, and doing it all again finishes the work.
"""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from attestrum_engine.base.files import checksum, sync
from attestrum_engine.manifest import ids
from attestrum_engine.store.locating import Located, Locator, columns_of
from attestrum_engine.store.packs import DRAFT, PackWriter
from attestrum_engine.store.purged import among
from attestrum_engine.store.segment import (
    CHECKSUMS_FILE,
    ENTRY,
    ERASED,
    PLACES_FILE,
    STEP,
    Segment,
    checksum_lines,
)
from attestrum_engine.store.tables import release

Tick = Callable[[], None]
"""Called for each batch, so that the work can be cancelled."""


@dataclass
class Erased:
    packs: int = 0
    """How many were written again."""
    files: int = 0
    """How many of the Rust tool's were removed."""
    linked: list[Path] = field(default_factory=list)
    """Files whose bytes live on under another name, through a link."""
    unsearched: list[Path] = field(default_factory=list)
    """Damaged packs that were left alone, and whose unreadable part could hold a spare copy."""


def packs_in(segment: Path) -> list[Path]:
    if not segment.is_dir():
        return []
    # Unlike `glob`, this fails where it may not look.
    return sorted(path for path in segment.iterdir() if path.suffix == ".arrow" and path.is_file())


def erase(
    folder: Path, purged: ids.Ids, erased: Erased, on_pack: Callable[[Path], Tick] | None = None
) -> None:
    """Take the purged documents out of a segment. Only the packs that hold one are written again."""
    if not folder.is_dir():
        return
    _remove_drafts(folder)
    segment = Segment(folder)
    locator, before = Locator(segment, purged), segment.checksums()
    checksums = dict(before)

    def replace(path: Path, write: Callable[[Path], str]) -> None:
        # A new checksum would vouch for any damage that was copied, so a seal would not mend it.
        was_intact = checksums.pop(path.name, None) == checksum(path)
        with _replacing(path) as draft:
            written = write(draft)
        if was_intact:
            checksums[path.name] = written

    for path in packs_in(folder):
        tick = on_pack(path) if on_pack else lambda: None
        found = locator.locate(path, tick)
        if found.rows:
            if path.stat().st_nlink > 1:
                erased.linked.append(path)
            replace(path, partial(_write_pack, path, found, tick))
            erased.packs += 1
        elif found.is_partly_unread and (locator.lists_any or not segment.is_whole):
            erased.unsearched.append(path)
    lists_any = locator.lists_any
    del segment, locator  # Windows does not replace a mapped file.
    if lists_any:
        replace(folder / PLACES_FILE, partial(_write_places, folder, purged))
    if checksums != before:
        with _replacing(folder / CHECKSUMS_FILE) as draft:
            draft.write_bytes(checksum_lines(checksums))


def _write_pack(path: Path, found: Located, tick: Tick, draft: Path) -> str:
    """Copy a pack to `draft` with the found rows emptied, and return its checksum.

    A batch that can't be decoded is left with no rows. Its documents were lost already.
    """
    writer = PackWriter(draft, 0)
    for batch, column in enumerate(columns_of(path)):
        tick()
        contents = [] if column is None else column.to_numpy(zero_copy_only=False).tolist()
        for row in np.flatnonzero(found.rows.get(batch, ())).tolist():
            contents[row] = b""
        writer.write(contents)
    return writer.close()


def _write_places(folder: Path, purged: ids.Ids, draft: Path) -> str:
    """Copy the index to `draft` with the purged entries erased, and return its checksum."""
    segment = Segment(folder)
    shutil.copyfile(folder / PLACES_FILE, draft)  # With any entries whose ids were lost.
    with draft.open("r+b") as file:
        for start in range(0, len(segment.ids), STEP):
            entries = segment.entries[start : start + STEP].copy()
            entries[among(purged, segment.ids[start : start + STEP])] = np.array(ERASED, ENTRY)
            file.write(entries.tobytes())
            release(segment.entries)
    return checksum(draft)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A draft that replaces `path` after the block: durable, and with the old owner and mode."""
    target, draft = _target_and_draft(path)
    try:
        draft.touch(0o600)
        yield draft
        sync(draft)
        with suppress(OSError):  # Some file systems have no modes, and few may give a file away.
            shutil.copymode(target, draft)
            if sys.platform != "win32":
                os.chown(draft, -1, target.stat().st_gid)
                os.chown(draft, target.stat().st_uid, -1)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    sync(target.parent)


def _target_and_draft(path: Path) -> tuple[Path, Path]:
    """The real file and a draft beside it. A link may stand for a pack on another disk."""
    target = Path(os.path.realpath(path))
    return target, target.with_name(target.name + DRAFT)


def _remove_drafts(folder: Path) -> None:
    for path in list(folder.iterdir()):
        draft = path if path.suffix == DRAFT else _target_and_draft(path)[1]
        if os.path.lexists(draft):
            draft.unlink()
            sync(draft.parent)
