"""Finding a store, and reading documents from it. Every read is checked against its id."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np
from blake3 import blake3

from attestrum_engine.base.errors import (
    InputError,
    SchemaError,
    UsageError,
    VerificationError,
    reading,
)
from attestrum_engine.base.file_kinds import is_file, is_store
from attestrum_engine.base.files import Identity, PathLike, identity_of, read_small
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.base.names import CATALOG, SEGMENTS, STORE_FOLDER, STORE_MARKER
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.store import purged
from attestrum_engine.store.catalog import Catalog
from attestrum_engine.store.damage import Damaged, decoding
from attestrum_engine.store.packs import PIECE_BYTES, Pack, pack_path, split
from attestrum_engine.store.purged import PurgedIds
from attestrum_engine.store.segment import Segment, segment_names
from attestrum_engine.store.tables import release

Pieces = Callable[[], Iterator[bytes]]
"""Reads a document that may be too large for memory. It may raise `Damaged`."""

VERSION = 1
ADVICE = Message(
    "Sealing the corpus without ",
    Option("store", None),
    " keeps its content, and ",
    Option("store", ...),
    " names a store elsewhere.",
)
NO_STORE = Message(f"There is no {STORE_FOLDER} store here. ", ADVICE)
MENDING = "Sealing the corpus again mends the store"


class Copy(Protocol):
    """`Pieces` that can start at any piece."""

    def __call__(self, first: int = 0) -> Iterator[bytes]: ...


class NotStored(InputError):
    """No store at hand has a copy of the document."""


class Purged(NotStored):
    """Its bytes were erased on purpose."""


class Store:
    """Our packs, and the Rust tool's file for each document, which may share the folder."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        marker = self.folder / STORE_MARKER
        with reading(folder):
            if not is_store(self.folder):
                raise UsageError(f"{folder}: is not a content store. `attestrum seal` makes one.")
            if not is_file(marker):
                return
        try:
            version = json.loads(read_small(marker, 4096))["version"]
        except (ValueError, KeyError, TypeError, RecursionError):
            right = purged.VERSION if self._has_purged_list() else VERSION
            raise InputError(
                f'{marker}: is damaged. It should hold only {{"version":{right}}}.'
            ) from None
        if version not in (VERSION, purged.VERSION):
            raise SchemaError(
                f"{folder}: is a store of version {version}, and this release reads "
                f"{VERSION} and {purged.VERSION}."
            )
        if version == purged.VERSION and not self._has_purged_list():
            raise SchemaError(
                f"{folder}: is a store of version {version}, which lists its purged documents, "
                f"and {purged.list_path(Path())} is missing. {purged.REPAIR}"
            )

    def _has_purged_list(self) -> bool:
        with reading(self.folder):
            return is_file(purged.list_path(self.folder))

    def purged(self) -> PurgedIds:
        """The purged ids, read anew each time, since a purge may run beside any reader."""
        return PurgedIds(self.folder)

    def require_unpurged(self, document_id: str) -> None:
        if document_id in self.purged():
            raise Purged(f"It was purged from the store {self.folder}.")

    def segments(self) -> Iterator[Path]:
        return (self.folder / SEGMENTS / name for name in segment_names(self.folder))

    def identities(self) -> list[Identity] | None:
        """The state of each file that a read depends on. None with loose copies, which are too many."""
        if self.has_loose_copies():
            return None
        try:
            files = [one for folder in self.segments() for one in sorted(folder.iterdir())]
            if self._has_purged_list():
                files.append(purged.list_path(self.folder))
            return list(map(identity_of, files))
        except OSError:
            return None

    def lists(self, wanted: ids.Ids, segments: Iterable[Path] | None = None) -> ids.Mask:
        """Which of the sorted ids have a copy, sound or not. `segments` narrows the search."""
        listed = np.zeros(len(wanted), bool)
        for folder in self.segments() if segments is None else segments:
            segment = Segment(folder)
            for positions, _ in segment.matches(wanted):
                listed[positions] = True
                release(wanted, segment.ids, segment.entries)
        if self.has_loose_copies():
            for position in np.flatnonzero(~listed):
                listed[position] = bool(self.loose_copy(wanted[position].tobytes().hex()))
        return listed

    def copies(self, document_id: str, progress: Progress = unwatched) -> Iterator[Copy]:
        """A document's copies, the likely ones first. Only taking them all costs a full search."""
        if document_id in self.purged():
            return
        wanted, names = ids.from_bytes(bytes.fromhex(document_id)), segment_names(self.folder)
        if loose := self.loose_copy(document_id):
            yield loose
        likely = Catalog(self.folder / CATALOG).holders(wanted, names)
        for done, name in enumerate(dict.fromkeys([*likely, *names])):
            progress(Status("Searching the store", done, len(names), "files"))
            segment = Segment(self.folder / SEGMENTS / name)
            for _, entries in segment.matches(wanted):
                yield partial(packed_pieces, segment.folder, *entries[0].tolist())

    def has_loose_copies(self) -> bool:
        return (self.folder / "cas").exists()

    def loose_copy(self, document_id: str) -> Copy | None:
        path = loose_path(self.folder, document_id)
        with reading(path):
            return partial(loose_pieces, path) if is_file(path) else None


