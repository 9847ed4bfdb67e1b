"""Reading a store in parts, one for each task. Each batch is decoded once, each document checked."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from blake3 import blake3
from numpy.typing import NDArray

from attestrum_engine.base.errors import InputError
from attestrum_engine.base.files import Identity, identity_of
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.arrays import offsets_of
from attestrum_engine.manifest.hashing.digests import digests_of
from attestrum_engine.manifest.schema import DIGEST
from attestrum_engine.store.damage import Damaged
from attestrum_engine.store.packs import BATCH_SHIFT, PIECE_BYTES, Pack, pack_path, split
from attestrum_engine.store.reading import Pieces, loose_path, loose_pieces, packed_pieces

COPY = np.dtype([("place", "<u8"), ("size", "<u8"), ("position", "<i8"), ("id", np.uint8, 32)])
"""A stored copy of a document. `position` is where its id stands among the wanted ones."""
Copies = NDArray[np.void]

Stored = Iterator[tuple[ids.Indices, "pa.Array | Pieces"]]
"""Some rows of a part's copies, and their unchecked content."""

SPAN_SHIFT = BATCH_SHIFT + 5
"""A part lies within one span of 32 batches, so it stays the same as other documents come and go."""

SCHEMA = pa.schema(
    [
        pa.field("document_id", DIGEST, nullable=False),
        pa.field("content", pa.binary(), nullable=False),
        pa.field("size_bytes", pa.uint64(), nullable=False),
        pa.field("offset", pa.uint64(), nullable=False),
    ]
)


class CheckedDocuments(NamedTuple):
    """Documents whose stored bytes hash to their ids: some small ones, or one large one."""

    positions: ids.Indices
    document_ids: ids.Ids
    sizes: NDArray[np.uint64]
    content: "pa.Array | Pieces"
    sha256s: ids.Ids
    """Empty unless they were asked for."""

    def batches(self) -> Iterator[pa.RecordBatch]:
        if isinstance(self.content, pa.Array):
            yield self._batch(self.content, 0)
            return
        hasher, offset = blake3(), 0
        with suppress(Damaged):
            for piece in self.content():
                hasher.update(piece)
                yield self._batch(pa.array([piece], pa.binary()), offset)
                offset += len(piece)
        if hasher.digest() != (expected := self.document_ids.tobytes()):
            raise InputError(
                f"{expected.hex()}: was purged, or changed in the store, while it was being read."
            )

    def _batch(self, content: pa.Array, offset: int) -> pa.RecordBatch:
        offsets = np.full(len(content), offset, np.uint64)
        columns = [ids.to_arrow(self.document_ids), content, self.sizes, offsets]
        return pa.record_batch(columns, schema=SCHEMA)


class Part:
    """Wanted documents that lie together. Iterate over it for their batches.

    It holds no content and no open file, so it can be sent to any worker that sees the store.
    """

    def __init__(self, path: Path, copies: Copies) -> None:
        self.path, self.copies = path, copies
        self.damaged = np.zeros(len(copies), bool)
        """Which copies have been read, and did not match their ids."""
        self.tags = np.zeros(0, np.uint8)
        """A byte for each copy, if whoever asked for them has one to send along."""

    @property
    def key(self) -> str:
        """A digest of its documents' ids in order, whichever store has them."""
        return blake3(self.copies["id"].tobytes()).hexdigest()

    @property
    def is_damaged(self) -> bool:
        """Whether a document was left out of the batches so far."""
        return bool(self.damaged.any())

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        for found in self.sound():
            yield from found.batches()

    def sound(self, *, with_sha256: bool = False) -> Iterator[CheckedDocuments]:
        """The documents that match their ids. The others are marked as `damaged`."""
        return (sound for _, sound in self.sound_rows(with_sha256=with_sha256))

    def sound_rows(
        self, wanted: ids.Mask | None = None, *, with_sha256: bool = False, joined_bytes: int = 0
    ) -> Iterator[tuple[ids.Indices, CheckedDocuments]]:
        """As `sound`, with their rows of `copies`. A batch with no `wanted` copy is not decoded.

        Batches are joined until they have `joined_bytes`, since each costs some time under the GIL.
        """
        chosen = np.arange(len(self.copies)) if wanted is None else np.flatnonzero(wanted)
        if not len(chosen):
            return
        for rows, content in _joined(self._stored(chosen), joined_bytes):
            copies = self.copies.take(rows)
            hashed = hash_small if isinstance(content, pa.Array) else _hash_large
            digests, sha256s, sizes = hashed(content, with_sha256)
            expected = np.ascontiguousarray(copies["id"])
            sound = CheckedDocuments(
                copies["position"], expected, sizes, content, ids.from_bytes(sha256s)
            )
            if digests == expected.tobytes():
                yield rows, sound
                continue
            agree = np.zeros(len(rows), bool)
            if digests:
                agree = (ids.from_bytes(digests) == expected).all(axis=1)
            self.damaged[rows[~agree]] = True
            if agree.any():
                yield rows[agree], _only(sound, agree)

    def origin(self) -> tuple[Identity, int] | None:
        """The one file that holds it, as that now is, and which span of the file this is."""
        return None

    def _stored(self, chosen: ids.Indices) -> Stored:
        """The unchecked content of the `chosen` rows. Those that it can't read are marked `damaged`."""
        raise NotImplementedError


