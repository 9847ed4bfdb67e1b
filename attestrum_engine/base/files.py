"""Outputs that appear whole or not at all, and the guard on what they may replace."""

import errno
import os
import re
import shutil
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from blake3 import blake3

from attestrum_engine.base.errors import InputError, UsageError, reading, writing
from attestrum_engine.base.file_kinds import Kind, kind_of
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.workspace import workspace

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

ORDINARY = (Kind.REPORT, Kind.OTHER)
"""What an output may replace when the user has named it."""

_SYNCS_AT_ONCE = 16  # A file system commits those that wait together.

# Damage causes these too: a part is gone, or an offset in it is absurd.
_DAMAGE_ERRORS = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EINVAL, errno.EOVERFLOW)
_SYSTEM_ERRORS = (
    errno.EMFILE,
    errno.ENFILE,
    errno.EACCES,
    errno.EPERM,
    errno.EIO,
    errno.ENOMEM,
    errno.EAGAIN,
    errno.ESTALE,
    errno.ENOSPC,
    errno.ETIMEDOUT,
)


def each_path(paths: Paths) -> list[PathLike]:
    """One path or several, as a list."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def path_for_logs(path: Path) -> str:
    """A path that is not absolute, for the logs of signing and verifying, which are often public."""
    if not path.is_absolute():
        return str(path)
    if path.is_relative_to(Path.cwd()):
        return str(path.relative_to(Path.cwd()))
    return str(Path("…", *path.parts[1:][-2:]))


class Identity(NamedTuple):
    """A file's state. It changes with any write, even if the size and time are put back."""

    device: int
    inode: int
    size: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def of(cls, one: os.stat_result) -> Self:
        return cls(one.st_dev, one.st_ino, one.st_size, one.st_mtime_ns, one.st_ctime_ns)


def identity_of(path: Path) -> Identity:
    return Identity.of(os.stat(path))


def has_settled(changed_ns: int) -> bool:
    """A file could be changed again within the same tick of the clock, and look unchanged."""
    is_coarse = changed_ns % 10**9 == 0
    age = (time.time_ns() - changed_ns) / 1e9
    if is_coarse:
        return age > 2
    if age < 0.02:
        time.sleep(min(0.02, 0.02 - age))
    return True


def read_small(path: PathLike, limit: int) -> bytes:
    """A file's bytes. More than `limit` is an error."""
    with reading(path), open(path, "rb") as file:
        size, data = os.fstat(file.fileno()).st_size, b""
        if size <= limit:
            data = file.read(size + 1)
        if len(data) > size:  # A pipe states no size.
            data += file.read(limit - size)
    if max(size, len(data)) > limit:
        raise InputError(f"{path}: is larger than the limit of {limit:,} bytes for such a file.")
    return data


def file_pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while piece := file.read(1 << 22):
            yield piece


def file_id(path: Path, progress: Progress) -> str:
    """The id that a file would have as a document."""
    hasher, done = blake3(), 0
    with reading(path):
        size = path.stat().st_size
        for piece in file_pieces(path):
            hasher.update(piece)
            done += len(piece)
            progress(Status("Hashing", done, size, "bytes"))
    return hasher.hexdigest()


def checksum(path: Path) -> str:
    hasher = blake3()
    with path.open("rb", buffering=0) as file:
        while piece := file.read(1 << 18):
            hasher.update(piece)
    return hasher.hexdigest()


def raise_if_system_error(name: object, error: BaseException) -> None:
    """Raise if `error` is the system's failure. Call it before taking a file for damaged."""
    code = error.errno if isinstance(error, OSError) else None
    if code is None:  # Arrow, zstd and polars pass some on only as words.
        code = next((one for one in _SYSTEM_ERRORS if os.strerror(one) in str(error)), None)
    if isinstance(error, MemoryError) or re.search("not enough memory|bad_alloc", str(error)):
        code = errno.ENOMEM
    if code is not None and code not in _DAMAGE_ERRORS:
        raise InputError(f"{name}: can't be read: {os.strerror(code)}.") from error


def sync(path: Path) -> None:
    """Make a file's bytes, or a folder's entries, survive a crash."""
    is_folder = path.is_dir()
    if is_folder and os.name == "nt":
        return
    descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def restrict(path: Path, like: Path) -> None:
    """Take away whatever access to `path` the folder `like` does not give."""
    with suppress(OSError):  # Some file systems have no modes.
        path.chmod(path.stat().st_mode & (like.stat().st_mode | 0o7700) & 0o7777)


