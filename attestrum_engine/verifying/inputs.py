"""The files given to verify, sorted by kind, and what else lies in their folders."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Self

from attestrum_engine.base.errors import AttestrumError, UsageError, reading
from attestrum_engine.base.file_kinds import keeps_fields
from attestrum_engine.base.files import PathLike, path_for_logs
from attestrum_engine.base.names import (
    BUNDLE_FILE,
    CARD_FILE,
    FIELDS_FILE,
    MANIFEST_FILE,
    PUBLISHED_BUNDLE,
    PUBLISHED_FILES,
    PUBLISHED_MANIFEST,
    ROOT_FILE,
)
from attestrum_engine.base.progress import Progress
from attestrum_engine.base.remote import urls
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.verifying.evidence.catalog import KINDS, name_by_content
from attestrum_engine.verifying.evidence.proof_files import PROOF, is_proof
from attestrum_engine.verifying.file import File, Report

NAMED_IN_A_SUBFOLDER = 20
"""A subfolder with more files, such as a store, is named as a whole."""


@dataclass(frozen=True)
class Inputs:
    manifests: tuple[File, ...] = ()
    reports: tuple[Report, ...] = ()
    attachments: tuple[File, ...] = ()
    """Saved rows, and any other file that only a signature can vouch for."""
    bundles: tuple[File, ...] = ()
    folders: tuple[File, ...] = ()
    downloads: tuple[object, ...] = field(default=(), repr=False)
    """They own the local copies of remote files."""
    proofs: tuple[File, ...] = ()

    @classmethod
    def of(cls, file: File, kind: str | None) -> Self:
        if kind is None:
            return cls(attachments=(file,))
        if kind == MANIFEST_FILE:
            return cls(manifests=(file,))
        if kind == BUNDLE_FILE:
            return cls(bundles=(file,))
        if kind == PROOF:
            return cls(proofs=(file,))
        return cls(reports=(Report(kind, file),))

    @classmethod
    def joined(cls, parts: Iterable["Inputs"]) -> Self:
        """A file that was given twice counts once, but a manifest may be compared with itself."""
        parts = list(parts)
        return cls(
            tuple(file for part in parts for file in part.manifests),
            tuple({one.file.place: one for part in parts for one in part.reports}.values()),
            tuple({file.place: file for part in parts for file in part.attachments}.values()),
            tuple({file.place: file for part in parts for file in part.bundles}.values()),
            tuple({file.place: file for part in parts for file in part.folders}.values()),
            tuple(download for part in parts for download in part.downloads),
            tuple({file.place: file for part in parts for file in part.proofs}.values()),
        )

    @property
    def derived(self) -> list[File]:
        """Every file that is neither a manifest nor a bundle."""
        return [*(report.file for report in self.reports), *self.proofs, *self.attachments]

    def strays(self) -> Iterator[str]:
        """What lies in the given folders and is none of these files, so that no check covers it."""
        files = [*self.manifests, *self.derived, *self.bundles]
        known = {file.place for file in files} | _own_files(self.manifests)
        for folder in self.folders:
            if urls.is_url(folder.location):
                yield f"any other file in {folder.location}, which was not listed"
            else:
                with reading(folder.location):
                    yield from _strays(Path(os.path.realpath(folder.path)), folder.location, known)


def gather(given: Sequence[Manifest | PathLike], progress: Progress) -> Inputs:
    if not given:
        raise UsageError("Name a manifest, a report, a bundle or a folder of them.")
    inputs = Inputs.joined(_read(one, progress) for one in given)
    own = _own_files(inputs.manifests)
    attachments = tuple(file for file in inputs.attachments if file.place not in own)
    return replace(inputs, attachments=attachments)


def files_in(folder: File) -> list[File]:
    with reading(folder.location):
        names = sorted(os.listdir(folder.path))
    return [_child(folder, name) for name in names if (folder.path / name).is_file()]


def _read(given: Manifest | PathLike, progress: Progress) -> Inputs:
    if isinstance(given, Manifest):
        return Inputs(manifests=(File(given.path, given.location, given),))
    if not urls.is_url(given):
        return _read_local(File(Path(given), path_for_logs(Path(given))))
    from attestrum_engine.base.remote.download import Download

    download = Download(str(given), progress, reports=True)
    return replace(_read_local(File(download.path, urls.shown(given))), downloads=(download,))


def _read_local(given: File) -> Inputs:
    if not given.path.is_dir():
        return Inputs.of(given, name_by_content(given))
    # In a folder these go by name, so that no edit can make one pass for someone else's file.
    names = [MANIFEST_FILE, BUNDLE_FILE]
    for evidence in KINDS:
        if evidence.goes_by_name or any(
            _is_what_its_name_says(_child(given, name)) for name in evidence.names
        ):
            names += evidence.names
    # A publication whose own marks were all taken out is still one.
    if not any((given.path / name).exists() for name in set(names) - {BUNDLE_FILE}):
        names += PUBLISHED_FILES if (given.path / PUBLISHED_MANIFEST).exists() else ()
    ours = [Inputs.of(_child(given, name), name) for name in names if (given.path / name).exists()]
    if CARD_FILE in names:
        ours += _published_seal(given)
    others = (file for file in files_in(given) if file.path.name not in names)
    ours += [Inputs.of(file, PROOF) for file in others if _is_json(file) and is_proof(file)]
    if not ours:
        raise UsageError(
            f"{given.location}: holds no {MANIFEST_FILE}, report, disclosure, proof or bundle. "
            "Its subfolders are not searched: name each one."
        )
    return Inputs.joined([*ours, Inputs(folders=(given,))])


def _published_seal(folder: File) -> list[Inputs]:
    kinds = {PUBLISHED_MANIFEST: MANIFEST_FILE, PUBLISHED_BUNDLE: BUNDLE_FILE}
    files = {kind: _child(folder, path) for path, kind in kinds.items()}
    return [Inputs.of(file, kind) for kind, file in files.items() if file.path.exists()]


def _is_json(file: File) -> bool:
    return file.path.suffix.lower() == ".json"


def _child(folder: File, name: str) -> File:
    return File(folder.path / name, urls.child(folder.location, name))


def _is_what_its_name_says(file: File) -> bool:
    with suppress(AttestrumError):
        return file.path.is_file() and name_by_content(file) == file.path.name
    return False


def _own_files(manifests: Iterable[File]) -> set[Path]:
    """Those that are checked with their manifest."""
    own = []
    for file in manifests:
        if file.path.name == MANIFEST_FILE:
            own.append(file.beside(ROOT_FILE))
        with reading(file.location):
            if keeps_fields(file.path):
                own.append(file.beside(FIELDS_FILE))
    return {file.place for file in own if file.path.is_file()}


def _strays(folder: Path, location: str, known: set[Path]) -> Iterator[str]:
    for path in sorted(folder.iterdir()):
        shown = os.path.join(location, path.name)
        if path in known:
            continue
        if path.is_symlink() or not path.is_dir():
            yield shown
        elif any(place.is_relative_to(path) for place in known):
            yield from _strays(path, shown, known)
        elif path.name == ".cache":  # `hf download` leaves two files there for each of ours.
            yield shown + os.sep
        else:
            yield from _contents(path, shown)


def _contents(folder: Path, location: str) -> list[str]:
    """A subfolder's files, or its own name if it has many, has none, or can't be listed."""
    errors: list[OSError] = []
    paths = (
        Path(parent, name)
        for parent, folders, files in os.walk(folder, onerror=errors.append)
        for name in [*files, *(name for name in folders if Path(parent, name).is_symlink())]
    )
    first = list(islice(paths, NAMED_IN_A_SUBFOLDER + 1))
    if errors or not first or len(first) > NAMED_IN_A_SUBFOLDER:
        return [location + os.sep]
    return sorted(os.path.join(location, path.relative_to(folder)) for path in first)
