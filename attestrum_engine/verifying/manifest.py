"""The checks of a manifest on its own, all in one pass."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.base.errors import InputError, OrderError, RowError, VerificationError
from attestrum_engine.base.files import raise_if_system_error
from attestrum_engine.base.names import FIELDS_FILE, ROOT_FILE, SCHEMA_VERSION
from attestrum_engine.base.progress import Progress
from attestrum_engine.base.text import counted
from attestrum_engine.composing.composition import Composition, Rows, Scan, vocabularies_for
from attestrum_engine.composing.tally import Cells
from attestrum_engine.composing.vocabulary import Vocabulary
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.schema import SCHEMA
from attestrum_engine.verifying.checks import Check

RUST_TDMREP = "tdmRep, as the Rust tool counts it"
"""It counts a row that says "not reserved", and we do not."""

_ROW_CHECKS = {
    "columns": "every column decodes",
    "order": "rows are sorted",
    "occurrence_index": "copies are numbered from 0, in input order",
    "copies": "copies agree on sha256 and size",
}


@dataclass
class Examined:
    manifest: Manifest
    composition: Composition | None = None
    """None if the rows could not be read to the end."""
    faults: dict[str, str] = field(default_factory=dict)
    signal_rows: Counter[str] = field(default_factory=Counter)
    fields_check: Check | None = None

    @property
    def has_sound_fields(self) -> bool:
        return self.fields_check is None or self.fields_check.outcome != "failed"

    def checks(self, root: str | None) -> Iterator[Check]:
        file = self.manifest.location
        shape = f"version {SCHEMA_VERSION}, {counted(self.manifest.rows, 'row')}"
        yield Check.of(file, "schema", _footer_fault(self.manifest), shape)
        for name, meaning in _ROW_CHECKS.items():
            if self.composition or name in self.faults:
                yield Check.of(file, name, self.faults.get(name), meaning)
            else:
                yield Check(file, name, "not run", "the rows can't be read to the end")
        if self.fields_check:
            yield self.fields_check
        claims = (
            (ROOT_FILE, self.manifest.sealed_root, "there is none beside it"),
            ("--root", root, "not given"),
        )
        for name, claimed, absent in claims:
            if claimed is None or not self.composition:
                yield Check(
                    file, name, "not run", absent if self.composition else "the rows have no root"
                )
                continue
            actual = self.composition.root
            fault = (
                None
                if claimed == actual
                else f"the rows' root is {actual}, not {claimed or 'blank'}"
            )
            yield Check.of(file, name, fault, actual)


class CheckingScan(Scan):
    """Whatever it is asked to read, it reads every column, and checks each row on the way."""

    def __init__(
        self,
        manifest: Manifest,
        vocabularies: Mapping[str, Vocabulary],
        on_cells: Callable[[Cells], None] | None = None,
        also_read: Sequence[str] = (),
        *,
        count_signals: bool,
    ) -> None:
        super().__init__(manifest, vocabularies, on_cells, [*also_read, *SCHEMA.names])
        self._count_signals = count_signals
        self.examined = Examined(manifest, fields_check=_fields_check(manifest))

    def rows(self, *, read_ahead: bool) -> Generator[Rows, None, None]:
        copies = _Copies()
        with closing(super().rows(read_ahead=read_ahead)) as batches:
            for rows in batches:
                with self.manifest.decoding():
                    rows.batch.validate(full=True)
                for name, position, fault in copies.faults(rows):
                    row = self.rows_read - len(rows.ids) + position + 1
                    self.examined.faults.setdefault(name, f"row {row:,} {fault}")
                if self._count_signals:
                    self.examined.signal_rows.update(_signal_rows(rows.batch))
                yield rows

    def composition(self) -> Composition:
        self.examined.composition = super().composition()
        return self.examined.composition


def examine(manifest: Manifest, progress: Progress, *, count_signals: bool = False) -> Examined:
    scan = CheckingScan(manifest, vocabularies_for(["license_spdx"]), count_signals=count_signals)
    try:
        scan.run(progress)
    except RowError as error:
        name = "order" if isinstance(error, OrderError) else "columns"
        scan.examined.faults[name] = str(error).removeprefix(f"{manifest.location}: ")
    return scan.examined


def _fields_check(manifest: Manifest) -> Check | None:
    if _footer_fault(manifest):
        return None
    if withheld := ", ".join(manifest.withheld_fields):
        reason = f"it was withheld when the manifest was published, and keeps {withheld}"
        return Check(manifest.location, FIELDS_FILE, "not run", reason)
    if manifest.fields is None:
        return None
    fields, fault = manifest.fields, None
    try:
        _ = fields.metadata
    except (InputError, VerificationError) as error:
        raise_if_system_error(fields.location, error.__cause__ or error)
        fault = "it " + str(error).removeprefix(f"{fields.location}: ").rstrip(".")
    sound = f"it has the digest in the manifest's footer, and keeps {', '.join(fields.kinds)}"
    return Check.of(manifest.location, FIELDS_FILE, fault, sound)


def _footer_fault(manifest: Manifest) -> str | None:
    """No page checksum covers the footer, and other commands refuse a damaged one."""
    try:
        _ = manifest.recipe, manifest.recorded, manifest.fields
    except InputError as error:
        return str(error).removeprefix(f"{manifest.location}: ")
    return None


class _Copies:
    """Compares each further copy of a document with the row before it."""

    def __init__(self) -> None:
        self._last: dict[str, NDArray[Any]] = {}

    def faults(self, rows: Rows) -> Iterator[tuple[str, int, str]]:
        columns = {
            name: rows.batch[name].to_numpy()
            for name in ("size_bytes", "input_ordinal", "occurrence_index")
        }
        columns["sha256"] = ids.keys(ids.from_arrow(rows.batch["sha256"]))
        further = np.flatnonzero(~rows.firsts)
        this = {name: values[further] for name, values in columns.items()}
        before = {name: values[further - 1] for name, values in columns.items()}
        if not rows.firsts[0]:
            for name, values in before.items():
                values[:1] = self._last[name]
        self._last = {name: values[-1:].copy() for name, values in columns.items()}

        misnumbered = rows.firsts & (columns["occurrence_index"] != 0)
        misnumbered[further] = (this["occurrence_index"] != before["occurrence_index"] + 1) | (
            this["input_ordinal"] <= before["input_ordinal"]
        )
        if misnumbered.any():
            yield (
                "occurrence_index",
                int(misnumbered.argmax()),
                "is not numbered by its rank among its copies",
            )
        for name in "sha256", "size_bytes":
            if len(unlike := further[this[name] != before[name]]):
                yield "copies", int(unlike[0]), f"has another {name} than the copy before it"


def _signal_rows(batch: pa.RecordBatch) -> dict[str, int]:
    import polars as pl

    from attestrum_engine.filters.columns.stored import SIGNALS_SET, signal

    counts = {name: is_set.sum() for name, is_set in SIGNALS_SET.items()}
    counts[RUST_TDMREP] = (SIGNALS_SET["tdmRep"] | (signal("tdmrep_reservation") != 0)).sum()
    return pl.DataFrame(batch.select(["signals"])).select(**counts).row(0, named=True)
