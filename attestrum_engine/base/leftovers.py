"""What commands keep outside a store, and have worked out from its text. A purge clears it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from attestrum_engine.base.cache import cache_folder
from attestrum_engine.base.errors import writing
from attestrum_engine.base.index import clear_index
from attestrum_engine.base.workspace import clear_abandoned, clear_resumable, resumable_folder


@contextmanager
def noted(parent: Path, command: str) -> Iterator[None]:
    """Note in the user's cache that `command` has a resumable folder in `parent`, while it has."""
    folder = resumable_folder(parent, command)
    note = _notes() / sha256(os.fsencode(folder)).hexdigest()
    with ExitStack() as stack:
        with suppress(OSError):  # A cache that can't be written never stops a command.
            for missing in cache_folder(), note.parent:
                missing.mkdir(0o700, parents=True, exist_ok=True)
            note.write_bytes(os.fsencode(folder))
            stack.callback(_forget_if_gone, note, folder)
        yield


def clear_leftovers() -> list[Path]:
    """Clear the index and all work folders. Returns those that are in use, and so were left."""
    left = []
    with writing(cache_folder()):
        clear_index()
        for note in _notes().iterdir() if _notes().is_dir() else ():
            with suppress(FileNotFoundError):  # Its command has just ended.
                folder = Path(os.fsdecode(note.read_bytes()))
                with writing(folder):
                    if not clear_resumable(folder):
                        left.append(folder)
                _forget_if_gone(note, folder)
    clear_abandoned(Path(tempfile.gettempdir()))
    return left


def _notes() -> Path:
    return cache_folder() / "unfinished"


def _forget_if_gone(note: Path, folder: Path) -> None:
    if not folder.exists():
        with suppress(OSError):
            note.unlink()
            note.parent.rmdir()