def loose_path(store: Path, document_id: str) -> Path:
    return store.joinpath("cas", "blake3", document_id[:2], document_id[2:4], f"{document_id}.bin")


def packed_pieces(folder: Path, place: int, size: int, first: int = 0) -> Iterator[bytes]:
    return Pack(pack_path(folder, split(place)[0])).pieces(place, size, first)


def loose_pieces(path: Path, first: int = 0) -> Iterator[bytes]:
    with decoding(path), open(path, "rb") as file:
        file.seek(first * PIECE_BYTES)
        yield from iter(partial(file.read, PIECE_BYTES), b"")


def stores_for(manifest: Path, named: PathLike | None = None) -> list[Store]:
    """The named store. Or those in the manifest's folder and above it, then the working folder's.

    One that can't be read, such as another user's, is an error only if there is no other.
    """
    if named is not None:
        return [Store(named)]
    stores, faults = _stores_in_reach(manifest)
    if faults and not stores:
        raise faults[0]
    return stores


def stores_of_versions(manifests: Sequence[Manifest], named: PathLike | None = None) -> list[Store]:
    """The stores of all these versions, each once, and the newest version's first."""
    stores = (store for one in reversed(manifests) for store in stores_for(one.path, named))
    return _distinct(stores)


def _distinct(stores: Iterable[Store]) -> list[Store]:
    return list({store.folder.resolve(): store for store in stores}.values())


def every_store_for(manifest: Path, named: PathLike | None = None) -> list[Store]:
    """As `stores_for`, but each only once, and none may be passed over."""
    if named is not None:
        return [Store(named)]
    stores, faults = _stores_in_reach(manifest)
    if faults:
        raise InputError(faults[0].message, " Or name one store with ", Option("store", ...), ".")
    return _distinct(stores)


def _stores_in_reach(manifest: Path) -> tuple[list[Store], list[InputError]]:
    places = dict.fromkeys([*manifest.absolute().parents, *manifest.resolve().parents, Path.cwd()])
    stores, faults = [], []
    for place in places:
        try:
            with suppress(UsageError):  # There is none here.
                stores.append(Store(place / STORE_FOLDER))
        except InputError as fault:
            faults.append(fault)
    return stores, faults


def content(
    stores: Sequence[Store], document_id: str, progress: Progress = unwatched
) -> Iterator[bytes]:
    """A document's bytes. None is given out until all have been seen to match the id."""
    sizes: list[int] = []
    copy, store = sound_copy(
        stores, document_id, progress, lambda copy: _is_sound(copy, document_id, sizes, progress)
    )
    return _read_again(copy, store, document_id, sum(sizes))


def sound_copy(
    stores: Sequence[Store], document_id: str, progress: Progress, is_sound: Callable[[Copy], bool]
) -> tuple[Copy, Store]:
    """The first copy that `is_sound`, and its store. Without one, the error says why."""
    damaged = []
    for store in stores:
        for copy in store.copies(document_id, progress):
            if is_sound(copy):
                return copy, store
            damaged.append(store.folder)
    for store in stores:  # Only now, since a purge may have emptied a copy while it was read.
        store.require_unpurged(document_id)
    if damaged:
        raise VerificationError(
            f"{damaged[0]}: its copy of {document_id} is damaged: it does not match its id. "
            f"{MENDING}."
        )
    if not stores:
        raise NotStored(NO_STORE)
    raise NotStored(f"It is not in the store {stores[0].folder}. ", ADVICE)


def _is_sound(copy: Pieces, document_id: str, sizes: list[int], progress: Progress) -> bool:
    """Whether a copy hashes to the id. It leaves the size of each piece in `sizes`."""
    hasher = blake3()
    sizes.clear()
    try:
        for number, piece in enumerate(copy()):
            progress(Status("Checking", number, number + 1))
            hasher.update(piece)
            sizes.append(len(piece))
    except Damaged:
        return False
    return hasher.hexdigest() == document_id


def _read_again(copy: Pieces, store: Store, document_id: str, size: int) -> Iterator[bytes]:
    """The pieces of a copy that was checked. It fails if a purge has emptied that since."""
    with suppress(Damaged):
        for piece in copy():
            size -= len(piece)
            yield piece
        if not size:
            return
    store.require_unpurged(document_id)
    raise InputError(f"{store.folder}: changed while it was being read.")
