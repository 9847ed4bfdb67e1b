"""tar, as WebDataset uses it: read as a stream, and never unpacked."""

import tarfile
from collections.abc import Iterator
from typing import Self

from attestrum_engine.base import limits
from attestrum_engine.base.errors import cause
from attestrum_engine.sources.documents import Item, member_place
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.options import Options


class _StrictInfo(tarfile.TarInfo):
    """tarfile takes a cut-off or damaged header for the end of the archive. This does not."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise EOFError(cause(error)) from error


class _Bounded:
    """tarfile reads an extended header whole, whatever size it claims."""

    def __init__(self, file: SourceFile, stream: Stream) -> None:
        self._file, self._stream = file, stream
        self._position = 0

    def read(self, size: int) -> bytes:
        if not 0 <= size <= limits.RECORD_BYTES + tarfile.BLOCKSIZE:
            raise self._file.too_large("a member")
        data = self._stream.read(size)
        self._position += len(data)
        return data

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        if position < self._position:
            raise EOFError("a member has a negative size")
        self.read(position - self._position)


def items(file: SourceFile, raw: Stream, options: Options) -> Iterator[Item]:
    with file.decompressed(raw) as stream:
        source = _Bounded(file, stream)
        try:
            archive = tarfile.TarFile(fileobj=source, tarinfo=_StrictInfo, encoding="utf-8")  # type: ignore[arg-type]
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                if member.size > limits.RECORD_BYTES:
                    raise file.too_large(f"the member {member.name}")
                if member.isreg() and (content := archive.extractfile(member)):
                    yield Item(content.raw.read(member.size), member_place(file, member.name), {})  # type: ignore[attr-defined]
        except (tarfile.TarError, ValueError, RecursionError) as error:
            raise EOFError(cause(error)) from error
        while padding := stream.read(1 << 20):  # To the end, where a checksum may be waiting.
            if padding.strip(b"\0"):
                raise file.fault("has more data after the archive's end")
