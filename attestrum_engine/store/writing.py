"""Adding one seal's documents to a store, as a segment that appears whole or not at all."""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.base.errors import UsageError, writing
from attestrum_engine.base.file_kinds import is_file, is_store
from attestrum_engine.base.files import checksum, restrict, sync
from attestrum_engine.base.messages import Option
from attestrum_engine.base.names import CATALOG, SEGMENTS, STORE_FOLDER, STORE_MARKER
from attestrum_engine.base.progress import Progress
from attestrum_engine.base.workspace import workspace
from attestrum_engine.manifest import ids
from attestrum_engine.store import catalog, purged
from attestrum_engine.store.erasing import Erased, erase
from attestrum_engine.store.packs import DRAFT, PACK_SHIFT, Places, Written, pack_path, repack
from attestrum_engine.store.reading import VERSION, Store
from attestrum_engine.store.segment import (
    CHECKSUMS_FILE,
    ENTRY,
    IDS_FILE,
    PLACES_FILE,
    Segment,
    checksum_lines,
    segment_names,
)
from attestrum_engine.store.tables import ID, find, read_rows

_LOST, _PURGED, _RESTORING = "lost", "purged", "restoring"
TOLERATED_WASTE = 0.01
"""Tasks can't see each other's documents. A pack with more repeats than this is written again."""


class AlreadyStored:
    """What a task need not store: what the store had when the seal began, unless it proved lost.

    What was purged counts as stored, unless the seal is restoring it.
    """

    def __init__(self, segment: Path) -> None:
        self._catalog = catalog.Catalog(segment.with_name(CATALOG))
        self._lost = read_rows(segment.with_name(_LOST), ID)
        self._purged = read_rows(segment.with_name(_PURGED), ID)
        self._is_restoring = segment.with_name(_RESTORING).exists()

    def among(self, wanted: ids.Ids) -> ids.Mask:
        held = self._catalog.may_hold(wanted) & ~find(self._lost, wanted)[1]
        held[purged.among(self._purged, wanted)] = not self._is_restoring
        return held


class NewSegment:
    def __init__(self, opened: Store, folder: Path, *, restore: bool) -> None:
        self.opened, self.store, self.folder = opened, opened.folder, folder
        known = opened.purged()
        with folder.with_name(_PURGED).open("wb") as file:
            file.writelines(some.tobytes() for some in purged.steps(known.ids))
        self._last_purge, self._is_restoring = known.identity, restore and len(known) > 0
        if self._is_restoring:
            folder.with_name(_RESTORING).touch()
        self.had_content = any(folder.with_name(CATALOG).iterdir()) or len(known) > 0
        self.restored = self.purged_meanwhile = 0
        """Of its `documents`, those that are no longer purged, and those that it had to erase."""
        self._checksums: dict[str, str] = {}
        self.documents = 0
        self._steps = ids.Steps()
        self._repeats: defaultdict[int, list[NDArray[np.void]]] = defaultdict(list)

    @property
    def purges(self) -> object:
        """Stands for what the tasks leave out as purged."""
        return self._last_purge, self._is_restoring

    def has_new_purges(self) -> bool:
        return self.opened.purged().identity != self._last_purge

    def index(self, stored: ids.Ids, places: Places, sizes: NDArray[np.uint64]) -> None:
        """Take the next stored documents in order of id. The first of equal ones is the one kept."""
        entries = np.empty(len(places), ENTRY)
        entries["place"], entries["size"] = places, sizes
        firsts = self._steps.next(stored) > 0
        with writing(self.store):
            for name, values in (IDS_FILE, stored), (PLACES_FILE, entries):
                with (self.folder / name).open("ab") as file:
                    file.write(values.compress(firsts, axis=0).data)
        self.documents += int(firsts.sum())
        repeats = entries[~firsts]
        packs = repeats["place"] >> PACK_SHIFT
        for pack in np.unique(packs).tolist():
            self._repeats[pack].append(repeats[packs == pack])

    def earlier_holders(self, wanted: ids.Ids) -> Iterator[Path]:
        """The segments that may have had any of the ids when the seal began."""
        known = catalog.Catalog(self.folder.with_name(CATALOG))
        names = known.holders(wanted, segment_names(self.store))
        return (self.store.absolute() / SEGMENTS / name for name in names)

    def keep(self, packs: Sequence[Written | None]) -> list[Callable[[], tuple[str, str]]]:
        """Take the pack that each task wrote, if any.

        Returns the work that will rid packs of their repeats. Give its results to `commit`.
        """
        rewrites: list[Callable[[], tuple[str, str]]] = []
        with writing(self.store):
            for number, pack in enumerate(packs):
                if pack is not None:
                    path = (self.folder / pack.name).rename(pack_path(self.folder, number))
                    self._checksums[path.name] = pack.checksum
                    repeats = np.concatenate([np.empty(0, ENTRY), *self._repeats[number]])
                    if repeats["size"].sum() > pack.content_bytes * TOLERATED_WASTE:
                        rewrites.append(partial(repack, path, repeats["place"], repeats["size"]))
        return rewrites

    def commit(self, rewritten: Iterable[tuple[str, str]], progress: Progress) -> None:
        if not self.documents:
            return
        segments = self.store / SEGMENTS
        with writing(self.store):
            checksums = self._checksums | dict(rewritten)
            checksums[PLACES_FILE] = checksum(self.folder / PLACES_FILE)
            (self.folder / CHECKSUMS_FILE).write_bytes(checksum_lines(checksums))
            for path in self.folder.iterdir():
                if path.suffix == DRAFT:  # From a worker that died, and whose work was done again.
                    path.unlink()
                else:
                    restrict(path, like=segments)
                    sync(path)
            restrict(self.folder, like=segments)
            sync(self.folder)
            self._heed_new_purges(self.folder)
            kept = self.folder.rename(segments / os.urandom(12).hex())
            sync(segments)
            # A purge that began just before the rename may not have seen the segment.
            if self._is_restoring or self.has_new_purges():
                with purged.locked(self.store, progress):
                    self._heed_new_purges(kept)
                    if self._is_restoring:
                        self.restored = purged.remove(self.store, Segment(kept).ids)
            catalog.update(self.store, self.folder.with_name(CATALOG), [kept.name])

    def _heed_new_purges(self, folder: Path) -> None:
        """A purge that ran beside this seal has the last word, even over one that restores."""
        known = self.opened.purged()
        if known.identity != self._last_purge:
            self._last_purge, self._is_restoring = known.identity, False
            self.purged_meanwhile = int(known.among(Segment(folder).ids).sum())
            if self.purged_meanwhile:
                erase(folder, known.ids, Erased())