class PackPart(Part):
    """Neighbouring batches of one pack. The copies are in order of place."""

    def __init__(self, segment: Path, copies: Copies) -> None:
        super().__init__(pack_path(segment, split(int(copies["place"][0]))[0]), copies)

    def origin(self) -> tuple[Identity, int] | None:
        with suppress(OSError):
            return identity_of(self.path), int(self.copies["place"][0]) >> SPAN_SHIFT
        return None

    def _stored(self, chosen: ids.Indices) -> Stored:
        try:
            pack = Pack(self.path)
        except Damaged:
            self.damaged[chosen] = True
            return
        places, sizes = self.copies["place"], self.copies["size"]
        starts = np.flatnonzero(np.diff(places[chosen] >> BATCH_SHIFT)) + 1
        for start, stop in pairwise([0, *starts.tolist(), len(chosen)]):
            rows = chosen[start:stop]
            is_large = sizes[rows] > PIECE_BYTES
            if not is_large.all():
                yield from self._small(pack, rows[~is_large])
            for row in rows[is_large].tolist():
                pieces = partial(packed_pieces, self.path.parent, int(places[row]), int(sizes[row]))
                yield np.array([row]), pieces

    def _small(self, pack: Pack, rows: ids.Indices) -> Iterator[tuple[ids.Indices, pa.Array]]:
        places = self.copies["place"][rows]
        try:
            column = pack.column(split(int(places[0]))[1])
        except Damaged:
            self.damaged[rows] = True
            return
        within = places % (1 << BATCH_SHIFT)
        exists = within < len(column)
        self.damaged[rows[~exists]] = True
        if np.array_equal(within, np.arange(len(column))):
            yield rows, column
        elif exists.any():
            yield rows[exists], column.take(within[exists])


class LoosePart(Part):
    """Files in the Rust tool's layout, one for each document. `path` is the store."""

    def _stored(self, chosen: ids.Indices) -> Stored:
        small: dict[int, bytes] = {}
        for row, copy in zip(chosen.tolist(), self.copies[chosen], strict=True):
            pieces = partial(loose_pieces, loose_path(self.path, copy["id"].tobytes().hex()))
            if copy["size"] > PIECE_BYTES:
                yield np.array([row]), pieces
                continue
            try:
                small[row] = next(pieces(), b"")
            except Damaged:
                self.damaged[row] = True
        if small:
            yield np.array(list(small)), pa.array(list(small.values()), pa.binary())


def _joined(stored: Stored, least_bytes: int) -> Stored:
    """The same content, with small batches joined until each has `least_bytes`."""
    held: list[tuple[ids.Indices, pa.Array]] = []

    def together() -> tuple[ids.Indices, pa.Array]:
        rows, contents = zip(*held, strict=True)
        held.clear()
        content = contents[0] if len(contents) == 1 else pa.concat_arrays(contents)
        return np.concatenate(rows), content

    for rows, content in stored:
        if not isinstance(content, pa.Array):
            yield rows, content
            continue
        held.append((rows, content))
        if sum(one.total_values_length + 4 * len(one) for _, one in held) >= least_bytes:
            yield together()
    if held:
        yield together()


Hashes = tuple[bytes, bytes, NDArray[np.uint64]]
"""The BLAKE3 digests, the SHA-256 digests and the sizes."""


def hash_small(content: pa.Array, with_sha256: bool) -> Hashes:
    documents: list[bytes] = content.to_numpy(zero_copy_only=False).tolist() if with_sha256 else []
    sha256s = b"".join(sha256(document).digest() for document in documents)
    return digests_of(content).tobytes(), sha256s, np.diff(offsets_of(content)).astype(np.uint64)


def _hash_large(pieces: Pieces, with_sha256: bool) -> Hashes:
    hasher, second, size = blake3(), sha256(), 0
    try:
        for piece in pieces():
            hasher.update(piece)
            if with_sha256:
                second.update(piece)
            size += len(piece)
        digest = hasher.digest()
    except Damaged:  # Even if what came before was the whole document, its readers would fail.
        digest = b""
    return digest, second.digest() if with_sha256 else b"", np.array([size], np.uint64)


def _only(sound: CheckedDocuments, kept: ids.Mask) -> CheckedDocuments:
    assert isinstance(sound.content, pa.Array)
    return CheckedDocuments(
        sound.positions[kept],
        sound.document_ids[kept],
        sound.sizes[kept],
        sound.content.filter(kept),
        sound.sha256s[kept] if len(sound.sha256s) else sound.sha256s,
    )
