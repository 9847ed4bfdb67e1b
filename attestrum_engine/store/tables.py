"""Files of fixed-width rows, read without loading them, and the search of sorted ids."""

import mmap
import os
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from attestrum_engine.manifest import ids

ID = np.dtype((np.uint8, 32))
_MAPPED_FROM_BYTES = 1 << 16


def read_rows(path: Path, dtype: DTypeLike) -> NDArray[Any]:
    with path.open("rb") as file:
        return rows_in(file, dtype)


def rows_in(file: IO[bytes], dtype: DTypeLike) -> NDArray[Any]:
    """A file's whole rows. A large file is mapped, and holds a descriptor until they are dropped."""
    file.seek(0)
    size = os.fstat(file.fileno()).st_size
    data: bytes | mmap.mmap
    if size < _MAPPED_FROM_BYTES:
        data = file.read()
    else:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return np.frombuffer(data, dtype, len(data) // np.dtype(dtype).itemsize)


def release(*tables: NDArray[Any]) -> None:
    """Stop counting the pages read so far toward this process's memory. The rows stay usable."""
    for table in tables:
        owner: Any = table
        while isinstance(owner, np.ndarray | memoryview):
            owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
        if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            owner.madvise(mmap.MADV_DONTNEED)


def find(known: ids.Ids, wanted: ids.Ids) -> tuple[ids.Indices, ids.Mask]:
    """Each wanted id's position among the sorted `known` ones, and whether it really is there.

    Where damage has broken the order, NumPy's own search finds an id or not depending on the
    others that are wanted. This one always gives the same answer, so a seal and a reader agree.
    """
    positions = np.zeros(len(wanted), np.int64)
    if not len(known):
        return positions, np.zeros(len(wanted), bool)
    known_heads, heads = known.view(">u8")[:, 0], ids.heads(wanted)
    span = len(known)
    while span > 1:
        half = span // 2
        positions += half * (known_heads[positions + half] <= heads)
        span -= half
    found = (known.view(np.uint64)[positions] == wanted.view(np.uint64)).all(axis=1)
    for row in np.flatnonzero(~found & (known_heads[positions] == heads)).tolist():
        # Two ids that share their first eight bytes.
        positions[row] = max(0, ids.count_through(known, wanted[row].tobytes()) - 1)
        found[row] = np.array_equal(known[positions[row]], wanted[row])
    return positions, found
