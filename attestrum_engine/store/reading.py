"""Finding a store, and reading documents from it. Every read is checked against its id."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from blake3 import blake3

from attestrum_engine.errors import InputError, SchemaError, UsageError, VerificationError, reading
from attestrum_engine.files import PathLike, file_pieces, read_small
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.names import STORE_FOLDER, STORE_MARKER
from attestrum_engine.progress import Progress, Status, unwatched
from attestrum_engine.store.packs import Pack, pack_path, split
from attestrum_engine.store.segment import Segment

VERSION = 1
SEGMENTS = "segments"
_ADVICE = "Sealing the corpus without --no-store keeps its content, and --store DIR names a store elsewhere."
NO_STORE = f"There is no {STORE_FOLDER} store here. {_ADVICE}"
PACK_DAMAGE = (pa.ArrowException, OSError, IndexError, ValueError, OverflowError)


class Store:
    """Our packs, and the Rust tool's file for each document, which may share the folder."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        if not is_store(self.folder):
            raise UsageError(f"{folder}: is not a content store. `attestrum seal` makes one.")
        if (marker := self.folder / STORE_MARKER).exists():
            try:
                version = json.loads(read_small(marker, 4096))["version"]
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{marker}: is damaged.") from None
            if version != VERSION:
                raise SchemaError(
                    f"{folder}: is a store of version {version}, and this release reads {VERSION}."
                )

    def segments(self) -> list[Segment]:
        return [Segment(folder) for folder in sorted(self.folder.glob(f"{SEGMENTS}/[!.]*"))]

    def packed(self, wanted: ids.Ids) -> ids.Mask:
        held = np.zeros(len(wanted), bool)
        for segment in self.segments():
            held |= segment.find(wanted)[1]
        return held

    def holds(self, document_id: str) -> bool:
        return bool(self._copies(document_id))

    def pieces(self, document_id: str, progress: Progress = unwatched) -> Iterator[bytes]:
        """A document's bytes. None is given out until all have been seen to match the id."""
        copies = self._copies(document_id)
        if not copies:
            raise InputError(f"{self.folder}: does not hold the document {document_id}.")
        for copy in copies:
            with suppress(*PACK_DAMAGE):
                if digest_of(_watched(copy(), progress)).hex() == document_id:
                    break
        else:
            raise VerificationError(
                f"{self.folder}: its copy of {document_id} is damaged: it does not match its id."
            )
        with reading(self.folder):
            yield from copy()

    def loose_path(self, document_id: str) -> Path:
        return (
            self.folder
            / "cas"
            / "blake3"
            / document_id[:2]
            / document_id[2:4]
            / f"{document_id}.bin"
        )

    def _copies(self, document_id: str) -> list[Callable[[], Iterator[bytes]]]:
        copies: list[Callable[[], Iterator[bytes]]] = []
        for segment in self.segments():
            (position,), (found,) = segment.find(ids.from_bytes(bytes.fromhex(document_id)))
            if found:
                copies.append(
                    partial(_packed_pieces, segment.folder, *segment.entries[position].tolist())
                )
        if (loose := self.loose_path(document_id)).is_file():
            copies.append(partial(file_pieces, loose))
        return copies


def _packed_pieces(folder: Path, place: int, size: int) -> Iterator[bytes]:
    return Pack(pack_path(folder, split(place)[0])).pieces(place, size)


def _watched(pieces: Iterator[bytes], progress: Progress) -> Iterator[bytes]:
    for number, piece in enumerate(pieces):
        progress(Status("Checking", number, number + 1))
        yield piece


def digest_of(pieces: Iterator[bytes]) -> bytes:
    hasher = blake3()
    for piece in pieces:
        hasher.update(piece)
    return hasher.digest()


def is_store(folder: Path) -> bool:
    return (folder / STORE_MARKER).is_file() or (folder / "cas" / "blake3").is_dir()


def stores_for(manifest: Path, named: PathLike | None = None) -> list[Store]:
    """The named store. Or those in the manifest's folder and above it, then the working folder's."""
    if named is not None:
        return [Store(named)]
    places = dict.fromkeys([*manifest.absolute().parents, *manifest.resolve().parents, Path.cwd()])
    return [Store(place / STORE_FOLDER) for place in places if is_store(place / STORE_FOLDER)]


def content(
    stores: Sequence[Store], document_id: str, progress: Progress = unwatched
) -> Iterator[bytes]:
    """A document's bytes from the first store that has it."""
    for store in stores:
        if store.holds(document_id):
            return store.pieces(document_id, progress)
    raise InputError(
        f"It is not in the store {stores[0].folder}. {_ADVICE}" if stores else NO_STORE
    )
