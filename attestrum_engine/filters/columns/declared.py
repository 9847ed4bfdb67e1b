"""Every column, declared once. To add one, add a line to `DECLARED`.
Those that are found in the documents' texts are in `content.py`.

The reports' lists of labels, in `base/names.py`, are frozen, and stay apart from these.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import polars as pl

from attestrum_engine.base.errors import nearest
from attestrum_engine.base.names import CHANGES, CODE_NAMES, COMPARED_LABELS, FIELD_PREFIX
from attestrum_engine.base.text import byte_size
from attestrum_engine.filters.columns import stored
from attestrum_engine.filters.columns.column import Cell, Column, Columns, Lens, Source
from attestrum_engine.filters.columns.content import EDIT_NAMES, OF_CONTENT, OF_EDITS, TEXT_ITSELF
from attestrum_engine.filters.columns.json_text import as_json
from attestrum_engine.filters.columns.lenses import (
    BY_BEGINNING,
    BY_DATE,
    BY_SIZE,
    BY_VALUE,
    Buckets,
)
from attestrum_engine.manifest.fields import FieldKind
from attestrum_engine.manifest.reader import Manifest

TEXT, INTEGER, BOOLEAN, TIME = pl.String(), pl.Int64(), pl.Boolean(), pl.Datetime("ms")


def _in_manifest(
    name: str, kind: pl.DataType, title: str, values: pl.Expr | None = None, **more: Any
) -> Column:
    """A column that the manifest stores.

    Sizes and counts become signed, so that `size_bytes - 5 < 0` does not wrap around.
    """
    if values is None:
        values = stored.code_name(name) if name in CODE_NAMES else pl.col(name).cast(kind)
    return Column(name, kind, title, Source.MANIFEST, values, **more)


def _label(name: str, title: str, cell: Cell | None = None, **more: Any) -> Column:
    return _in_manifest(name, TEXT, title, buckets=BY_VALUE, cell=cell, **more)


def _digest(name: str, title: str, **more: Any) -> Column:
    return _in_manifest(name, TEXT, title, pl.col(name).bin.encode("hex"), unknown=None, **more)


def _trained_on(row: Mapping[str, Any]) -> str:
    if row["included"]:
        return "yes"
    return f"no: {row['exclusion_reason']}" if row["exclusion_reason"] else "no"


# The Overview shows the lenses in this order.
DECLARED = [
    _digest(
        "document_id",
        "Id",
        cell=Cell(8, place=10, rank=0, text=lambda row: row["document_id"][:8]),
    ),
    _digest("sha256", "SHA-256"),
    _label("license_spdx", "Licence", Cell(13, place=61, rank=50)),
    _label("source_type", "Source type", Cell(16, place=62, rank=80)),
    _label("language", "Language", Cell(5, "lang", place=60, rank=60)),
    _label("modality", "Modality", Cell(8, place=64, rank=82), unknown=None),
    _label("source_dataset_id", "Dataset", Cell(18, place=63, rank=81)),
    _label("registered_domain", "Domain"),
    _in_manifest(
        "source_url",
        TEXT,
        "Source",
        cell=Cell(
            30,
            place=100,
            rank=1,
            text=lambda row: (row["source_url"] or "").removeprefix("https://"),
        ),
    ),
    _in_manifest(
        "signals", pl.Struct(stored.SIGNAL_TYPES), "Signals", stored.signals(), unknown=None
    ),
    Column(
        "opt_out",
        BOOLEAN,
        "Opt-out",
        Source.DERIVED,
        stored.opt_out(),
        unknown="not recorded",
        known="recorded",
        buckets=Buckets(
            lambda refused: "opted out" if refused else "no opt-out",
            "falling",
            speak_for_themselves=True,
        ),
    ),
    Column(
        "copies",
        INTEGER,
        "Copies",
        Source.SNAPSHOT,
        unknown=None,
        buckets=Buckets(
            lambda copies: f"{copies:,} copies" if copies > 1 else "1 copy",
            "falling",
            speak_for_themselves=True,
        ),
        cell=Cell(8, place=30, rank=70, text=lambda row: f"{row['copies']:,}"),
    ),
    Column("excluded_copies", INTEGER, "Excluded copies", Source.SNAPSHOT, unknown=None),
    _in_manifest(
        "size_bytes",
        INTEGER,
        "Size",
        unknown=None,
        buckets=BY_SIZE,
        cell=Cell(8, place=20, rank=40, text=lambda row: byte_size(row["size_bytes"])),
    ),
    _in_manifest(
        "fetched_at",
        TIME,
        "Fetched",
        stored.fetched_at(),
        buckets=BY_DATE,
        cell=Cell(10, place=40, rank=75, text=lambda row: str(row["fetched_at"] or "")[:10]),
    ),
    _label("mime_type", "MIME type"),
    _in_manifest(
        "included",
        BOOLEAN,
        "Included",
        unknown=None,
        cell=Cell(
            14, "trained on", place=50, rank=30, text=_trained_on, also_reads=["exclusion_reason"]
        ),
    ),
    _in_manifest(
        "exclusion_reason", TEXT, "Exclusion reason", buckets=Buckets(are_of_excluded_rows=True)
    ),
    _in_manifest(
        "chunk_refs",
        pl.List(TEXT),
        "Chunks",
        pl.col("chunk_refs").list.eval(pl.element().bin.encode("hex")),
    ),
    _in_manifest("input_ordinal", INTEGER, "Position", unknown=None),
    _in_manifest("occurrence_index", INTEGER, "Copy", unknown=None),
    *(Column(kind, BOOLEAN, kind.title(), Source.COMPARISON, unknown=None) for kind in CHANGES),
    Column("lost_opt_out", BOOLEAN, "Lost its opt-out", Source.COMPARISON, unknown=None),
    Column("more_permissive", BOOLEAN, "More permissive", Source.COMPARISON, unknown="can't tell"),
    Column("moved_from", TEXT, "Moved from", Source.COMPARISON, unknown="nowhere"),
    Column("moved_to", TEXT, "Moved to", Source.COMPARISON, unknown="nowhere"),
]

OF_REVIEW = [
    Column(
        "mark",
        TEXT,
        "Mark",
        Source.REVIEW,
        unknown="unmarked",
        known="marked",
        buckets=BY_VALUE,
        cell=Cell(7, place=5),
    ),
    Column("note", TEXT, "Note", Source.REVIEW, unknown="none"),
]
"""Only those who ask for a review have these, so no evidence depends on one by chance."""

RELABEL_COLUMNS = tuple(f"{side}_{label}" for label in COMPARED_LABELS for side in ("old", "new"))
MOVE_COLUMNS = ("moved_from", "moved_to")
EXCLUSION_COLUMNS = frozenset({"included", "exclusion_reason"})


def _declared(name: str) -> Column:
    return next(column for column in DECLARED if column.name == name)


def _relabel(name: str) -> Column:
    side, _, label = name.partition("_")
    column = _declared(label)
    return Column(name, column.type, f"{side.title()} {column.title.lower()}", Source.COMPARISON)


def kept_field(field: str, kind: FieldKind) -> Column:
    """The column of a kept field.

    Filters and lenses see a nested value as JSON. Output has it as it is stored.
    """
    values = pl.col(FIELD_PREFIX + field)
    seen: dict[FieldKind, tuple[pl.DataType, pl.Expr]] = {
        "text": (TEXT, values.cast(TEXT)),
        "integer": (INTEGER, values.cast(INTEGER)),
        "float": (pl.Float64(), values.cast(pl.Float64)),
        "boolean": (BOOLEAN, values),
        "time": (TIME, stored.as_time(values.dt.epoch("ms"))),
        "binary": (TEXT, values.bin.encode("hex")),
        "nested": (TEXT, as_json(values)),
    }
    seen_type, seen_values = seen[kind]
    buckets: dict[pl.DataType, Buckets] = {TIME: BY_DATE, TEXT: BY_BEGINNING}
    return Column(
        FIELD_PREFIX + field,
        seen_type,
        field,
        Source.KEPT_FIELD,
        seen_values,
        buckets=buckets.get(seen_type, BY_VALUE),
        cell=Cell(14, rank=65),
        listed=None if kind in ("text", "binary") else values,
    )


def columns_of(manifests: Sequence[Manifest], *, with_marks: bool = False) -> Columns:
    """The columns of one version, or of two that are compared. This reads only their footers."""
    if len(manifests) > 1:
        declared = [*DECLARED, *map(_relabel, RELABEL_COLUMNS), *OF_CONTENT, *OF_EDITS]
    else:
        declared = [column for column in DECLARED if column.source != Source.COMPARISON]
        declared += OF_CONTENT
    if with_marks:
        declared += OF_REVIEW
    return Columns([*declared, TEXT_ITSELF, *_kept_fields(manifests)])


def _kept_fields(manifests: Sequence[Manifest]) -> list[Column]:
    """A column for each field that any version kept, of a type that suits them all."""
    kinds: dict[str, FieldKind] = {}
    # Nulls in place of a withheld field would say that its rows have no value.
    withheld = {field for manifest in manifests for field in manifest.withheld_fields}
    for manifest in manifests:
        for field, kind in manifest.fields.kinds.items() if manifest.fields else ():
            if field not in withheld:
                kinds[field] = _common_kind(kinds.get(field, kind), kind)
    return [kept_field(field, kind) for field, kind in kinds.items()]


def column_advice(name: str, known: Collection[str]) -> str:
    """The sentence that follows a name that is not among the known columns."""
    compared = [column.name for column in DECLARED if column.source == Source.COMPARISON]
    if name.lower() in (*compared, *RELABEL_COLUMNS, *EDIT_NAMES):
        return "It needs two manifests, the old one first."
    if name.lower() in (column.name for column in OF_REVIEW):
        return "It comes from a review, which only the app, list and an audit with a review read."
    has_fields = any(one.startswith(FIELD_PREFIX) for one in known)
    if name.lower().startswith(FIELD_PREFIX) and not has_fields:
        return (
            "No field was kept, or the kept fields were withheld when the manifest was published."
        )
    return nearest(name, known)


def _common_kind(old: FieldKind, new: FieldKind) -> FieldKind:
    if old == new:
        return new
    return "float" if {old, new} == {"integer", "float"} else "text"


def sealing_columns(kept: Sequence[str] = ()) -> Columns:
    """The columns that a seal knows before it has sorted the rows. Kept fields count as text."""
    known = (
        column
        for column in DECLARED
        if column.source in (Source.MANIFEST, Source.DERIVED)
        and column.name not in ("input_ordinal", "occurrence_index")
    )
    return Columns([*known, *(kept_field(field, "text") for field in kept)])


def as_filters_see(rows: pl.LazyFrame, names: Sequence[str] | set[str]) -> pl.LazyFrame:
    """The named columns, from rows as a manifest stores them."""
    columns = Columns(DECLARED)
    inputs = columns.expressions(Source.MANIFEST, columns.with_inputs(names))
    return columns.derived(rows.select(*inputs.values()), names).select(names)


def label_text(name: str, label: object) -> str:
    """A value of one of the columns that versions are compared by, in words."""
    if name == "included":
        return "included" if label else "excluded"
    if name == "opt_out":  # Here false is also what was never checked, which is no consent.
        return "opted out" if label else "none on record"
    return Lens(_declared(name), BY_VALUE).label_of(label)
