"""A private folder for unfinished work, locked for as long as its process lives.

One that a killed process left is cleared away by the next that works beside it. The lock is
taken here, not with filelock, which imports asyncio and so slows every short command.
"""

import errno
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from attestrum_engine.base.errors import UsageError, writing

PREFIX = ".attestrum-work-"
_RESUMABLE = ".attestrum-"
_LOCK, _FILES = "lock", "files"
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_TRIES, _PAUSE_SECONDS = 5, 0.01  # A run that is only clearing up holds a lock for a moment.


@contextmanager
def workspace(parent: Path, purpose: str | None = None, *, wait: bool = False) -> Iterator[Path]:
    """An empty folder within `parent`. Any folders made for it are removed again, if empty.

    Only one run at a time has the workspace for a `purpose`. Another is refused, or waits.
    """
    name = sha256(os.fsencode(purpose)).digest() if purpose else os.urandom(8)
    folder = parent / f"{PREFIX}{name[:8].hex()}"
    with ExitStack() as stack:
        _remove_later_if_made(parent, stack)
        stack.callback(_release, folder, _claim_soon(folder, None if wait else purpose))
        clear_abandoned(parent, but=folder.name)
        shutil.rmtree(folder / _FILES, ignore_errors=True)
        (folder / _FILES).mkdir()
        yield folder / _FILES


def clear_abandoned(parent: Path, but: str = "") -> list[Path]:
    """Returns the workspaces that are left: in use, or another user's."""
    names = os.listdir(parent) if os.access(parent, os.R_OK) else []
    folders = [parent / name for name in names if name.startswith(PREFIX) and name != but]
    for folder in folders:
        _clear_if_abandoned(folder)
    return list(filter(os.path.exists, folders))


def resumable_folder(parent: Path, command: str) -> Path:
    return parent.absolute() / f"{_RESUMABLE}{command}"


def resumable_folders(parent: Path) -> list[Path]:
    found = parent.glob(f"{_RESUMABLE}*")
    return [folder for folder in found if not folder.name.startswith(PREFIX)]


def clear_resumable(folder: Path) -> bool:
    """False if a run is using it."""
    if not (folder.name.startswith(_RESUMABLE) and folder.exists()):
        return True
    if not _is_ours(folder) or (lock := _lock(folder, without_locks=False)) is None:
        return False
    try:
        for entry in folder.iterdir():
            if entry.name != _LOCK:
                _remove(entry)
    finally:
        _release(folder, lock)
    return True


@contextmanager
def resumable(parent: Path, command: str) -> Iterator[Path]:
    """A private folder that outlasts a run which does not succeed, for the next to go on from.

    It is named for the identity of its lock, which no copy or archive can keep. So work that
    someone hands over is thrown away, and can plant no answer.
    """
    folder = resumable_folder(parent, command)
    with ExitStack() as stack:
        with writing(parent):
            _remove_later_if_made(parent, stack)
            was_open = _is_open_to_others(folder)
            if folder.is_symlink() or (folder / _LOCK).is_symlink():
                raise UsageError(f"{parent / folder.name}: is or holds a link. Remove it.")
            lock = _claim_soon(folder, f"a {command}")
            work = folder / _name_for(lock)
            stack.callback(_put_aside, work, lock)
            for entry in folder.iterdir():
                if entry.name != _LOCK and (entry != work or was_open):
                    _remove(entry)
            work.mkdir(0o700, exist_ok=True)
        yield work
        shutil.rmtree(work, ignore_errors=True)


def _name_for(lock: int) -> str:
    status = os.fstat(lock)
    return sha256(ascii((status.st_dev, status.st_ino, status.st_ctime_ns)).encode()).hexdigest()[
        :32
    ]


def _is_open_to_others(folder: Path) -> bool:
    if sys.platform == "win32" or not folder.is_dir():
        return False
    status = folder.stat()
    return bool(status.st_mode & 0o022) or status.st_uid != os.geteuid()


def _remove(entry: Path) -> None:
    if entry.is_dir() and not entry.is_symlink():
        shutil.rmtree(entry)
    else:
        entry.unlink()


def _put_aside(work: Path, lock: int) -> None:
    _remove_if_empty(work)
    if work.exists():
        os.close(lock)
    else:
        _release(work.parent, lock)


def _remove_later_if_made(parent: Path, stack: ExitStack) -> None:
    for missing in reversed([one for one in (parent, *parent.parents) if not one.exists()]):
        stack.callback(_remove_if_empty, missing)


def _claim_soon(folder: Path, purpose: str | None) -> int:
    """Without a `purpose` to name in the refusal, it waits for as long as it takes."""
    tries = 0
    while (lock := _claim(folder)) is None:
        tries += 1
        if purpose and tries == _TRIES:
            raise UsageError(
                f"{folder.parent}: another run is writing {purpose} there, in {folder.name}. "
                "Wait for it to end, or write to another place."
            )
        time.sleep(_PAUSE_SECONDS)
    return lock


def _claim(folder: Path) -> int | None:
    """The descriptor that holds the folder's lock, or None if another process has it."""
    for _ in range(_TRIES):  # A run that made the parent removes it again, if that run fails.
        with suppress(FileNotFoundError, FileExistsError):
            return _try_to_claim(folder)
    return _try_to_claim(folder)


def _try_to_claim(folder: Path) -> int | None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        folder.mkdir(mode=0o700)
    except FileExistsError:
        if not _is_ours(folder):
            return None
    return _lock(folder, without_locks=True)


def _clear_if_abandoned(folder: Path) -> None:
    with suppress(OSError):
        if _is_ours(folder) and (lock := _lock(folder, without_locks=False)) is not None:
            _release(folder, lock)


def _is_ours(folder: Path) -> bool:
    """In a folder that all can write to, someone else may have taken the name."""
    if folder.is_symlink() or not folder.is_dir():
        return False
    try:
        folder.chmod(0o700)  # Only its owner can.
    except (PermissionError, FileNotFoundError):
        return False
    return True


def _lock(folder: Path, *, without_locks: bool) -> int | None:
    """`without_locks` says whether it counts as taken on a file system that has no locks."""
    with ExitStack() as undo, suppress(FileNotFoundError, BlockingIOError):
        descriptor = os.open(folder / _LOCK, os.O_RDWR | os.O_CREAT, 0o600)
        undo.callback(os.close, descriptor)
        try:
            lock_file(descriptor)
        except OSError as error:
            if not (without_locks and error.errno in _NO_LOCKS):
                raise
        # Its last holder may have removed the file since we opened it.
        if os.path.samestat(os.fstat(descriptor), os.stat(folder / _LOCK)):
            undo.pop_all()
            return descriptor
    return None


def lock_file(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            raise BlockingIOError from None
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _release(folder: Path, lock: int) -> None:
    shutil.rmtree(folder / _FILES, ignore_errors=True)
    if sys.platform == "win32":  # It removes no file that is open, which does as well.
        os.close(lock)
    with suppress(OSError):
        (folder / _LOCK).unlink()
    if sys.platform != "win32":
        os.close(lock)
    _remove_if_empty(folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
