"""Outputs that appear whole or not at all, and never replace an input."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from attestrum_engine.errors import InputError, UsageError, reading, writing

PathLike = str | os.PathLike[str]


def discreet(path: Path) -> str:
    """For the logs of signing and verifying, which are often public, and get no absolute path."""
    if not path.is_absolute():
        return str(path)
    if path.is_relative_to(Path.cwd()):
        return str(path.relative_to(Path.cwd()))
    return str(Path("…", *path.parts[1:][-2:]))


def read_small(path: PathLike, limit: int) -> bytes:
    with reading(path), open(path, "rb") as file:
        # A first, short read saves reserving `limit` bytes for every little file.
        data = file.read(1 << 16)
        data += file.read(limit) if len(data) == 1 << 16 else b""
    if len(data) > limit:
        raise InputError(f"{path}: is larger than the limit of {limit:,} bytes for such a file.")
    return data


def file_pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while piece := file.read(1 << 22):
            yield piece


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


@contextmanager
def replacing(path: Path, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an error."""
    with writing(path):
        if path.exists() and any(item.exists() and path.samefile(item) for item in inputs):
            raise UsageError(f"{path}: is one of the inputs. Write to another place.")
        if path.exists() and not path.is_file():  # A device or a pipe must stay what it is.
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()  # A link, such as /dev/stdout, must stay a link.
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".attestrum-{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as file:
                yield file
            sync(draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_files(
    folder: Path, files: Mapping[str, bytes], inputs: Iterable[Path] = ()
) -> list[Path]:
    """Write them all, and only then put any in place."""
    protected = list(inputs)
    with ExitStack() as stack:
        for name, data in files.items():
            file = stack.enter_context(replacing(folder / name, protected))
            file.write(data)
            file.flush()
    return [folder / name for name in files]