def require_replaceable(path: Path, inputs: Iterable[Path], kinds: Collection[Kind]) -> None:
    """The guard of every output: `path` is free, or holds one of `kinds` and is no input."""
    with writing(path):
        if path.exists() and any(item.exists() and path.samefile(item) for item in inputs):
            raise UsageError(f"{path}: is one of the inputs. Write to another place.")
        kind = kind_of(path)
    if kind is None or kind in kinds:
        return
    if kind is Kind.OTHER:
        raise UsageError(
            f"{path}: is there already, and attestrum did not write it. "
            "Move it, or write to another folder."
        )
    raise UsageError(
        f"{path}: is {kind.value}, which this output never replaces. Write to another place."
    )


@contextmanager
def claimed(folder: Path, purpose: str) -> Iterator[Path]:
    """The workspace in which one run, and no other, makes `purpose` for `folder`."""
    with ExitStack() as stack:
        with writing(folder):
            scratch = stack.enter_context(workspace(folder, purpose))
        yield scratch


@contextmanager
def replacing(
    path: Path, inputs: Iterable[Path] = (), kinds: Collection[Kind] = ORDINARY
) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an error."""
    inputs = list(inputs)
    require_replaceable(path, inputs, kinds)
    with writing(path):
        if _is_stream(path):
            with path.open("wb") as stream:
                yield stream
            return
        with _draft_for(path) as (draft, target):
            with draft.open("xb") as file:
                yield file
            sync(draft)
            require_replaceable(path, inputs, kinds)  # The writing may have taken long.
            _keep_mode(target, draft)
            draft.replace(target)


def write_files(
    folder: Path,
    files: Mapping[str, bytes | Iterable[bytes]],
    inputs: Iterable[Path] = (),
    outdated: Iterable[str] = (),
) -> list[Path]:
    """Write them all, and only then put any in place.

    The names are ours, not the user's, so they replace only reports. Any reports with the
    `outdated` names are removed.
    """
    inputs, paths = list(inputs), [folder / name for name in files]
    for path in paths:
        require_replaceable(path, inputs, [Kind.REPORT])
    with ExitStack() as stack:
        drafts = []
        for path, data in zip(paths, files.values(), strict=True):
            with writing(path):
                if _is_stream(path):
                    _write(path, data)
                    continue
                draft, target = stack.enter_context(_draft_for(path))
                _write(draft, data)
                sync(draft)
                _keep_mode(target, draft)
                drafts.append((draft, target))
        with writing(folder):
            # The old go first, so that not even a kill leaves old and new side by side.
            for name in outdated:
                if name not in files and kind_of(folder / name) is Kind.REPORT:
                    (folder / name).unlink()
            for _, target in drafts[1:]:
                target.unlink(missing_ok=True)
            for draft, target in drafts:
                draft.replace(target)
    return paths


def write_many(
    folder: Path, names: Sequence[str], contents: Iterable[bytes], inputs: Iterable[Path] = ()
) -> list[Path]:
    """`write_files` for thousands of small reports, each of which stands on its own."""
    paths = [folder / name for name in names]
    read = {identity_of(path) for path in inputs if path.exists()}
    with writing(folder):
        for path in paths:
            if _is_stream(path):
                raise UsageError(f"{path}: is there already, and is no file. Move it.")
            is_input = path.exists() and identity_of(path) in read
            require_replaceable(path, [path] if is_input else [], [Kind.REPORT])
        with workspace(folder) as scratch:
            drafts = [scratch / name for name in names]
            for draft, path, data in zip(drafts, paths, contents, strict=True):
                draft.write_bytes(data)
                _keep_mode(path, draft)
            with ThreadPoolExecutor(_SYNCS_AT_ONCE) as pool:
                list(pool.map(sync, drafts))
            for draft, path in zip(drafts, paths, strict=True):
                draft.replace(path)
    return paths


def _write(path: Path, data: bytes | Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines([data] if isinstance(data, bytes) else data)


def _is_stream(path: Path) -> bool:
    """Whether it is something like a device or a pipe, which is written to and never replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _draft_for(path: Path) -> Iterator[tuple[Path, Path]]:
    target = Path(os.path.realpath(path))  # A link, such as /dev/stdout, must stay a link.
    with workspace(target.parent, target.name) as scratch:
        yield scratch / "draft", target


def _keep_mode(target: Path, draft: Path) -> None:
    """A file that its owner made private stays so."""
    with suppress(OSError):  # It is new, or the file system has no modes.
        shutil.copymode(target, draft)
