"""The one reader: opens a manifest, checks its schema, and streams checked batches of rows."""

import json
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from attestrum_engine.base import limits, names
from attestrum_engine.base.errors import (
    InputError,
    RowError,
    SchemaError,
    UsageError,
    VerificationError,
    cause,
    reading,
)
from attestrum_engine.base.files import (
    Identity,
    PathLike,
    identity_of,
    raise_if_system_error,
    read_small,
)
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.base.threads import has_spare_cores
from attestrum_engine.manifest import batching, ids, signals
from attestrum_engine.manifest.arrays import raw_values, valid_rows
from attestrum_engine.manifest.fields import FieldsRecord, KeptFields
from attestrum_engine.manifest.order import OrderCheck
from attestrum_engine.manifest.published import are_fields_withheld, manifest_in
from attestrum_engine.manifest.recorded import Recorded
from attestrum_engine.manifest.schema import SCHEMA, SIGNALS, stored_as

BATCH_ROWS = 1 << 17
FOOTER_BYTES = (1 << 31) - 1
ORDER_COLUMNS = ("document_id", "occurrence_index")


class Manifest:
    """A manifest file, or the folder that holds one. Opening it reads only its footer."""

    def __init__(
        self, path: PathLike, *, shown_as: str | None = None, keep_alive: object = None
    ) -> None:
        self._keep_alive = keep_alive  # What owns a downloaded copy.
        self._has_signals: bool | None = None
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

    def with_null_signals(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """The batch with a null for each signal that was not recorded.

        A manifest that does not say counts as checked throughout, if any of its signals is set.
        """
        recorded = self.recorded
        if recorded is None:
            recorded = Recorded.uniformly(self.has_signals())
        applied = recorded.applied(batch["signals"], batch["input_ordinal"])
        return batch.set_column(batch.schema.get_field_index("signals"), "signals", applied)

    def has_signals(self, progress: Progress = unwatched) -> bool:
        """A default value is not consent, so without this nothing can be said of opt-outs."""
        if self._has_signals is None:
            self._has_signals = bool(self.recorded) or self._any_signal_set(progress)
        return self._has_signals

    def _any_signal_set(self, progress: Progress) -> bool:
        done = 0
        with self.decoding():
            for batch in self.unchecked_batches(["signals"]):
                if signals.any_set(batch["signals"]):
                    return True
                done += len(batch)
                progress(Status("Reading", done, self.rows))
        return False

    def require_root(self, root: str) -> None:
        if self.sealed_root not in (None, root):
            raise VerificationError(
                f"{self.location}: its rows have the root {root}, but the {names.ROOT_FILE} beside "
                f"it says {self.sealed_root or 'nothing'}. One of the two has changed since sealing."
            )

    @contextmanager
    def decoding(self, *also: type[BaseException]) -> Iterator[None]:
        """Read the file in this block, to have damage and a swapped file reported as such."""
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeError, *also) as error:
            raise_if_system_error(self.location, error)
            self._require_unchanged()
            raise RowError(f"{self.location}: its rows are damaged: {cause(error)}.") from error
        self._require_unchanged()

    def batches(
        self,
        columns: Iterable[str] = SCHEMA.names,
        *,
        dictionaries: Sequence[str] = (),
        batch_rows: int | None = None,
        batch_bytes: int | None = None,
    ) -> Generator[tuple[pa.RecordBatch, ids.Mask], None, None]:
        """Every row in order, and a mask of the rows that are the first of their document.

        Where labels are long, a batch has fewer rows, and about `batch_bytes`. A label in one of
        the `dictionaries` counts once, however many rows have it.
        """
        wanted = {*columns, *ORDER_COLUMNS, *self._unenforced}
        schema = pa.schema([field for field in SCHEMA if field.name in wanted])
        order, start, total_bytes = OrderCheck(self.location), 0, 0.0
        with self.decoding():
            for batch in self.unchecked_batches(
                schema.names, dictionaries, batch_rows, batch_bytes
            ):
                if not batch.num_rows:
                    continue
                batch = self._checked(batch, start, dictionaries)
                if "size_bytes" in wanted:
                    total_bytes += batch["size_bytes"].to_numpy().sum(dtype=np.float64)
                    if total_bytes > limits.MANIFEST_BYTES:
                        raise RowError(
                            f"{self.location}: its sizes add up to more than 2^62 bytes."
                        )
                yield batch, order.firsts(batch, start)
                start += batch.num_rows
        if start != self.rows:
            raise RowError(
                f"{self.location}: has {start:,} rows, but its footer says {self.rows:,}."
            )

    def unchecked_batches(
        self,
        columns: Sequence[str],
        dictionaries: Sequence[str] = (),
        batch_rows: int | None = None,
        batch_bytes: int | None = None,
        groups: Sequence[int] | None = None,
    ) -> Iterator[pa.RecordBatch]:
        """The columns as they are stored. Read them in a `decoding` block."""
        batch_bytes = batch_bytes or batching.BATCH_BYTES
        return batching.bounded_batches(
            self.open,
            self._plans(columns, dictionaries, batch_bytes, groups),
            columns,
            dictionaries,
            batch_rows or BATCH_ROWS,
            batch_bytes,
            use_threads=has_spare_cores(),
        )

    @cached_property
    def has_long_labels(self) -> bool:
        with self.decoding():
            plans = self._plans(SCHEMA.names, (), batching.BATCH_BYTES, None)
        return any(plan.step for plan in plans.values())

    def _plans(
        self,
        columns: Sequence[str],
        dictionaries: Sequence[str],
        batch_bytes: int,
        groups: Sequence[int] | None,
    ) -> dict[int, batching.Plan]:
        return {
            group: batching.plan_for(
                self.open, self.metadata, group, columns, dictionaries, batch_bytes
            )
            for group in (range(self.metadata.num_row_groups) if groups is None else groups)
        }

    def open(self, dictionaries: Sequence[str] = ()) -> pq.ParquetFile:
        # A small buffer keeps memory flat, whatever the size of the row groups.
        return pq.ParquetFile(
            self.path,
            metadata=self.metadata,
            read_dictionary=dictionaries,
            pre_buffer=False,
            buffer_size=1 << 16,
            page_checksum_verification=True,
        )

    def _require_unchanged(self) -> None:
        if not self.path.exists() or identity_of(self.path) != self.identity:
            raise InputError(f"{self.location}: changed while it was open. Open it again.")
        if fields := vars(self).get("fields"):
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

    def _checked(
        self, batch: pa.RecordBatch, start: int, dictionaries: Sequence[str]
    ) -> pa.RecordBatch:
        def refuse(wrong: ids.Mask, fault: str) -> None:
            if wrong.any():
                raise RowError(f"{self.location}: row {start + wrong.argmax() + 1:,} has {fault}.")

        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        for name, column in columns.items():
            field = SCHEMA.field(name)
            parts = [(field, column)]
            if name == "signals":
                parts += zip(SIGNALS, column.flatten(), strict=True)
            for part, values in parts:
                if values.null_count and not part.nullable:
                    refuse(values.is_null().to_numpy(False), f"a null in the required {part.name}")
            if name not in dictionaries and column.type != field.type:
                column = columns[name] = column.cast(field.type)
            if name in names.CODE_NAMES:
                unknown = raw_values(column, np.uint8) >= len(names.CODE_NAMES[name])
                refuse(unknown & valid_rows(column), f"an unknown code in {name}")
        return pa.record_batch(columns)
