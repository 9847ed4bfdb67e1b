"""Kept fields: a record's own fields, in `fields.parquet` beside the manifest, row for row.

The manifest's footer names them and holds the file's digest, so a signature covers them too.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from attestrum_engine.base.errors import InputError, VerificationError, reading
from attestrum_engine.base.files import Identity, checksum, identity_of
from attestrum_engine.base.names import FIELDS_FILE, MANIFEST_FILE

FieldKind = Literal["text", "integer", "float", "boolean", "time", "binary", "nested"]


class FieldsRecord(msgspec.Struct, frozen=True):
    """What the manifest's footer says."""

    blake3: str
    fields: list[tuple[str, FieldKind]]

    @classmethod
    def decode(cls, written: str) -> Self:
        """Raises ValueError if it makes no sense."""
        return msgspec.json.decode(written, type=cls)

    def encode(self) -> str:
        return json.dumps(msgspec.to_builtins(self), sort_keys=True, separators=(",", ":"))


def kind_of(stored: pa.DataType) -> FieldKind:
    if pa.types.is_boolean(stored):
        return "boolean"
    if pa.types.is_integer(stored):
        return "integer"
    if pa.types.is_floating(stored) or pa.types.is_decimal(stored):
        return "float"
    if pa.types.is_timestamp(stored) or pa.types.is_date(stored):
        return "time"
    if pa.types.is_binary(stored) or pa.types.is_large_binary(stored):
        return "binary"
    return "nested" if pa.types.is_nested(stored) else "text"


@dataclass(frozen=True)
class KeptFields:
    path: Path
    location: str
    """How messages name the file."""
    kinds: Mapping[str, FieldKind]
    digest: str
    rows: int

    @classmethod
    def beside(cls, manifest: Path, shown_as: str, record: FieldsRecord, rows: int) -> Self:
        path = manifest.with_name(FIELDS_FILE)
        if shown_as == str(manifest):
            location = str(path)
        else:  # A URL, of the manifest or of its folder.
            location = f"{shown_as.removesuffix(manifest.name).rstrip('/')}/{FIELDS_FILE}"
        return cls(path, location, dict(record.fields), record.blake3, rows)

    @cached_property
    def identity(self) -> Identity | None:
        """None if the file is not there."""
        with reading(self.path):
            return identity_of(self.path) if self.path.is_file() else None

    @cached_property
    def metadata(self) -> pq.FileMetaData:
        """The file's footer, once the whole file is known to be the one that was sealed."""
        if self.identity is None:
            raise InputError(
                f"{self.location}: is missing, and holds the kept fields. It belongs beside its {MANIFEST_FILE}."
            )
        with reading(self.location):
            digest = checksum(self.path)
        if digest != self.digest:
            raise VerificationError(
                f"{self.location}: is not the file that its manifest was sealed with."
            )
        try:
            metadata = pq.read_metadata(self.path)
            found = {one.name: kind_of(one.type) for one in metadata.schema.to_arrow_schema()}
        except (pa.ArrowException, OSError, UnicodeError):
            raise self.unreadable() from None
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        counts = {metadata.num_rows, sum(group.num_rows for group in groups)}
        if counts != {self.rows} or found != self.kinds:
            raise InputError(
                f"{self.location}: does not have the rows and fields that its manifest names."
            )
        return metadata

    def unreadable(self) -> InputError:
        return InputError(f"{self.location}: is not a Parquet file that can be read.")

    def require_unchanged(self) -> None:
        if "metadata" not in vars(self):  # Nothing has been read from it.
            return
        if not self.path.exists() or identity_of(self.path) != self.identity:
            raise InputError(f"{self.location}: changed while it was open. Open it again.")
