"""A file given to verify, and which of our files its content makes it."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from blake3 import blake3

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError, SchemaError, reading
from attestrum_engine.base.files import file_pieces, read_small
from attestrum_engine.base.names import BUNDLE_FILE, DOMAINS_FILE, MANIFEST_FILE, VERSION_KEY
from attestrum_engine.base.remote import urls
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.reports import compose, diff, policy
from attestrum_engine.reports.disclosure import names as disclosure
from attestrum_engine.verifying.checks import VERDICT_VERSION

BUNDLE_SUFFIX = ".sigstore.json"

_STARTS = {
    compose.TITLE: "report.md",
    diff.TITLE: "report.md",
    policy.TITLE: "policy.md",
    **{f"# {title}": f"{template}.md" for template, title in disclosure.TITLES.items()},
    '"rank","domain",': DOMAINS_FILE,
}
_JSON_VERSIONS = {
    compose.VERSION: "report.json",
    diff.REPORT_VERSION: "report.json",
    **dict.fromkeys(diff.DETAILS_VERSIONS, "details.json"),
    **dict.fromkeys(policy.VERSIONS, "policy.json"),
}
_ROWS_STARTS = ('"document_id","sha256",', '{"document_id":')


@dataclass(eq=False)
class File:
    path: Path
    location: str
    opened: Manifest | None = None

    @cached_property
    def place(self) -> Path:
        """The same for every path that leads to this entry of a folder."""
        return Path(os.path.realpath(self.path.parent), self.path.name)

    @cached_property
    def start(self) -> str:
        with reading(self.location), self.path.open("rb") as stream:
            return stream.read(1024).decode("utf-8-sig", "replace").lstrip()

    @cached_property
    def data(self) -> bytes:
        data = read_small(self.path, limits.REPORT_BYTES)
        if "digests" in vars(self) and sha256(data).hexdigest() != self.digests["sha256"]:
            raise InputError(f"{self.location}: changed while it was being checked. Try again.")
        return data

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

    def own_bundle(self) -> "File":
        """Where the bundle of this file alone lies."""
        return self.beside(self.path.name + BUNDLE_SUFFIX)


def name_by_content(file: File) -> str | None:
    """The name that we give a file with this content. Saved rows and others' files have none."""
    if file.start.startswith("PAR1"):
        return None if _is_other_parquet(file) else MANIFEST_FILE
    for start, name in _STARTS.items():
        if file.start.startswith(start):
            return name
    for template, title in disclosure.TITLES.items():
        if file.start.startswith("<!DOCTYPE html>") and f"<title>{title}" in file.start:
            return f"{template}.html"
    suffix = file.path.suffix.lower()
    if file.start.startswith("{") and suffix != ".jsonl" and not is_saved_rows(file):
        return _kind_of_json(file)
    return MANIFEST_FILE if suffix == ".parquet" else None  # The reader says what is wrong with it.


def is_saved_rows(file: File) -> bool:
    if not file.start.startswith("PAR1"):
        return file.start.startswith(_ROWS_STARTS)
    return _is_other_parquet(file) and pq.read_schema(file.path).names[:2] == [
        "document_id",
        "sha256",
    ]


def _is_other_parquet(file: File) -> bool:
    """Whether it is sound Parquet that does not claim to be a manifest."""
    with suppress(pa.ArrowException, OSError, UnicodeError):
        footer = pq.read_metadata(file.path).metadata or {}
        return file.path.name != MANIFEST_FILE and VERSION_KEY.encode() not in footer
    return False


def _kind_of_json(file: File) -> str | None:
    fields = file.json
    if fields.keys() & {"mediaType", "dsseEnvelope", "verificationMaterial"}:
        return BUNDLE_FILE
    version = str(fields.get("report_version", fields.get("version")))
    if version == disclosure.VERSION and str(fields.get("template")) in disclosure.TITLES:
        return f"{fields['template']}.json"
    is_ours = "attestrum" in version + str(fields.get("tool"))
    if not is_ours or version == VERDICT_VERSION:
        return None
    if version not in _JSON_VERSIONS:
        raise SchemaError(
            f"{file.location}: is a report of version {version}, which this release does not read."
        )
    return _JSON_VERSIONS[version]
