"""The files given to verify, told apart by their content."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from blake3 import blake3

from attestrum_engine import limits
from attestrum_engine.errors import InputError, SchemaError, UsageError, reading
from attestrum_engine.files import PathLike, discreet, file_pieces, read_small
from attestrum_engine.manifest.names import BUNDLE_FILE, MANIFEST_FILE, REPORT_FILES
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.progress import Progress
from attestrum_engine.remote import urls
from attestrum_engine.reports import compose, diff, policy

_MARKDOWN_TITLES = {
    compose.TITLE: "report.md",
    diff.TITLE: "report.md",
    policy.TITLE: "policy.md",
}
_JSON_VERSIONS = {
    compose.VERSION: "report.json",
    diff.REPORT_VERSION: "report.json",
    diff.DETAILS_VERSION: "details.json",
    policy.VERSION: "policy.json",
}


@dataclass(eq=False)
class File:
    path: Path
    location: str
    opened: Manifest | None = None

    @cached_property
    def data(self) -> bytes:
        return read_small(self.path, limits.REPORT_BYTES)

    @cached_property
    def json(self) -> dict[str, Any]:
        try:
            value = json.loads(self.data)
        except (ValueError, RecursionError):
            raise InputError(
                f"{self.location}: is cut off or damaged: it is not valid JSON."
            ) from None
        return value if isinstance(value, dict) else {}

    @cached_property
    def digests(self) -> dict[str, str]:
        """A report is hashed as it was read, so that what is signed is what was checked."""
        first, second = blake3(), sha256()
        with reading(self.location):
            for piece in [self.data] if "data" in vars(self) else file_pieces(self.path):
                first.update(piece)
                second.update(piece)
        return {"blake3": first.hexdigest(), "sha256": second.hexdigest()}

    def manifest(self) -> Manifest:
        self.opened = self.opened or Manifest(self.path, shown_as=self.location)
        return self.opened

    def beside(self, name: str) -> "File":
        folder = self.location.removesuffix(self.path.name)
        return File(
            self.path.with_name(name),
            folder + name if folder != self.location else urls.child(folder, name),
        )


@dataclass
class Inputs:
    manifests: list[File] = field(default_factory=list)
    """With anything that is neither a report nor a bundle, which a bundle may have signed."""
    reports: list[tuple[str, File]] = field(default_factory=list)
    """Each under the name that an export gives such a file."""
    bundles: list[File] = field(default_factory=list)
    downloads: list[object] = field(default_factory=list)

    def add(self, given: Manifest | PathLike, progress: Progress) -> None:
        if isinstance(given, Manifest):
            self.manifests.append(File(given.path, given.location, given))
            return
        path, location = (
            Path(given),
            urls.shown(given) if urls.is_url(given) else discreet(Path(given)),
        )
        if urls.is_url(given):
            from attestrum_engine.remote.download import Download

            download = Download(str(given), progress, reports=True)
            self.downloads.append(download)
            path = download.path
        if not path.is_dir():
            self._add_file(File(path, location))
            return
        files = {
            name: File(path / name, urls.child(location, name))
            for name in (MANIFEST_FILE, *REPORT_FILES, BUNDLE_FILE)
        }
        present = {name: file for name, file in files.items() if file.path.exists()}
        if not present:
            raise UsageError(f"{location}: holds no {MANIFEST_FILE}, report or bundle.")
        self.manifests += [file for name, file in present.items() if name == MANIFEST_FILE]
        self.reports += [(name, file) for name, file in present.items() if name in REPORT_FILES]
        for file in filter(None, [present.get(BUNDLE_FILE)]):
            self.add_bundle(file)

    def add_bundle(self, file: File) -> None:
        if not any(file.path.samefile(known.path) for known in self.bundles):
            self.bundles.append(file)

    def _add_file(self, file: File) -> None:
        with reading(file.location), file.path.open("rb") as stream:
            start = stream.read(256).decode("utf-8-sig", "replace").lstrip()
        titled = [name for title, name in _MARKDOWN_TITLES.items() if start.startswith(title)]
        if titled:
            self.reports.append((titled[0], file))
        elif not start.startswith("{") or file.path.suffix.lower() == ".jsonl":
            self.manifests.append(file)
        elif file.json.keys() & {"mediaType", "dsseEnvelope", "verificationMaterial"}:
            self.add_bundle(file)
        else:
            self.reports.append((_report_name(file), file))


def _report_name(file: File) -> str:
    version = str(file.json.get("report_version", file.json.get("version")))
    if version in _JSON_VERSIONS:
        return _JSON_VERSIONS[version]
    if "attestrum" in version + str(file.json.get("tool")):
        raise SchemaError(
            f"{file.location}: is a report of version {version}, which this release does not read."
        )
    raise InputError(
        f"{file.location}: is JSON, but neither one of our reports nor a Sigstore bundle."
    )


def gather(given: Sequence[Manifest | PathLike], progress: Progress) -> Inputs:
    inputs = Inputs()
    for one in given:
        inputs.add(one, progress)
    return inputs
