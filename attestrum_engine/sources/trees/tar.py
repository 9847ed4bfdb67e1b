"""tar. Reading its members in their order takes one pass, also through a compressed stream."""

import io
import re
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, Self

from attestrum_engine.base import limits
from attestrum_engine.base.errors import cause
from attestrum_engine.sources.documents import recorded_name
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.trees.archive import Kind, MemberHeader, in_sequence, member_name

MOST_REWINDS = 6
_USUAL_HEADER = re.compile(  # Of a regular file or a pax record, with no prefix to its name.
    rb"(?P<name>.{100}).{24}(?P<size>[0-7]{11})[ \0].{12}(?P<sum>[0-7]{6})\0 (?P<type>[0x]).{188}\0.{166}",
    re.DOTALL,
)


@contextmanager
def opened(file: SourceFile) -> Iterator["_Reader"]:
    with ExitStack() as resources:
        yield _Reader(file, _Source(file, resources))


class _StrictInfo(tarfile.TarInfo):
    """tarfile takes a cut-off or damaged header for the end of the archive. This does not."""

    __slots__ = ()

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        """Of a usual header, only what we use. Parsing it all takes most of a small member's time."""
        usual = _USUAL_HEADER.fullmatch(buf)
        # Adler-32 starts as one more than the sum of the bytes. The checksum counts as 8 spaces.
        halves = (zlib.adler32(buf[:148] + buf[156:256]), zlib.adler32(buf[256:]))
        if not usual or int(usual["sum"], 8) != sum(half & 0xFFFF for half in halves) - 2 + 8 * 32:
            return super().frombuf(buf, encoding, errors)
        info = cls(usual["name"].partition(b"\0")[0].decode(encoding, errors))
        info.size, info.type = int(usual["size"], 8), bytes(usual["type"])
        return info

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise EOFError(cause(error)) from error


class _Source:
    """The archive's bytes. A stream goes back by starting again, or if often, by a copy on disk."""

    def __init__(self, file: SourceFile, resources: ExitStack) -> None:
        self._file, self._resources = file, resources
        self._rewinds = 0
        self._open()

    def _open(self) -> None:
        self._raw = self._resources.enter_context(self._file.open())
        self._stream: Stream = self._resources.enter_context(self._file.decompressed(self._raw))
        self._can_seek = self._stream is self._raw and self._raw.seekable()
        self._position = 0

    def read(self, size: int) -> bytes:
        # tarfile reads an extended header whole, whatever size it claims.
        if not 0 <= size <= limits.RECORD_BYTES + tarfile.BLOCKSIZE:
            raise self._file.too_large("a member")
        data = self._stream.read(size)
        self._position += len(data)
        return data

    def tell(self) -> int:
        return self._position

    def bytes_read(self) -> int:
        return self._raw.tell()

    def seek(self, position: int) -> None:
        if position < self._position and not self._can_seek:
            self._rewind()
        if self._can_seek and position != self._position:
            self._position = self._stream.seek(position)
        while self._position < position and self.read(min(position - self._position, limits.MIB)):
            pass

    def _rewind(self) -> None:
        self._resources.close()
        self._open()
        self._rewinds += 1
        if self._rewinds > MOST_REWINDS:
            copy = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(self._stream, copy)
            copy.seek(0)
            self._stream, self._can_seek = copy, True


class _Reader:
    def __init__(self, file: SourceFile, source: _Source) -> None:
        self._file, self._source = file, source

    def bytes_read(self) -> int:
        return self._source.bytes_read()

    def headers(self) -> Iterator[MemberHeader]:
        position = 0
        try:
            archive = tarfile.TarFile(fileobj=self._source, tarinfo=_StrictInfo, encoding="utf-8")  # type: ignore[arg-type]
            while info := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                if info.size < 0 or archive.offset < info.offset_data:
                    raise EOFError("a member has a negative size")
                if not info.isdir():
                    content = _Content(position, self._source, archive, info)
                    name, target = member_name(info.name), recorded_name(info.linkname)
                    yield MemberHeader(name, _kind(info), info.size, content, target)
                    position += 1
        except (tarfile.TarError, ValueError, RecursionError) as error:
            raise EOFError(cause(error)) from error
        while padding := self._source.read(limits.MIB):  # To the end, where a checksum may wait.
            if padding.strip(b"\0"):
                raise self._file.fault("has more data after the archive's end")


def _kind(info: tarfile.TarInfo) -> Kind:
    if info.isreg():
        return Kind.FILE
    if info.islnk():
        return Kind.HARD_LINK
    return Kind.SYMBOLIC_LINK if info.issym() else Kind.SPECIAL


class _Content(NamedTuple):
    position: int
    source: _Source
    archive: tarfile.TarFile
    info: tarfile.TarInfo

    def read(self) -> bytes:
        if self.info.sparse is not None:
            return self.open().read()
        self.source.seek(self.info.offset_data)
        data = self.source.read(self.info.size)
        if len(data) < self.info.size:
            raise EOFError("unexpected end of data")
        return data

    def open(self) -> "io.BufferedReader[Any]":
        stream: Any = self.archive.extractfile(self.info)

        def read(size: int) -> bytes:
            try:
                return bytes(stream.read(size))
            except (tarfile.TarError, ValueError) as error:
                raise EOFError(cause(error)) from error

        return in_sequence(read)
