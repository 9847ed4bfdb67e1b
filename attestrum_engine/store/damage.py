"""Telling a damaged part of a store from a system that can't read it just now."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from attestrum_engine.base.files import raise_if_system_error

_MOST_BATCH_BYTES = 1 << 26
_FAULTS = (pa.ArrowException, OSError, MemoryError, IndexError, ValueError, OverflowError)


class Damaged(Exception):
    """A part is gone, or is not what was written. This never leaves the store's code."""


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """A block that reads `path`. It raises `Damaged`, or an InputError if the system fails."""
    try:
        yield
    except _FAULTS as error:
        # A damaged length can ask for terabytes. Memory is short only if a sound one would fail.
        if not (isinstance(error, pa.ArrowMemoryError) and _has_room()):
            raise_if_system_error(path, error)
        raise Damaged from error


def _has_room() -> bool:
    try:
        pa.allocate_buffer(_MOST_BATCH_BYTES)
    except MemoryError:
        return False
    return True
