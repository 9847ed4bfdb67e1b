"""The index: answers that were worked out before, in the user's own cache folder.

An entry has checksums, and a key that holds the question, the identity of each file that it is
about, and the version of the code. So whatever happens to the folder, an entry is right or it is
missed, and no failure to read or write one is ever an error.
"""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Protocol, Self, TypeVar

import msgspec
import polars as pl
import pyarrow as pa

from attestrum_engine.base.cache import ENTRY_NAMES, Cache, cache_folder, compiled_code
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.files import Identity, has_settled, sync
from attestrum_engine.base.index_entry import DRAFT_TAG
from attestrum_engine.base.installation import installation

T = TypeVar("T")

USUAL_MEGABYTES = 10_000
PIECE_ROWS = 1 << 17


class Subject(Protocol):
    @property
    def identities(self) -> Sequence[Identity] | None:
        """Of its files, or None if they are only here for now."""


@dataclass(frozen=True)
class Index(Cache):
    subject: tuple[object, ...] = ()

    @classmethod
    def of_user(cls, cache: bool = True) -> "Index":
        if not cache:
            return NO_INDEX
        megabytes = os.environ.get("ATTESTRUM_CACHE_MB", "").strip() or str(USUAL_MEGABYTES)
        if not re.fullmatch("[0-9]{1,12}", megabytes):
            raise UsageError(f"ATTESTRUM_CACHE_MB is {megabytes}, which is no number of megabytes.")
        return cls(cache_folder() / "index", int(megabytes) * 10**6)

    @classmethod
    def of_one_run(cls, folder: Path) -> Self:
        """In a private folder that goes when the work is done, so nothing is trimmed from it."""
        return cls(folder, sys.maxsize, (folder.name,))

    def about(self, *subjects: Subject) -> "Index":
        """The part that is about these files as they now are. Call it before reading them."""
        if self.folder is None or any(one.identities is None for one in subjects):
            return NO_INDEX
        return self.about_files([file for one in subjects for file in one.identities or ()])

    def about_files(self, identities: Sequence[Identity]) -> "Index":
        if self.folder is None or not all(has_settled(one.changed_ns) for one in identities):
            return NO_INDEX
        return replace(self, subject=(*self.subject, *identities))

    def within(self, name: object) -> "Index":
        return replace(self, subject=(*self.subject, name))

    def frame(self, question: object, work_out: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        return self.kept(
            question,
            work_out,
            _frame_pieces,
            lambda pieces: pl.concat(map(frame_from, pieces)),
        )

    def value(self, question: object, work_out: Callable[[], T], kind: type[T]) -> T:
        return self.kept(
            question,
            work_out,
            lambda answer: map(msgspec.msgpack.encode, [answer]),
            lambda pieces: msgspec.msgpack.decode(b"".join(pieces), type=kind),
        )

    def _key(self, question: object) -> str:
        return super()._key((_maker(), self.subject, question))


NO_INDEX = Index()


@contextmanager
def keeping_nothing() -> Iterator[None]:
    """Not even compiled code, which belongs to the whole process and its workers."""
    before = os.environ.get("ATTESTRUM_CACHE_MB", "")
    os.environ["ATTESTRUM_CACHE_MB"] = "0"
    try:
        yield
    finally:
        os.environ["ATTESTRUM_CACHE_MB"] = before


def discard_drafts(tag: str = DRAFT_TAG) -> None:
    """For a process that is ended in the middle of its work."""
    for folder in cache_folder() / "index", compiled_code().folder:
        with suppress(OSError), os.scandir(folder) as listing:
            for one in listing:
                if one.name.endswith(f".{tag}.tmp"):
                    with suppress(OSError):
                        os.unlink(one.path)


def clear_index() -> None:
    """All of it, since an entry's name does not tell which texts it was worked out from."""
    with suppress(FileNotFoundError, NotADirectoryError):
        folder = cache_folder() / "index"
        for name in filter(ENTRY_NAMES.fullmatch, os.listdir(folder)):
            (folder / name).unlink(missing_ok=True)
        sync(folder)


def frame_bytes(frame: pl.DataFrame) -> bytes:
    """pyarrow's writer would add all the texts of the frame that this one was cut from."""
    return frame.write_ipc_stream(None, compat_level=pl.CompatLevel.newest()).getvalue()


def frame_buffers(frame: pl.DataFrame) -> list[bytes]:
    """As `frame_bytes`, in parts that are the frame's own memory. For one that is cut from none."""
    return table_buffers(frame.to_arrow(compat_level=pl.CompatLevel.newest()))


def table_buffers(table: pa.Table) -> list[bytes]:
    buffers: list[bytes] = []
    sink = SimpleNamespace(write=buffers.append, closed=False)
    with pa.ipc.new_stream(pa.PythonFile(sink, "w"), table.schema) as writer:
        writer.write_table(table)
    return buffers


def frame_from(piece: bytes) -> pl.DataFrame:
    return pl.DataFrame(pa.ipc.open_stream(piece).read_all())


def _frame_pieces(frame: pl.DataFrame) -> Iterator[bytes]:
    """Even an empty frame has one, for its columns."""
    for start in range(0, max(1, len(frame)), PIECE_ROWS):
        yield frame_bytes(frame[start : start + PIECE_ROWS])


def _maker() -> tuple[object, ...]:
    return *installation(), pl.__version__
