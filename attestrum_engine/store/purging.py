"""Purging ids from some stores: first they are listed as purged, and then their bytes go.

Each purge erases all that a store lists, and not only its own ids, so it finishes any that was
stopped. A seal that ends beside it either has its segment in place when the purge lists the
segments, or finds the longer list afterwards and erases the ids itself.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from attestrum_engine.base.errors import OutputError, cause
from attestrum_engine.base.files import sync
from attestrum_engine.base.names import SEGMENTS
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.workspace import clear_abandoned, clear_resumable, resumable_folders
from attestrum_engine.manifest import ids
from attestrum_engine.store import purged
from attestrum_engine.store.erasing import Erased, Tick, erase, packs_in
from attestrum_engine.store.reading import Store, loose_path
from attestrum_engine.store.writing import open_or_create, write_marker

_RUST_DRAFTS = "tmp/.attestrum-tmp.*"


def list_as_purged(stores: Sequence[Store], sorted_ids: ids.Ids, progress: Progress) -> None:
    for store in stores:
        with _writing(store, "No bytes were erased yet"):
            open_or_create(store.folder)  # The Rust tool's has none of our files.
            with purged.locked(store.folder, progress):
                purged.add(store.folder, sorted_ids)
                write_marker(store.folder, purged.VERSION)


def erase_listed(store: Store, erased: Erased, progress: Progress) -> list[Path]:
    """Erase the bytes of all that a store lists as purged.

    Returns the work folders that it could not clear: those of running seals, or other users.
    """
    state = "The documents read as purged, but their bytes are not all erased"
    with _writing(store, state), purged.locked(store.folder, progress):
        listed = store.purged().ids
        left = clear_abandoned(store.folder / SEGMENTS)
        unfinished = resumable_folders(store.folder / SEGMENTS)
        left += [folder for folder in unfinished if not clear_resumable(folder)]
        sync(store.folder / SEGMENTS)
        if store.has_loose_copies():
            _remove_loose(store.folder, listed, erased, progress)
        # `Store.segments` would take a folder that it can't list for an empty one.
        names = sorted(name for name in os.listdir(store.folder / SEGMENTS) if name[0] != ".")
        segments = [store.folder / SEGMENTS / name for name in names]
        on_pack = _reporter(segments, progress)
        for folder in segments:
            erase(folder, listed, erased, on_pack)
    return [folder for folder in left if folder.exists()]


def _remove_loose(store: Path, listed: ids.Ids, erased: Erased, progress: Progress) -> None:
    folders, done = set[Path](), 0
    for draft in store.glob(_RUST_DRAFTS):
        draft.unlink(missing_ok=True)
        folders.add(draft.parent)
    for some in purged.steps(listed):
        progress(Status("Erasing", done, len(listed), "documents"))
        for document_id in some:
            path = loose_path(store, document_id.tobytes().hex())
            try:
                status = path.lstat()
            except (FileNotFoundError, NotADirectoryError):
                continue
            if status.st_nlink > 1 or path.is_symlink():
                erased.linked.append(path)
            path.unlink()
            erased.files += 1
            folders.add(path.parent)
        done += len(some)
    for folder in folders:
        sync(folder)


def _reporter(segments: Sequence[Path], progress: Progress) -> Callable[[Path], Tick]:
    """What gives each pack a `Tick` that reports how many bytes lie before it."""
    starts, total = {}, 0
    for path in (path for folder in segments for path in packs_in(folder)):
        starts[path] = total
        total += path.stat().st_size

    def tick_for(path: Path) -> Tick:
        return partial(progress, Status("Erasing", starts.get(path, 0), total, "bytes"))

    return tick_for


@contextmanager
def _writing(store: Store, state: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"{error.filename or store.folder}: can't be written: {cause(error)}. {state}. "
            "Put that right, and purge again."
        ) from error
