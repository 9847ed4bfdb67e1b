"""Adding one seal's documents to a store, as a segment that appears whole or not at all."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.errors import UsageError, writing
from attestrum_engine.files import sync
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.names import STORE_FOLDER, STORE_MARKER
from attestrum_engine.store.packs import DRAFT, PACK_SHIFT, Places, pack_path, repack
from attestrum_engine.store.reading import SEGMENTS, VERSION, Store, is_store
from attestrum_engine.store.segment import ENTRY, IDS_FILE, PLACES_FILE
from attestrum_engine.workspace import workspace

TOLERATED_WASTE = 0.01
"""Tasks can't see each other's documents. A pack with more repeats than this is written again."""


class NewSegment:
    def __init__(self, store: Path, folder: Path) -> None:
        self.store, self.folder = store, folder
        self.documents = 0
        self._last_id = ids.from_bytes(b"")
        self._repeats: defaultdict[int, list[NDArray[np.void]]] = defaultdict(list)

    def index(self, stored: ids.Ids, places: Places, sizes: NDArray[np.uint64]) -> None:
        """Take the next stored documents in order of id. The first of equal ones is the one kept."""
        entries = np.empty(len(places), ENTRY)
        entries["place"], entries["size"] = places, sizes
        firsts = ids.steps(stored, self._last_id) > 0
        self._last_id = stored[-1:].copy()
        with writing(self.store):
            for name, values in (IDS_FILE, stored[firsts]), (PLACES_FILE, entries[firsts]):
                with (self.folder / name).open("ab") as file:
                    file.write(values.data)
        self.documents += int(firsts.sum())
        repeats = entries[~firsts]
        packs = repeats["place"] >> PACK_SHIFT
        for pack in np.unique(packs).tolist():
            self._repeats[pack].append(repeats[packs == pack])

    def keep(self, packs: Sequence[tuple[str | None, int]]) -> list[Callable[[], None]]:
        """Take the file that each task wrote, if any, with the bytes of content in it.

        Returns the work that will rid packs of their repeats. Run it before `commit`.
        """
        rewrites: list[Callable[[], None]] = []
        with writing(self.store):
            for number, (name, size) in enumerate(packs):
                if name is not None:
                    path = (self.folder / name).rename(pack_path(self.folder, number))
                    repeats = np.concatenate([np.empty(0, ENTRY), *self._repeats[number]])
                    if repeats["size"].sum() > size * TOLERATED_WASTE:
                        rewrites.append(partial(repack, path, repeats["place"], repeats["size"]))
        return rewrites

    def commit(self) -> None:
        if not self.documents:
            return
        with writing(self.store):
            for path in self.folder.iterdir():
                if path.suffix == DRAFT:  # From a worker that died, and whose work was done again.
                    path.unlink()
                else:
                    sync(path)
            sync(self.folder)
            self.folder.rename(self.store / SEGMENTS / os.urandom(12).hex())
            sync(self.store / SEGMENTS)


@contextmanager
def new_segment(store: Path) -> Iterator[NewSegment]:
    with ExitStack() as stack:
        with writing(store):
            _create(store)
            Store(store)
            folder = stack.enter_context(workspace(store / SEGMENTS))
        yield NewSegment(store, folder.absolute())


def _create(store: Path) -> None:
    if (store / STORE_MARKER).exists():
        return
    # Hidden files may be another seal's drafts of the two files below.
    others = [path for path in store.glob("[!.]*") if path.name not in (STORE_MARKER, SEGMENTS)]
    if others and not is_store(store) and store.name != STORE_FOLDER:
        raise UsageError(
            f"{store}: holds other files, and is not a store. Give --store a new folder."
        )
    with workspace(store) as scratch:
        for name, data in (".gitignore", b"*\n"), (STORE_MARKER, b'{"version":%d}\n' % VERSION):
            if not (store / name).exists():
                (scratch / name).write_bytes(data)
                sync(scratch / name)
                (scratch / name).replace(store / name)
    sync(store)
