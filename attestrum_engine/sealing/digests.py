"""The two digests that a manifest has of each document: its BLAKE3 id, and SHA-256."""

from collections.abc import Callable
from hashlib import sha256
from itertools import pairwise

import numpy as np
import pyarrow as pa
from blake3 import blake3

from attestrum_engine.manifest import ids
from attestrum_engine.manifest.arrays import offsets_of
from attestrum_engine.manifest.hashing.digests import digests_of
from attestrum_engine.sources.document_bytes import DocumentBytes
from attestrum_engine.store.packs import PIECE_BYTES

PART_BYTES = 1 << 21  # Little enough to be in the processor's cache for the second digest.


def ids_and_checksums(
    contents: DocumentBytes, on_read: Callable[[int], None]
) -> tuple[ids.Ids, ids.Ids]:
    """`on_read` is told the size of each piece that is read from a file."""
    digests, checksums = np.empty((2, len(contents), 32), np.uint8)
    starts = np.unique(offsets_of(contents.small)[:-1] // PART_BYTES, return_index=True)[1]
    for start, stop in pairwise([*starts.tolist(), len(contents)]):
        part = contents.small[start:stop]
        digests[start:stop], checksums[start:stop] = digests_of(part), _checksums(part)
    for position, content in contents.large.items():
        hashers = blake3(), sha256()
        for piece in [content] if isinstance(content, bytes) else content.pieces(PIECE_BYTES):
            for hasher in hashers:
                hasher.update(piece)
            if piece is not content:
                on_read(len(piece))
        digests[position], checksums[position] = (ids.from_bytes(one.digest()) for one in hashers)
    return digests, checksums


def _checksums(documents: pa.BinaryArray) -> ids.Ids:
    values = documents.to_numpy(zero_copy_only=False).tolist()
    return ids.from_bytes(b"".join([sha256(value).digest() for value in values]))
