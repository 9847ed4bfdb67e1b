"""What is known of a manifest before any row is read: its footer, and the files beside it."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from attestrum_engine.base import names
from attestrum_engine.base.errors import (
    InputError,
    SchemaError,
    UsageError,
    VerificationError,
    reading,
)
from attestrum_engine.base.files import (
    Identity,
    PathLike,
    identity_of,
    raise_if_system_error,
    read_small,
)
from attestrum_engine.manifest.fields import FieldsRecord, KeptFields
from attestrum_engine.manifest.published import are_fields_withheld, manifest_in
from attestrum_engine.manifest.recorded import Recorded
from attestrum_engine.manifest.schema import SCHEMA, stored_as

FOOTER_BYTES = (1 << 31) - 1


class ManifestFile:
    """The part of `Manifest` that reads no rows."""

    def __init__(
        self, path: PathLike, *, shown_as: str | None = None, keep_alive: object = None
    ) -> None:
        self._keep_alive = keep_alive  # What owns a downloaded copy.
        self.path = Path(path)
        if self.path.is_dir():
            self.path = manifest_in(path)
        self.location = shown_as or str(self.path)
        """How messages name the file."""
        with reading(self.location):
            self.identity = identity_of(self.path)
            self._read_footer()
        self._check_schema()
        self.rows: int = self.metadata.num_rows
        self.sealed_root = self._read_sealed_root()
        """What `merkle.root` says, when the manifest is that of a sealed folder."""

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that an output must not replace."""
        files = self.path, self.path.with_name(names.ROOT_FILE)
        if names.FIELDS_KEY not in self.footer:
            return files
        return *files, self.path.with_name(names.FIELDS_FILE)

    @property
    def recipe(self) -> dict[str, Any] | None:
        """The options that shaped the seal. Merged manifests and the Rust tool's have none."""
        if names.RECIPE_KEY not in self.footer:
            return None
        try:
            return dict(json.loads(self.footer[names.RECIPE_KEY]))
        except (ValueError, TypeError, RecursionError):
            raise InputError(f"{self.location}: the recipe in its footer is damaged.") from None

    @property
    def recipe_version(self) -> int:
        """Which rules read the corpus: of merged shards the oldest, and 0 if it is no number."""
        recipe = self.recipe
        written = self.footer.get(names.MERGED_KEY, 1) if recipe is None else recipe.get("version")
        return int(str(written)) if re.fullmatch("[0-9]{1,9}", str(written)) else 0

    @property
    def identities(self) -> list[Identity] | None:
        """What the index knows its files by. A download is another file each time."""
        if self.is_download:
            return None
        if self.fields and self.fields.identity:
            return [self.identity, self.fields.identity]
        return [self.identity]

    @property
    def is_download(self) -> bool:
        return self._keep_alive is not None

    @cached_property
    def fields_record(self) -> FieldsRecord | None:
        if names.FIELDS_KEY not in self.footer:
            return None
        try:
            return FieldsRecord.decode(self.footer[names.FIELDS_KEY])
        except ValueError:
            raise InputError(
                f"{self.location}: {names.FIELDS_KEY} in its footer is damaged."
            ) from None

    @cached_property
    def fields(self) -> KeptFields | None:
        """None also if they were withheld. A file that was lost is an error once it is read."""
        record = self.fields_record
        if record is None or are_fields_withheld(self.path, record.blake3):
            return None
        return KeptFields.beside(self.path, self.location, record, self.rows)

    @property
    def withheld_fields(self) -> list[str]:
        record = self.fields_record
        return [name for name, _ in record.fields] if record and not self.fields else []

    @cached_property
    def recorded(self) -> Recorded | None:
        """Which rows' signals were recorded. Not every writer says."""
        if names.RECORDED_KEY not in self.footer:
            return None
        try:
            return Recorded.decode(self.footer[names.RECORDED_KEY], self.rows)
        except ValueError:
            raise InputError(
                f"{self.location}: {names.RECORDED_KEY} in its footer is damaged."
            ) from None

    def require_root(self, root: str) -> None:
        if self.sealed_root not in (None, root):
            raise VerificationError(
                f"{self.location}: its rows have the root {root}, but the {names.ROOT_FILE} beside "
                f"it says {self.sealed_root or 'nothing'}. One of the two has changed since sealing."
            )

    def require_unchanged(self) -> None:
        if not self.path.exists() or identity_of(self.path) != self.identity:
            raise InputError(f"{self.location}: changed while it was open. Open it again.")
        if fields := vars(self).get("fields"):  # Only if they have been opened.
            fields.require_unchanged()

    def _read_footer(self) -> None:
        if not self.path.is_file():
            raise UsageError(f"{self.location}: is not a regular file.")
        with self.path.open("rb") as file:
            if file.read(4) != b"PAR1":
                raise InputError(
                    f"{self.location}: is not a Parquet file, so not a manifest. "
                    "`attestrum seal` makes one from a corpus."
                )
        try:
            with pq.ParquetFile(self.path, thrift_string_size_limit=FOOTER_BYTES) as parquet:
                self.metadata, self._schema = parquet.metadata, parquet.schema_arrow
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise_if_system_error(self.location, error)
            message = f"{self.location}: is cut off or damaged: its Parquet footer can't be read."
            raise InputError(f"{message} Copy or download it again.") from error
        self.footer: dict[str, str] = {
            key.decode(errors="replace"): value.decode(errors="replace")
            for key, value in (self.metadata.metadata or {}).items()
        }

    def _check_schema(self) -> None:
        version = self.footer.get(names.VERSION_KEY)
        if version is None:
            raise SchemaError(
                f"{self.location}: is Parquet, but not a manifest: it has no schema version. "
                "`attestrum seal` makes one from a corpus."
            )
        if version != names.SCHEMA_VERSION:
            raise SchemaError(
                f"{self.location}: has schema version {version}, and this release reads "
                f"version {names.SCHEMA_VERSION}."
            )
        self._unenforced = []  # Required columns that this file would let hold a null.
        for field in SCHEMA:
            if self._schema.names.count(field.name) != 1:
                raise SchemaError(
                    f"{self.location}: the column {field.name} is missing or doubled."
                )
            found = self._schema.field(field.name)
            if not stored_as(found.type, field.type):
                raise SchemaError(
                    f"{self.location}: the column {field.name} is {found.type}, not {field.type}."
                )
            pairs = zip([field, *field.flatten()], [found, *found.flatten()], strict=True)
            if any(theirs.nullable and not ours.nullable for ours, theirs in pairs):
                self._unenforced.append(field.name)

    def _read_sealed_root(self) -> str | None:
        path = self.path.with_name(names.ROOT_FILE)
        if self.path.name != names.MANIFEST_FILE or not path.is_file():
            return None
        return read_small(path, 4096).decode("utf-8-sig", "replace").strip().lower()
