"""The BLAKE3 digest of each document in an array, by the quicker of two ways."""

from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from blake3 import blake3

from attestrum_engine.manifest.arrays import offsets_of
from attestrum_engine.manifest.ids import Ids, from_bytes

if TYPE_CHECKING:
    from attestrum_engine.manifest.hashing.nodes import NodeKernel

KERNEL_FROM_BYTES = 1 << 25
"""A process that has hashed this much is likely to hash enough more to pay for compiling."""
FEWEST_FOR_LANES = 16
LARGEST_FOR_LANES = 1 << 14
"""In bytes, on average. The `blake3` package fills the lanes with the chunks of a larger document."""

_compiling = Lock()
_hashed_bytes = 0


def expect(size: int) -> None:
    """About this many bytes are to come, and if they are many there is no need to wait and see."""
    global _hashed_bytes
    if size >= KERNEL_FROM_BYTES:
        _hashed_bytes = max(_hashed_bytes, size)


def digests_of(documents: pa.BinaryArray) -> Ids:
    """The array must be valid, and have no nulls."""
    global _hashed_bytes
    count, size = len(documents), documents.total_values_length
    if count < FEWEST_FOR_LANES or size > count * LARGEST_FOR_LANES:
        return digests_one_by_one(documents)
    _hashed_bytes += size
    if _hashed_bytes < KERNEL_FROM_BYTES or _compiling.locked():  # Rather than wait for it.
        return digests_one_by_one(documents)
    return digests_in_lanes(documents)


def digests_one_by_one(documents: pa.BinaryArray) -> Ids:
    hasher, digests = blake3(), []  # Resetting one is quicker than making one for each document.
    reset, update, digest = hasher.reset, hasher.update, hasher.digest
    for document in documents.to_numpy(zero_copy_only=False).tolist():
        reset()
        update(document)
        digests.append(digest())
    return from_bytes(b"".join(digests))


def digests_in_lanes(documents: pa.BinaryArray) -> Ids:
    with _compiling:
        kernel = _kernel()
    if kernel is None or not len(documents):
        return digests_one_by_one(documents)
    offsets = offsets_of(documents)
    data = np.frombuffer(documents.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
    return kernel.digests(data, offsets - offsets[0])


@cache
def _kernel() -> "NodeKernel | None":
    try:
        from attestrum_engine.manifest.hashing.nodes import NodeKernel

        return NodeKernel()
    except (ImportError, OSError):  # LLVM can't be loaded, or executable memory is denied.
        return None
