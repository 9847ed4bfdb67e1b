"""On one machine, one worker at a time holds a very large record, so that their needs do not add up."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path

import pyarrow as pa

from attestrum_engine.base.workspace import lock_file

LARGE_BYTES = 1 << 25
"""Parsing a record takes several times its size."""

_WAIT_SECONDS = 0.05


class LargeRecordLock:
    def __init__(self, scratch: Path) -> None:
        self._path = scratch / f"large-{socket.gethostname()}"
        self._held: ExitStack | None = None

    def take(self) -> None:
        if self._held:
            return
        self._held = ExitStack()
        try:
            file = self._held.enter_context(self._path.open("ab"))
            while not _locked(file.fileno()):
                time.sleep(_WAIT_SECONDS)
        except OSError:
            pass  # A file system without locks costs memory, and nothing else.

    def release(self) -> None:
        if self._held:
            pa.default_memory_pool().release_unused()
            self._held.close()
            self._held = None


def _locked(descriptor: int) -> bool:
    try:
        lock_file(descriptor)
    except BlockingIOError:
        return False
    return True


_lock: ContextVar[LargeRecordLock] = ContextVar("large record lock")


@contextmanager
def one_at_a_time(scratch: Path) -> Iterator[LargeRecordLock]:
    """The worker releases the room after each block."""
    lock = LargeRecordLock(scratch)
    token = _lock.set(lock)
    try:
        yield lock
    finally:
        _lock.reset(token)
        lock.release()


def make_room(size: int) -> None:
    """A reader calls this before it holds a record of this size."""
    if size >= LARGE_BYTES and (lock := _lock.get(None)):
        lock.take()
