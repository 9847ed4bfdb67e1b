"""A folder for unfinished work. One that a killed process left is cleared away by the next."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

PREFIX = ".attestrum-work-"
_LOCK = "lock"


@contextmanager
def workspace(parent: Path) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    for other in parent.glob(f"{PREFIX}*"):
        _clear_if_abandoned(other)
    folder = parent / f"{PREFIX}{os.urandom(8).hex()}"
    folder.mkdir()
    try:
        with FileLock(folder / _LOCK):
            (folder / "files").mkdir()
            yield folder / "files"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _clear_if_abandoned(folder: Path) -> None:
    with suppress(Timeout, OSError):
        if (folder / "files").exists():  # Made under the lock, so its owner has held it.
            with FileLock(folder / _LOCK, timeout=0):
                pass
            shutil.rmtree(folder)
