"""A pack is an Arrow IPC file: one binary column, in small batches that zstd compresses apart.

A place is a document's pack, batch and row in one number. A document larger than a piece takes
the only row of as many batches as it needs, one after another.
"""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from blake3 import blake3
from numpy.typing import NDArray

from attestrum_engine.store.damage import Damaged, decoding

Places = NDArray[np.uint64]

PACK_SHIFT, BATCH_SHIFT = 44, 16
DRAFT = ".draft"
BATCH_BYTES = 1 << 19
PIECE_BYTES = 1 << 22
_ROW_OVERHEAD = 16  # Counted toward a batch's size, so that its rows always fit their 16 bits.
_SCHEMA = pa.schema([pa.field("content", pa.binary(), nullable=False)])


def pack_path(folder: Path, number: int) -> Path:
    return folder / f"{number}.arrow"


def draft_path(folder: Path) -> Path:
    """A new name each time, since a cluster may run a task twice."""
    return folder / f"{os.urandom(8).hex()}{DRAFT}"


def split(place: int) -> tuple[int, int, int]:
    pack, rest = divmod(place, 1 << PACK_SHIFT)
    return pack, *divmod(rest, 1 << BATCH_SHIFT)


class Written(NamedTuple):
    """A pack that is still a draft."""

    name: str
    content_bytes: int
    checksum: str


class _HashedFile(io.BufferedWriter):
    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path, "wb"))
        self.hasher = blake3()

    def write(self, data: Any) -> int:
        self.hasher.update(memoryview(data).cast("B"))
        return super().write(data)


class PackWriter:
    def __init__(self, path: Path, number: int) -> None:
        self._next_place = number << PACK_SHIFT
        self._file = _HashedFile(path)
        options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 1), use_threads=False)
        self._writer = pa.ipc.new_file(self._file, _SCHEMA, options=options)

    def add(
        self, contents: pa.BinaryArray, rows: NDArray[np.intp], sizes: NDArray[np.uint64]
    ) -> Places:
        """The documents at `rows`, which have these `sizes`. None is larger than a piece."""
        places = np.empty(len(rows), np.uint64)
        batches = np.cumsum(sizes + _ROW_OVERHEAD) // BATCH_BYTES
        for start, stop in pairwise([*np.unique(batches, return_index=True)[1], len(rows)]):
            first = self._write(contents.take(rows[start:stop]))
            places[start:stop] = first + np.arange(stop - start, dtype=np.uint64)
        return places

    def add_large(self, pieces: Iterable[bytes]) -> int:
        place = self._next_place
        for piece in pieces:
            self.write([piece])
        return place

    def write(self, contents: Sequence[bytes] | pa.BinaryArray) -> int:
        """One batch. Returns the place of its first row."""
        if isinstance(contents, pa.Array):
            # Copied, since Arrow pads a slice with what follows it, such as an excluded document.
            contents = pa.concat_arrays([contents])
        return self._write(contents)

    def _write(self, contents: Sequence[bytes] | pa.BinaryArray) -> int:
        self._writer.write_batch(pa.record_batch([contents], schema=_SCHEMA))
        self._next_place += 1 << BATCH_SHIFT
        return self._next_place - (1 << BATCH_SHIFT)

    def close(self) -> str:
        """Returns the file's checksum."""
        with self._file:
            self._writer.close()
        return self._file.hasher.hexdigest()


class Pack:
    """Whatever reads one raises `Damaged` if it is gone or can't be decoded."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with decoding(path):
            self._reader = pa.ipc.open_file(
                pa.OSFile(os.fsencode(path)), options=pa.ipc.IpcReadOptions(use_threads=False)
            )
        self.batches: int = self._reader.num_record_batches

    def column(self, number: int) -> pa.Array:
        with decoding(self._path):
            return checked_column(self._reader.get_batch(number))

    def batch(self, number: int) -> list[bytes]:
        contents: list[bytes] = self.column(number).to_numpy(zero_copy_only=False).tolist()
        return contents

    def pieces(self, place: int, size: int, first: int = 0) -> Iterator[bytes]:
        _, batch, row = split(place)
        for number in range(batch + first, batch + piece_count(size)):
            contents = self.batch(number)
            if row >= len(contents):
                raise Damaged
            yield contents[row]


def checked_column(batch: pa.RecordBatch) -> pa.Array:
    batch.validate(full=True)
    column = batch.column(0)
    if column.type != pa.binary() or column.null_count:
        column = column.cast(pa.binary()).fill_null(b"")
    return column


def piece_count(size: int) -> int:
    return max(1, -(-size // PIECE_BYTES))


def repack(path: Path, places: Places, sizes: NDArray[np.uint64]) -> tuple[str, str]:
    """Empty the documents at `places`, and return the pack's name and new checksum.

    Every other document keeps its place.
    """
    emptied: dict[int, list[int]] = {}
    for place, size in zip(places.tolist(), sizes.tolist(), strict=True):
        _, batch, row = split(place)
        for number in range(batch, batch + piece_count(size)):
            emptied.setdefault(number, []).append(row)
    draft = draft_path(path.parent)
    pack, writer = Pack(path), PackWriter(draft, 0)
    for number in range(pack.batches):
        contents = pack.batch(number)
        for row in emptied.get(number, ()):
            contents[row] = b""
        writer.write(contents)
    checksum = writer.close()
    del pack  # Windows does not replace an open file.
    draft.replace(path)
    return path.name, checksum