@contextmanager
def new_segment(
    store: Path, lost: Path | None = None, *, restore: bool = False
) -> Iterator[NewSegment]:
    """`lost` is a file of sorted ids that are to be stored, whatever the store seems to have.

    With `restore`, so are the ids that were purged.
    """
    with ExitStack() as stack:
        with writing(store):
            opened = open_or_create(store)
            scratch = stack.enter_context(workspace(store / SEGMENTS)).absolute()
            catalog.update(store, scratch / CATALOG, segment_names(store))
            if lost:
                shutil.copyfile(lost, scratch / _LOST)
            else:
                (scratch / _LOST).touch()
            (scratch / "segment").mkdir()
            segment = NewSegment(opened, scratch / "segment", restore=restore)
        yield segment


def open_or_create(store: Path) -> Store:
    if not is_file(store / STORE_MARKER):
        _create(store)
    opened = Store(store)
    (store / SEGMENTS).mkdir(mode=0o700, exist_ok=True)
    if not (store / CATALOG).exists():
        (store / CATALOG).mkdir(exist_ok=True)
        restrict(store / CATALOG, like=store / SEGMENTS)
    return opened


def _create(store: Path) -> None:
    """A folder that the user made keeps its mode. What we make in it is private all the same."""
    store.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Another seal may be making the same store.
    others = {name for name in os.listdir(store) if name[0] != "."}
    others -= {STORE_MARKER, SEGMENTS, CATALOG}
    if others and not is_store(store) and store.name != STORE_FOLDER:
        raise UsageError(
            f"{store}: holds other files, and is not a store. Give ",
            Option("store"),
            " a new folder.",
        )
    (store / SEGMENTS).mkdir(mode=0o700, exist_ok=True)
    if not (store / ".gitignore").exists():
        _put(store, ".gitignore", b"*\n")
    if not (store / STORE_MARKER).exists():
        write_marker(store, VERSION)


def write_marker(store: Path, version: int) -> None:
    _put(store, STORE_MARKER, b'{"version":%d}\n' % version)


def _put(store: Path, name: str, data: bytes) -> None:
    with workspace(store / SEGMENTS) as scratch:
        (scratch / name).write_bytes(data)
        restrict(scratch / name, like=store / SEGMENTS)
        sync(scratch / name)
        (scratch / name).replace(store / name)
    sync(store)
