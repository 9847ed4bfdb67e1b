"""The index: answers that were worked out before, in the user's own cache folder.

An entry has checksums, and a key that holds the question, the identity of each file that it is
about, and the version of the code. So whatever happens to the folder, an entry is right or it is
missed, and no failure to read or write one is ever an error.
"""

import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple, Protocol, Self, TypeVar

import msgspec
import platformdirs
import polars as pl
import pyarrow as pa
from blake3 import blake3

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.files import Identity, has_settled, sync
from attestrum_engine.base.index_entry import DRAFT_TAG, Draft, Missed, read_entry
from attestrum_engine.base.installation import installation

T = TypeVar("T")

USUAL_MEGABYTES = 10_000
COMPILED_BYTES = 10**8
ABANDONED_SECONDS = 3600
PIECE_ROWS = 1 << 17
_OUR_NAMES = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]{8}\.tmp)?")


class Subject(Protocol):
    @property
    def identities(self) -> Sequence[Identity] | None:
        """Of its files, or None if they are only here for now."""


class _Entry(NamedTuple):
    used: float
    size: int
    path: str


@dataclass(frozen=True)
class Index:
    folder: Path | None = None
    """None keeps nothing."""
    most_bytes: int = 0
    subject: tuple[object, ...] = ()
    outlives_releases: bool = False
    """Whether its questions name all the code that an answer depends on."""

    @classmethod
    def of_user(cls, cache: bool = True) -> "Index":
        if not cache:
            return NO_INDEX
        megabytes = os.environ.get("ATTESTRUM_CACHE_MB", "").strip() or str(USUAL_MEGABYTES)
        if not re.fullmatch("[0-9]{1,12}", megabytes):
            raise UsageError(f"ATTESTRUM_CACHE_MB is {megabytes}, which is no number of megabytes.")
        return cls(cache_folder() / "index", int(megabytes) * 10**6)

    @classmethod
    def of_compiled_code(cls) -> Self:
        """Beside the index, or where Numba is told to keep its own."""
        home = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder()).absolute()
        room = 0 if os.environ.get("ATTESTRUM_CACHE_MB", "").strip() == "0" else COMPILED_BYTES
        return cls(home / "compiled", room, outlives_releases=True)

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

    def kept(
        self,
        question: object,
        work_out: Callable[[], T],
        dump: Callable[[T], Iterable[bytes]],
        load: Callable[[Iterator[bytes]], T],
    ) -> T:
        with suppress(Missed):
            return load(self.read(question))
        answer = work_out()
        self.write(question, dump(answer))
        return answer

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

    def has(self, question: object) -> bool:
        """Only a hint: the entry may be damaged, or gone in a moment."""
        return self.folder is not None and os.path.isfile(self.folder / self._key(question))

    def read(self, question: object) -> Iterator[bytes]:
        """The entry's pieces. This may raise `Missed` at any of them, and after the last."""
        if self.folder is None:
            raise Missed
        yield from read_entry(self.folder, self._key(question))

    def write(self, question: object, pieces: Iterable[bytes]) -> None:
        with self.writing(question) as draft:
            for piece in pieces if draft.is_open else ():
                draft.add(piece)

    @contextmanager
    def writing(self, question: object) -> Iterator[Draft]:
        """The entry appears if the block ends without an error, and if there is room."""
        draft = Draft(self._key(question))
        try:
            if self.folder and self.most_bytes:
                draft.open(self.folder, self.most_bytes // 2)
            yield draft
            if draft.finish() and self.folder:
                _make_room(self.folder, self.most_bytes, draft.size)
        finally:
            draft.discard()

    def _key(self, question: object) -> str:
        maker = None if self.outlives_releases else _maker()
        return blake3(ascii((maker, self.subject, question)).encode()).hexdigest()


NO_INDEX = Index()
_untrimmed: dict[Path, int] = {}
"""The bytes that this process has added to a folder since it last looked at the whole."""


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
    for folder in cache_folder() / "index", Index.of_compiled_code().folder:
        with suppress(OSError), os.scandir(folder) as listing:
            for one in listing:
                if one.name.endswith(f".{tag}.tmp"):
                    with suppress(OSError):
                        os.unlink(one.path)


def clear_index() -> None:
    """All of it, since an entry's name does not tell which texts it was worked out from."""
    with suppress(FileNotFoundError, NotADirectoryError):
        folder = cache_folder() / "index"
        for name in filter(_OUR_NAMES.fullmatch, os.listdir(folder)):
            (folder / name).unlink(missing_ok=True)
        sync(folder)


def cache_folder() -> Path:
    home = os.environ.get("ATTESTRUM_CACHE") or platformdirs.user_cache_dir("attestrum", False)
    return Path(os.path.expanduser(home)).absolute()


def frame_bytes(frame: pl.DataFrame) -> bytes:
    """pyarrow's writer would add all the texts of the frame that this one was cut from."""
    return frame.write_ipc_stream(None, compat_level=pl.CompatLevel.newest()).getvalue()


def frame_buffers(frame: pl.DataFrame) -> list[bytes]:
    """As `frame_bytes`, in parts that are the frame's own memory. For one that is cut from none."""
    table, buffers = frame.to_arrow(compat_level=pl.CompatLevel.newest()), list[bytes]()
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


def _make_room(folder: Path, most_bytes: int, added: int) -> None:
    """Listing the folder after each entry would be quadratic, so some room is kept free."""
    spare = most_bytes // 100
    _untrimmed[folder] = _untrimmed.get(folder, spare) + added
    if _untrimmed[folder] > spare:
        _untrimmed[folder] = 0
        _trim(folder, most_bytes - spare)


def _trim(folder: Path, most_bytes: int) -> None:
    """Remove what was used longest ago, and what a killed run left."""
    entries = []
    with suppress(OSError), os.scandir(folder) as listing:
        for one in listing:
            with suppress(OSError):
                if _OUR_NAMES.fullmatch(one.name):
                    status = one.stat(follow_symlinks=False)
                    entries.append(_Entry(status.st_mtime, max(status.st_size, 4096), one.path))
    total = sum(entry.size for entry in entries)
    for entry in sorted(entries):
        is_abandoned = entry.path.endswith(".tmp") and entry.used < time.time() - ABANDONED_SECONDS
        if total > most_bytes or is_abandoned:
            with suppress(OSError):
                os.unlink(entry.path)
            total -= entry.size


def _maker() -> tuple[object, ...]:
    return *installation(), pl.__version__
