"""Putting a publication into a folder, in place of an earlier one and of nothing else."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from blake3 import blake3

from attestrum_engine.base import limits, names
from attestrum_engine.base.errors import InputError, UsageError, reading, writing
from attestrum_engine.base.file_kinds import Kind, is_store, kind_of
from attestrum_engine.base.files import claimed, file_pieces, read_small, require_replaceable, sync
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.reports.publication.card import is_unedited

_KINDS = {
    names.CROISSANT_FILE: Kind.REPORT,
    names.PUBLISHED_FIELDS: Kind.FIELDS,
    names.PUBLISHED_MANIFEST: Kind.MANIFEST,
    names.PUBLISHED_ROOT: Kind.ROOT,
    names.PUBLISHED_BUNDLE: Kind.BUNDLE,
    names.PUBLISHED_REPORT: Kind.REPORT,
    names.CYCLONEDX_FILE: Kind.REPORT,
    names.CARD_FILE: Kind.REPORT,
    names.BUNDLE_FILE: Kind.BUNDLE,  # `sign` puts it there, for the files above.
}
"""In the order in which they are put in place. The first marks the folder as ours, so that a run
which was killed can be repeated."""
_NEVER_UPLOADED = (".git", ".gitattributes", ".cache")


class Copy(NamedTuple):
    source: Path
    location: str
    blake3: str
    """What it had when it was checked."""


@dataclass(frozen=True)
class PublishedFolder:
    out: Path
    scratch: Path
    inputs: Sequence[Path]

    def write(
        self, copies: Mapping[str, Copy], made: Mapping[str, bytes], progress: Progress
    ) -> list[Path]:
        """All are written before any is put in place."""
        paths = [path for path in _KINDS if path in copies or path in made]
        with writing(self.out):
            (self.scratch / names.PUBLISHED_FOLDER).mkdir()
            for path in paths:
                if path in copies:
                    _copy(copies[path], self.scratch / path, progress)
                else:
                    (self.scratch / path).write_bytes(made[path])
                sync(self.scratch / path)
            _require_ours(self.out, self.inputs)  # The checks may have taken long.
            self._remove_earlier(made)
            (self.out / names.PUBLISHED_FOLDER).mkdir(exist_ok=True)
            for path in paths:
                (self.scratch / path).replace(self.out / path)
            sync(self.out / names.PUBLISHED_FOLDER)
            sync(self.out)
        return [self.out / path for path in sorted(paths, key=lambda path: ("/" in path, path))]

    def _remove_earlier(self, made: Mapping[str, bytes]) -> None:
        """The old go first, so that not even a kill leaves old and new side by side."""
        earlier = [path for path in reversed(_KINDS) if path != names.CROISSANT_FILE]
        if all(_holds(self.out / path, data) for path, data in made.items()):
            earlier.remove(names.BUNDLE_FILE)  # What it signed stays as it is.
        for path in earlier:
            (self.out / path).unlink(missing_ok=True)

    def others(self) -> list[Path]:
        ours = {self.out / path for path in (*_KINDS, names.PUBLISHED_FOLDER, *_NEVER_UPLOADED)}
        with reading(self.out):
            entries = [*self.out.iterdir(), *(self.out / names.PUBLISHED_FOLDER).iterdir()]
        return sorted(set(entries) - ours)


@contextmanager
def published_folder(out: Path, inputs: Sequence[Path]) -> Iterator[PublishedFolder]:
    """No other run can publish into `out` until the block ends."""
    with writing(out):
        _require_ours(out, inputs)
    with claimed(out, "a publication") as scratch:
        yield PublishedFolder(out, scratch, inputs)


def _require_ours(out: Path, inputs: Sequence[Path]) -> None:
    for folder in out, out / names.PUBLISHED_FOLDER:
        if os.path.lexists(folder) and not folder.is_dir():
            raise UsageError(f"{folder}: is a file, where a folder is needed.")
        if is_store(folder) or is_store(folder / names.STORE_FOLDER):
            raise UsageError(
                f"{folder}: holds a content store, which would be uploaded with it. "
                "Publish into another folder."
            )
    if (out / names.MANIFEST_FILE).exists():
        raise UsageError(f"{out}: holds a seal. Publish into another folder.")
    marked = names.CROISSANT_FILE, names.CYCLONEDX_FILE, names.CARD_FILE
    was_published = any(kind_of(out / path) is Kind.REPORT for path in marked)
    for path, kind in _KINDS.items():
        if (out / path).exists() and not (out / path).is_file():
            raise UsageError(f"{out / path}: is there already, and is not a file. Move it.")
        require_replaceable(out / path, inputs, [kind] if was_published else [])
    card = out / names.CARD_FILE
    if card.exists() and not is_unedited(read_small(card, limits.REPORT_BYTES)):
        raise UsageError(
            f"{card}: has been edited since it was published. Move it, or write to another folder."
        )


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


def _copy(copy: Copy, target: Path, progress: Progress) -> None:
    hasher = blake3()
    with reading(copy.location):
        size = copy.source.stat().st_size
    with target.open("wb") as file:
        for piece in _pieces(copy):
            hasher.update(piece)
            file.write(piece)
            progress(Status("Writing", file.tell(), size, "bytes"))
    if hasher.hexdigest() != copy.blake3:
        raise InputError(f"{copy.location}: changed while it was being checked. Try again.")


def _pieces(copy: Copy) -> Iterator[bytes]:
    with reading(copy.location):
        yield from file_pieces(copy.source)
