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
from attestrum_engine.store.catalog import Catalog
from attestrum_engine.store.damage import Damaged, decoding
from attestrum_engine.store.packs import PIECE_BYTES, Pack, pack_path, split
from attestrum_engine.store.segment import Segment, segment_names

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
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f'{marker}: is damaged. It should hold only {{"version":{VERSION}}}.'
            ) from None
        if version != VERSION:
            raise SchemaError(
                f"{folder}: is a store of version {version}, and this release reads {VERSION}."
            )

    def segments(self) -> Iterator[Path]:
        return (self.folder / SEGMENTS / name for name in segment_names(self.folder))

    def identities(self) -> list[Identity] | None:
        """Of all its segments' files. None if there are loose copies, which are too many to list."""
        if self.has_loose_copies():
            return None
        try:
            return [
                identity_of(one) for folder in self.segments() for one in sorted(folder.iterdir())
            ]
        except OSError:
            return None

    def lists(self, wanted: ids.Ids, segments: Iterable[Path] | None = None) -> ids.Mask:
        """Which of the sorted ids have a copy, sound or not. `segments` narrows the search."""
        listed = np.zeros(len(wanted), bool)
        for folder in self.segments() if segments is None else segments:
            for positions, _ in Segment(folder).matches(wanted):
                listed[positions] = True
        if self.has_loose_copies():
            for position in np.flatnonzero(~listed):
                listed[position] = bool(self.loose_copy(wanted[position].tobytes().hex()))
        return listed

    def copies(self, document_id: str, progress: Progress = unwatched) -> Iterator[Copy]:
        """The likely ones first. Only a caller who takes them all pays for a full search."""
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
    places = dict.fromkeys([*manifest.absolute().parents, *manifest.resolve().parents, Path.cwd()])
    stores, faults = [], []
    for place in places:
        try:
            with suppress(UsageError):  # There is none here.
                stores.append(Store(place / STORE_FOLDER))
        except InputError as fault:
            faults.append(fault)
    if faults and not stores:
        raise faults[0]
    return stores


def content(
    stores: Sequence[Store], document_id: str, progress: Progress = unwatched
) -> Iterator[bytes]:
    """A document's bytes. None is given out until all have been seen to match the id."""
    found = sound_copy(
        stores, document_id, progress, lambda copy: _is_sound(copy, document_id, progress)
    )
    return _read_again(*found)


def sound_copy(
    stores: Sequence[Store], document_id: str, progress: Progress, is_sound: Callable[[Copy], bool]
) -> tuple[Copy, Store]:
    damaged = []
    for store in stores:
        for copy in store.copies(document_id, progress):
            if is_sound(copy):
                return copy, store
            damaged.append(store.folder)
    if damaged:
        raise VerificationError(
            f"{damaged[0]}: its copy of {document_id} is damaged: it does not match its id. "
            f"{MENDING}."
        )
    if not stores:
        raise NotStored(NO_STORE)
    raise NotStored(f"It is not in the store {stores[0].folder}. ", ADVICE)


def _is_sound(copy: Pieces, document_id: str, progress: Progress) -> bool:
    hasher = blake3()
    try:
        for number, piece in enumerate(copy()):
            progress(Status("Checking", number, number + 1))
            hasher.update(piece)
    except Damaged:
        return False
    return hasher.hexdigest() == document_id


def _read_again(copy: Pieces, store: Store) -> Iterator[bytes]:
    try:
        yield from copy()
    except Damaged as error:
        raise InputError(f"{store.folder}: changed while it was being read.") from error
