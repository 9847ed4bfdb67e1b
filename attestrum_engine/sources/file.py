"""One file of a corpus, and reading it so that a damaged or changing file is always noticed."""

import io
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from lzma import LZMAError
from typing import IO, Any, NamedTuple, cast

import pyarrow as pa

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError, cause
from attestrum_engine.base.remote.urls import is_url, shown

Stream = IO[bytes]

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bzip2", ".xz": "xz"}
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class SourceFile(NamedTuple):
    location: str
    """An absolute path or a URL, so that it means the same to every worker."""
    name: str
    """Its path within its source, as the manifest records it."""
    size: int
    stamp: int | str
    """Changes when the file does."""
    format: str | None = None
    """The module in `formats` that reads it. None seals its bytes as they are."""
    compression: str | None = None
    labels: dict[str, object] | None = None
    """Fields from corpus.toml or from a metadata file."""
    is_named: bool = False
    """Whether it was named as a source itself, and not found in a folder or an archive."""

    @property
    def shown(self) -> str:
        if is_url(self.location):
            return shown(self.location)
        return self.location.removeprefix(os.getcwd() + os.sep)

    def fault(self, problem: str) -> InputError:
        return InputError(f"{self.shown}: {problem}.")

    def too_large(self, what: str) -> InputError:
        limit = limits.RECORD_BYTES // limits.MIB
        return self.fault(f"{what} is over the limit of {limit} MiB. --whole-files has no limit")

    @contextmanager
    def reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except (
            EOFError,
            zlib.error,
            LZMAError,
            pa.ArrowException,
            OSError,
            UnicodeError,
            RecursionError,
        ) as error:
            is_systems = isinstance(error, MemoryError) or getattr(error, "errno", None)
            kind = "can't be read" if is_systems else "is damaged or cut off"
            raise self.fault(f"{kind}: {cause(error)}") from error

    @contextmanager
    def open(self) -> Iterator[Stream]:
        opened = _opened
        if is_url(self.location):
            from attestrum_engine.sources.remote import opened
        with self.reporting_damage(), opened(self) as stream:
            if self.size < 1024 and stream.peek().startswith(_LFS_POINTER):
                raise self.fault("is a Git LFS pointer, not the file itself. Run `git lfs pull`")
            yield stream

    def changed(self) -> InputError:
        return self.fault("changed while it was being sealed. Seal again once it is at rest")

    @contextmanager
    def decompressed(self, raw: Stream) -> Iterator[Stream]:
        """All members or frames of a compressed file. Each of these readers notices a cut-off end."""
        damage: type[Exception] = EOFError
        stream: io.IOBase
        if self.compression is None:
            yield raw
            return
        if not self.size:
            raise EOFError("it is empty")
        if self.compression == "gzip":
            from isal import igzip, isal_zlib

            stream, damage = igzip.GzipFile(fileobj=raw), isal_zlib.error  # type: ignore[no-untyped-call, assignment]
        elif self.compression == "zstd":
            from attestrum_engine.sources.zstd import ZstdError, open_zstd

            stream, damage = open_zstd(raw), ZstdError
        elif self.compression == "bzip2":
            import bz2

            stream = bz2.BZ2File(raw)
        else:
            import lzma

            stream = lzma.LZMAFile(raw)  # noqa: SIM115
        try:
            with stream:
                yield cast(Stream, stream)
        except damage as error:
            raise EOFError(cause(error)) from error

    @contextmanager
    def seekable(self, raw: Stream) -> Iterator[Stream]:
        if self.compression is None and raw.seekable():
            yield raw
            return
        with self.decompressed(raw) as stream, tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield copy

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read(self.size)

    def pieces(self, size: int) -> Iterator[bytes]:
        with self.open() as stream:
            while piece := stream.read(size):
                yield piece


@contextmanager
def _opened(file: SourceFile) -> Iterator["io.BufferedReader[Any]"]:
    with io.BufferedReader(io.FileIO(file.location)) as stream:
        yield stream
        status = os.fstat(stream.fileno())
    if (status.st_size, status.st_mtime_ns) != (file.size, file.stamp):
        raise file.changed()
