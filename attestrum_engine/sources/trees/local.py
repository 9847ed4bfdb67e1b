"""A folder on this machine. Links are followed."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path

from attestrum_engine.base.errors import InputError, UsageError, cause, reading
from attestrum_engine.sources.documents import recorded_name
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.trees.node import SPECIAL, Node


def local_file(path: str, name: str) -> SourceFile:
    with reading(path):
        status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise UsageError(f"{path}: is not a regular file.")
    return _listed(str(Path(path).absolute()), name, status)


def _listed(path: str, name: str, status: os.stat_result) -> SourceFile:
    size, stamp = status.st_size, status.st_mtime_ns
    return SourceFile(path, name, size, stamp, inode=status.st_ino, changed_ns=status.st_ctime_ns)


def local_folder(path: str) -> Node:
    return _Local(str(Path(path).absolute()), is_folder=True, is_link=False)


def name_on_disk(name: str) -> str:
    """The same whatever encoding the locale gives file names."""
    if name.isascii():
        return name
    return recorded_name(os.fsencode(name).decode(errors="surrogateescape"))


class _Local(Node):
    __slots__ = ("_is_folder", "_is_link", "_path")

    def __init__(self, path: str, is_folder: bool, is_link: bool) -> None:
        self._path, self._is_folder, self._is_link = path, is_folder, is_link

    @property
    def location(self) -> str:
        return self._path

    @property
    def is_folder(self) -> bool:
        return self._is_folder

    @property
    def identity(self) -> str:
        return os.path.realpath(self._path)

    def children(self) -> Sequence[tuple[str, Node]]:
        children = []
        with reading(self._path), os.scandir(self._path) as entries:
            for entry in entries:
                is_link = entry.is_symlink()
                is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
                children.append((name_on_disk(entry.name), _Local(entry.path, is_folder, is_link)))
        return children

    def holds(self, name: str) -> bool:
        return os.path.exists(os.path.join(self._path, name))

    def count(self) -> int:
        return sum(len(files) for _, _, files in os.walk(self._path)) if self._is_folder else 1

    def is_link(self) -> bool:
        return self._is_link

    def leads_out_of(self, root: Node) -> bool:
        return self._is_link and not Path(self.identity).is_relative_to(str(root.identity))

    def file(self, name: str) -> SourceFile | str:
        try:
            status = os.stat(self._path)
        except OSError as error:
            fault = "is a broken link" if self._is_link else "can't be read"
            raise InputError(f"{self._path}: {fault}: {cause(error)}.") from error
        if not stat.S_ISREG(status.st_mode):
            return SPECIAL
        return _listed(self._path, name, status)
