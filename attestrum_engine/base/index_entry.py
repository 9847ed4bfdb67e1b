"""An entry of the index: a file of pieces, whose checksums also cover its key and earlier pieces."""

import os
import shutil
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from isal.isal_zlib import crc32

SPARE_BYTES = 1 << 30  # Of the disk, left for others.
DRAFT_TAG = os.urandom(4).hex()
"""In the name of each entry that this process is writing."""

_HEAD = struct.Struct("<qI")
"""A piece's length, or -1 after the last, and the checksum so far."""


class Missed(Exception):
    pass


class Draft:
    """An entry that is being written. It gives up quietly."""

    def __init__(self, key: str) -> None:
        self._key, self._checksum = key, crc32(key.encode())
        self._file: BinaryIO | None = None
        self._path, self._room, self.size = Path(), 0, 4096

    @property
    def is_open(self) -> bool:
        return self._file is not None

    def open(self, folder: Path, most_bytes: int) -> None:
        with suppress(OSError):
            folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            folder.mkdir(0o700, exist_ok=True)
            if _is_private(folder):
                free = shutil.disk_usage(folder).free
                self._room = min(most_bytes, max(free - SPARE_BYTES, free // 16))
                self._path = folder / f"{self._key}.{DRAFT_TAG}.tmp"
                self._file = open(self._path, "xb", opener=_private_file)  # noqa: SIM115
                self._file.write(self._key.encode())

    def add(self, *parts: bytes) -> None:
        """One piece, which is read back as its parts joined."""
        length = sum(map(len, parts))
        self._room -= length + _HEAD.size
        self.size += length + _HEAD.size
        if self._file is None or self._room < 0:
            self.discard()
            return
        for part in parts:
            self._checksum = crc32(part, self._checksum)
        try:
            self._file.writelines([_HEAD.pack(length, self._checksum), *parts])
        except OSError:
            self.discard()

    def finish(self) -> bool:
        if self._file is None:
            return False
        try:
            self._file.write(_HEAD.pack(-1, self._checksum))
            self._file.close()
            self._path.replace(self._path.with_name(self._key))
        except OSError:
            return False
        return True

    def discard(self) -> None:
        if self._file is not None:
            with suppress(OSError):
                self._file.close()
            with suppress(OSError):
                self._path.unlink()
            self._file = None


def read_entry(folder: Path, key: str) -> Iterator[bytes]:
    try:
        if not _is_private(folder):
            raise Missed
        with _opened(folder / key) as file:
            with suppress(OSError):
                os.utime(folder / key)
            yield from _pieces(file, key)
    except (OSError, struct.error):
        raise Missed from None


def _pieces(file: BinaryIO, key: str) -> Iterator[bytes]:
    size, checksum = os.fstat(file.fileno()).st_size, crc32(key.encode())
    if file.read(len(key)) != key.encode():
        raise Missed
    while True:
        length, expected = _HEAD.unpack(file.read(_HEAD.size))
        if length == -1 and expected == checksum:
            return
        if not 0 <= length <= size:
            raise Missed
        piece = file.read(length)
        checksum = crc32(piece, checksum)
        if checksum != expected or len(piece) != length:
            raise Missed
        yield piece


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    if not stat.S_ISREG(path.lstat().st_mode):  # Opening a pipe would wait for ever.
        raise Missed
    with path.open("rb") as file:
        yield file


def _private_file(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _is_private(folder: Path) -> bool:
    """Whoever else can write there could put answers into our mouth."""
    if sys.platform == "win32":
        return True
    status = folder.stat()
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022
