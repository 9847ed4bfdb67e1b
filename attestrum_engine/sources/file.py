"""One file of a corpus, and reading it so that a damaged or changing file is always noticed."""

import io
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from lzma import LZMAError
from typing import IO, Any, NamedTuple, Protocol, cast

import pyarrow as pa
from isal import isal_zlib

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError, cause
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.base.remote.client import Entry, has_changed, open_remote
from attestrum_engine.base.remote.urls import is_url, shown
from attestrum_engine.manifest.recipe_rules import MEMBERS_AS_FILES, refusal
from attestrum_engine.sources.compression import compression_of, decompressing

Stream = IO[bytes]

_GZIP_DAMAGE = cast(type[Exception], isal_zlib.error)
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class Member(Protocol):
    """The bytes of a file in an archive. They can be read while the archive is open."""

    @property
    def position(self) -> int:
        """How many members come before it."""

    def read(self) -> bytes: ...

    def open(self) -> "io.BufferedReader[Any]": ...


class Caption(NamedTuple):
    field: str
    mime_type: str


class SourceFile(NamedTuple):
    location: str
    """An absolute path or a URL, so that it means the same to every worker. If the file has a
    `content`, this is only for messages."""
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
    content: bytes | Member | None = None
    """For a file that is not on a disk or a server of its own."""
    sidecar: "SourceFile | None" = None
    """The JSON file that labels it."""
    layout_fields: dict[str, object] | None = None
    """Further fields that its layout gives it, or each of its records."""
    caption: Caption | None = None
    """Set if it is not a file, but a field of a metadata file's row."""
    glob_prefix: str = ""
    """For an archive, what stands before its members' names when globs are matched."""
    inode: int = 0
    changed_ns: int = 0
    """Of a local file. These two show a change even if its size and time were put back."""

    @property
    def shown(self) -> str:
        if self.content is None and is_url(self.location):
            return shown(self.location)
        return self.location.removeprefix(os.getcwd() + os.sep)

    def fault(self, problem: str) -> InputError:
        return InputError(f"{self.shown}: ", problem, ".")

    def too_large(self, what: str) -> InputError:
        limit = limits.RECORD_BYTES // limits.MIB
        return self.fault(
            Message(
                f"{what} is over the limit of {limit} MiB. ",
                Option("whole_files", True),
                " has no limit",
            )
        )

    @contextmanager
    def reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except (
            EOFError,
            zlib.error,
            _GZIP_DAMAGE,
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
        with self.reporting_damage(), self._opened() as stream:
            if self.size < 1024:
                self._refuse_lfs_pointer(stream.peek())
            yield stream

    def _opened(self) -> AbstractContextManager["io.BufferedReader[Any]"]:
        if isinstance(self.content, bytes):
            return io.BufferedReader(io.BytesIO(self.content))
        if self.content is not None:
            return self.content.open()
        return _opened_url(self) if is_url(self.location) else _opened_path(self)

    def _refuse_lfs_pointer(self, start: bytes) -> None:
        if start.startswith(_LFS_POINTER) and self.size < 1024 and not self.caption:
            error = self.fault("is a Git LFS pointer, not the file itself. Run `git lfs pull`")
            if self.content is not None:
                refusal(MEMBERS_AS_FILES, error)
            raise error

    def changed(self) -> InputError:
        return self.fault("changed while it was being sealed. Seal again once it is at rest")

    @contextmanager
    def decompressed(self, raw: Stream) -> Iterator[Stream]:
        """All members or frames of a compressed file, whatever its name says."""
        if self.compression and not self.size:
            raise EOFError("it is empty")
        start = cast("io.BufferedReader[Any]", raw).peek(16)
        compression = compression_of(start) or self.compression
        if compression is None:
            yield raw
            return
        with decompressing(compression, raw, self.name, self.fault) as stream:
            yield stream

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
        if self.content is not None:
            data = self.content if isinstance(self.content, bytes) else self.content.read()
        elif is_url(self.location):
            with self.open() as stream:
                return stream.read(self.size)
        else:  # The fewest steps, since a corpus may have millions of small files.
            with self.reporting_damage(), open(self.location, "rb", io.DEFAULT_BUFFER_SIZE) as file:
                data = file.read(self.size)
                _require_unchanged(self, file.fileno())
        self._refuse_lfs_pointer(data)
        return data

    def pieces(self, size: int) -> Iterator[bytes]:
        with self.open() as stream:
            while piece := stream.read(size):
                yield piece


@contextmanager
def _opened_path(file: SourceFile) -> Iterator["io.BufferedReader[Any]"]:
    with io.BufferedReader(io.FileIO(file.location)) as stream:
        yield stream
        _require_unchanged(file, stream.fileno())


def _require_unchanged(file: SourceFile, descriptor: int) -> None:
    status = os.fstat(descriptor)
    if (status.st_size, status.st_mtime_ns) != (file.size, file.stamp):
        raise file.changed()


@contextmanager
def _opened_url(file: SourceFile) -> Iterator["io.BufferedReader[Any]"]:
    entry = Entry(file.location, file.size, str(file.stamp))
    with open_remote(entry) as stream:
        yield stream
    if has_changed(entry):
        raise file.changed()
