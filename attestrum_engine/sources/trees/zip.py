"""zip, in the order of its central directory."""

import copy
import io
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from attestrum_engine.base.errors import cause
from attestrum_engine.sources.documents import recorded_name
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.trees.archive import Kind, MemberHeader, in_sequence, member_name

_DAMAGE = (zipfile.BadZipFile, NotImplementedError, ValueError)
_DEFLATE64 = 9  # What Windows writes for large files.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_LONGEST_LINK = 4096
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_USUAL_FLAGS = 0x80E  # The level of compression, sizes that follow the data, and UTF-8 names.
_SMALL = 1 << 16


@contextmanager
def opened(file: SourceFile) -> Iterator["_Reader"]:
    with file.open() as raw, file.seekable(raw) as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except _DAMAGE as error:
            raise EOFError(cause(error)) from error
        with archive:
            yield _Reader(file, raw, stream, archive)


class _Reader:
    def __init__(
        self, file: SourceFile, raw: Stream, stream: Stream, archive: zipfile.ZipFile
    ) -> None:
        self._file, self._raw, self._stream, self._archive = file, raw, stream, archive
        self._has_read = False

    def bytes_read(self) -> int:
        return self._raw.tell() if self._has_read else 0

    def headers(self) -> Iterator[MemberHeader]:
        for position, info in enumerate(self._archive.infolist()):
            if info.filename.endswith("/"):
                continue
            name, content = member_name(info.filename), _Content(position, self, info)
            if stat.S_ISLNK(info.external_attr >> 16):
                target = content.open().read(_LONGEST_LINK).decode(errors="surrogateescape")
                yield MemberHeader(name, Kind.SYMBOLIC_LINK, 0, content, recorded_name(target))
            else:
                yield MemberHeader(name, Kind.FILE, info.file_size, content)

    def read_usual(self, info: zipfile.ZipInfo) -> bytes | None:
        """A small and sound member, without zipfile's cost for each. Any other is left to zipfile."""
        is_usual = info.compress_type in _METHODS[:2] and not info.flag_bits & ~_USUAL_FLAGS
        if (
            not is_usual
            or max(info.compress_size, info.file_size) > _SMALL
            or info.header_offset < 0
        ):
            return None
        self._has_read = True
        self._stream.seek(info.header_offset)
        header = self._stream.read(_LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size)
        mark, name_length, extra_length = _LOCAL_HEADER.unpack(header)
        rest = self._stream.read(name_length + extra_length + info.compress_size)
        if mark != b"PK\3\4" or rest[:name_length] != info.orig_filename.encode():
            return None
        data = rest[name_length + extra_length :]
        if info.compress_type == zipfile.ZIP_DEFLATED:
            data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, info.file_size + 1)
        return data if (len(data), zlib.crc32(data)) == (info.file_size, info.CRC) else None

    def open(self, info: zipfile.ZipInfo) -> "IO[bytes] | _Deflate64":
        self._has_read = True
        if info.flag_bits & 1:
            raise self._file.fault(f"the member {info.filename} is encrypted")
        if info.compress_type in _METHODS:
            return self._archive.open(info)
        if info.compress_type == _DEFLATE64:
            return _Deflate64(self._archive, info)
        method = zipfile.compressor_names.get(info.compress_type, f"method {info.compress_type}")  # type: ignore[attr-defined]
        raise self._file.fault(
            f"the member {info.filename} is compressed with {method}, which is not read here. "
            "Unpack the archive, and seal the folder"
        )


class _Content(NamedTuple):
    position: int
    reader: _Reader
    info: zipfile.ZipInfo

    def read(self) -> bytes:
        if self.info.compress_type == _DEFLATE64:
            return self.open().read()
        try:
            if (data := self.reader.read_usual(self.info)) is not None:
                return data
            return self.reader.open(self.info).read(self.info.file_size + 1)
        except _DAMAGE as error:
            raise EOFError(cause(error)) from error

    def open(self) -> "io.BufferedReader[Any]":
        stream = None

        def read(size: int) -> bytes:
            nonlocal stream
            try:
                stream = stream or self.reader.open(self.info)
                return stream.read(size)
            except _DAMAGE as error:
                raise EOFError(cause(error)) from error

        return in_sequence(read)


class _Deflate64:
    _STEP = (
        1024  # The inflater takes no limit on its output, and this many bytes give 30 MB at most.
    )

    def __init__(self, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> None:
        import inflate64

        stored = copy.copy(info)  # So zipfile gives the compressed bytes, and checks no CRC.
        stored.compress_type, stored.file_size = zipfile.ZIP_STORED, info.compress_size
        del stored.CRC
        self._compressed, self._inflater = archive.open(stored), inflate64.Inflater()
        self._info, self._ready = info, io.BytesIO()
        self._size = self._crc = 0

    def read(self, size: int) -> bytes:
        while not (data := self._ready.read(size)):
            step = self._compressed.read(self._STEP)
            if not step or self._size > self._info.file_size:
                if (self._size, self._crc) != (self._info.file_size, self._info.CRC):
                    raise zipfile.BadZipFile(f"Bad CRC-32 for file {self._info.filename!r}")
                return b""
            piece = self._inflater.inflate(step)
            self._size, self._crc = self._size + len(piece), zlib.crc32(piece, self._crc)
            self._ready = io.BytesIO(piece)
        return data
