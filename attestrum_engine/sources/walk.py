"""Lists a source's files in a fixed order, and accounts for every one that it leaves out."""

import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from attestrum_engine.base.errors import InputError, UsageError, cause, reading
from attestrum_engine.base.names import BUNDLE_FILE, MANIFEST_FILE, ROOT_FILE, STORE_MARKER
from attestrum_engine.sources.documents import recorded_name
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.skipped import Skipped

HIDDEN = "hidden"
OURS = "our own output or store"
ATTRIBUTES = "Dolma attributes"
SPECIAL = "a pipe or a device"
EXCLUDED = "matched by --exclude"
NOT_INCLUDED = "not matched by --include"
UNNAMED = "not named in corpus.toml"

_SYSTEM_FILES = ("thumbs.db", "desktop.ini")
_SEAL_FILES = (MANIFEST_FILE, ROOT_FILE, BUNDLE_FILE)


class Globs:
    """As in .gitignore: a pattern without a slash matches at any depth, and a folder its files."""

    def __init__(
        self, patterns: Sequence[str], *, match_hidden: bool, anchored: bool = False
    ) -> None:
        self._matcher = None
        if patterns:
            from wcmatch import glob

            bases = [recorded_name(pattern).removeprefix("./").rstrip("/") for pattern in patterns]
            bases = [
                base.lstrip("/") if anchored or "/" in base else f"**/{base}" for base in bases
            ]
            flags = glob.GLOBSTAR | glob.BRACE | glob.FORCEUNIX | glob.DOTGLOB * match_hidden
            self._matcher = glob.compile([*bases, *(f"{base}/**" for base in bases)], flags=flags)

    def match(self, name: str) -> bool:
        return self._matcher is not None and self._matcher.match(name)


def local_file(path: str, name: str) -> SourceFile:
    with reading(path):
        status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise UsageError(f"{path}: is not a regular file.")
    return SourceFile(str(Path(path).absolute()), name, status.st_size, status.st_mtime_ns)


def name_on_disk(name: str) -> str:
    """The same whatever encoding the locale gives file names."""
    return (
        name
        if name.isascii()
        else recorded_name(os.fsencode(name).decode(errors="surrogateescape"))
    )


class Walk:
    def __init__(self, options: Options, outputs: Collection[Path], skipped: Skipped) -> None:
        self._options, self.skipped = options, skipped
        self._outputs = {os.path.realpath(path) for path in outputs}
        self._include = Globs(options.include, match_hidden=False)
        self._exclude = Globs(options.exclude, match_hidden=True)
        self._names_hidden = any(re.search(r"(^|/)\.[^/]", pattern) for pattern in options.include)

    def files(self, folder: str) -> list[SourceFile]:
        # Code points sort as UTF-8 does. The location parts names that differ only before NFC.
        return sorted(
            self._under(str(Path(folder).absolute()), "", ()),
            key=lambda file: (file.name, os.fsencode(file.location)),
        )

    def reason_to_skip(
        self, name: str, siblings: Collection[str], *, is_folder: bool
    ) -> str | None:
        base = name.rpartition("/")[2]
        if self._exclude.match(name):
            return EXCLUDED
        if (base.startswith(".") and not self._names_hidden) or base.lower() in _SYSTEM_FILES:
            return HIDDEN
        if is_folder:
            return ATTRIBUTES if base == "attributes" and "documents" in siblings else None
        if base in _SEAL_FILES and MANIFEST_FILE in siblings and ROOT_FILE in siblings:
            return OURS
        return NOT_INCLUDED if self._options.include and not self._include.match(name) else None

    def count_unnamed(self, folder: str, named: Collection[str]) -> None:
        """Count what lies under a corpus.toml's folder, other than the `named` files and folders.

        None of it is read, so a broken link or a closed folder is no error here.
        """
        pending = [(os.path.abspath(folder), "")]
        while pending:
            parent, prefix = pending.pop()
            if parent in named:
                continue
            try:
                with os.scandir(parent) as listing:
                    entries = {entry.name: entry for entry in listing}
            except OSError:
                self.skipped.add(UNNAMED, prefix or "./")
                continue
            for base, entry in entries.items():
                if entry.path in named:
                    continue
                name, is_folder = prefix + name_on_disk(base), entry.is_dir(follow_symlinks=False)
                if is_folder and os.path.exists(os.path.join(entry.path, STORE_MARKER)):
                    self.skipped.add(OURS, f"{name}/", _files_under(entry.path))
                elif is_folder:
                    pending.append((entry.path, f"{name}/"))
                else:
                    reason = self.reason_to_skip(name, entries, is_folder=False)
                    self.skipped.add(reason or unnamed_reason(name), name)

    def _under(self, folder: str, prefix: str, above: tuple[str, ...]) -> Iterator[SourceFile]:
        real = os.path.realpath(folder)
        if real in above:
            raise InputError(f"{folder}: is a link to a folder that holds it, which makes a loop.")
        with reading(folder), os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in listing}
        siblings = {*entries, MANIFEST_FILE, ROOT_FILE} if real in self._outputs else entries
        for base, entry in entries.items():
            name = prefix + name_on_disk(base)
            is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
            reason = self.reason_to_skip(name, siblings, is_folder=is_folder)
            if is_folder and os.path.exists(os.path.join(entry.path, STORE_MARKER)):
                reason = OURS
            if reason:
                count = _files_under(entry.path) if is_folder else 1
                self.skipped.add(reason, name + "/" * is_folder, count)
            elif is_folder:
                yield from self._under(entry.path, f"{name}/", (*above, real))
            elif stat.S_ISREG((status := _status(entry)).st_mode):
                yield SourceFile(entry.path, name, status.st_size, status.st_mtime_ns)
            else:
                self.skipped.add(SPECIAL, name)


def unnamed_reason(name: str) -> str:
    return HIDDEN if name.startswith(".") or "/." in name else UNNAMED


def _files_under(folder: str) -> int:
    return sum(len(files) for _, _, files in os.walk(folder))


def _status(entry: os.DirEntry[str]) -> os.stat_result:
    try:
        return entry.stat()
    except OSError as error:
        fault = "is a broken link" if entry.is_symlink() else "can't be read"
        raise InputError(f"{entry.path}: {fault}: {cause(error)}.") from error
