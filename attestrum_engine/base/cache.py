"""Folders of entries in the user's cache: the index, and compiled code.

No failure to read or write an entry is ever an error, and what was used longest ago goes first.
"""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import platformdirs
from blake3 import blake3

from attestrum_engine.base.index_entry import Draft, Missed, read_entry

T = TypeVar("T")

COMPILED_BYTES = 10**8
ABANDONED_SECONDS = 3600
ENTRY_NAMES = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]{8}\.tmp)?")

_untrimmed: dict[Path, int] = {}
"""The bytes that this process has added to a folder since it last looked at the whole."""


class _Entry(NamedTuple):
    used: float
    size: int
    path: str


@dataclass(frozen=True)
class Cache:
    """Each question must name all that its answer depends on."""

    folder: Path | None = None
    """None keeps nothing."""
    most_bytes: int = 0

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
        return blake3(ascii(question).encode()).hexdigest()


def compiled_code() -> Cache:
    """Beside the index, or where Numba is told to keep its own."""
    home = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder()).absolute()
    room = 0 if os.environ.get("ATTESTRUM_CACHE_MB", "").strip() == "0" else COMPILED_BYTES
    return Cache(home / "compiled", room)


def cache_folder() -> Path:
    """For a user who has no home, as in some containers, it is one that can never be made."""
    try:
        home = os.environ.get("ATTESTRUM_CACHE") or platformdirs.user_cache_dir("attestrum", False)
        return Path(home).expanduser().absolute()
    except RuntimeError:
        return Path(os.devnull, "attestrum")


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
                if ENTRY_NAMES.fullmatch(one.name):
                    status = one.stat(follow_symlinks=False)
                    entries.append(_Entry(status.st_mtime, max(status.st_size, 4096), one.path))
    total = sum(entry.size for entry in entries)
    for entry in sorted(entries):
        is_abandoned = entry.path.endswith(".tmp") and entry.used < time.time() - ABANDONED_SECONDS
        if total > most_bytes or is_abandoned:
            with suppress(OSError):
                os.unlink(entry.path)
            total -= entry.size
