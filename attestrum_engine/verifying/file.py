"""A file given to verify."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from blake3 import blake3

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError, reading
from attestrum_engine.base.files import file_pieces, read_small
from attestrum_engine.base.names import MANIFEST_FILE, VERSION_KEY
from attestrum_engine.base.remote import urls
from attestrum_engine.manifest.reader import Manifest

BUNDLE_SUFFIX = ".sigstore.json"

_ROWS_STARTS = ('"document_id","sha256",', '{"document_id":')


@dataclass(eq=False)
class File:
    path: Path
    location: str
    opened: Manifest | None = None

    @cached_property
    def place(self) -> Path:
        """Its path, spelt the same whichever links lead to its folder."""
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

    @property
    def is_json(self) -> bool:
        """Whether it is meant as one JSON object."""
        is_lines = self.path.suffix.lower() == ".jsonl" or self.start.startswith(_ROWS_STARTS)
        return self.start.startswith("{") and not is_lines

    @property
    def version(self) -> str:
        """The version of the format that a JSON file says it has."""
        if not self.is_json:
            return ""
        return str(self.json.get("report_version", self.json.get("version")))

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


class Report(NamedTuple):
    """A file that can be made again from manifests."""

    kind: str
    """The name that we give such a file."""
    file: File


def is_saved_rows(file: File) -> bool:
    if not file.start.startswith("PAR1"):
        return file.start.startswith(_ROWS_STARTS)
    if not is_other_parquet(file):
        return False
    names: list[str] = pq.read_schema(file.path).names
    return names[:2] == ["document_id", "sha256"]


def is_other_parquet(file: File) -> bool:
    """Whether it is sound Parquet that does not claim to be a manifest."""
    with suppress(pa.ArrowException, OSError, UnicodeError):
        footer = pq.read_metadata(file.path).metadata or {}
        return file.path.name != MANIFEST_FILE and VERSION_KEY.encode() not in footer
    return False
