"""Which fields of a record may feed each label, and how their values are normalised."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from attestrum_engine.base.names import MODALITIES, SOURCE_TYPES
from attestrum_engine.labels import languages, licenses, media, times, urls
from attestrum_engine.manifest.schema import SCHEMA, SIGNALS

_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)


@dataclass(frozen=True)
class Label:
    name: str
    type: pa.DataType
    fields: Sequence[str]
    """In order of preference."""
    normalise: Callable[[str], object] | None
    """Gives None for a value that it does not know, or raises ValueError where that would mislead."""


def _truth(written: str) -> bool:
    if written.lower() not in _TRUTH:
        raise ValueError(f"{written} is neither true nor false")
    return _TRUTH[written.lower()]


def _reservation(written: str) -> int:
    return -1 if written in ("-1", "-1.0") else int(_truth(written))


def _code_among(names: Sequence[str]) -> Callable[[str], int | None]:
    codes = {name: code for code, name in enumerate(names)}
    return lambda written: codes.get("_".join(written.lower().replace("-", " ").split()))


def _column(name: str, normalise: Callable[[str], object] | None = None, *fields: str) -> Label:
    return Label(name, SCHEMA.field(name).type, (name, *fields), normalise)


def _signal(field: pa.Field) -> Label:
    normalisers: dict[object, Callable[[str], object]] = {
        pa.bool_(): _truth,
        pa.int8(): _reservation,
    }
    return Label(
        field.name, field.type, (field.name, f"signals.{field.name}"), normalisers.get(field.type)
    )


LABELS = {
    label.name: label
    for label in (
        _column("source_url", None, "url", "metadata.url", "meta.url"),
        _column("registered_domain", urls.registered_domain),
        _column("language", languages.language_tag, "metadata.language"),
        _column("license_spdx", licenses.spdx_expression, "license", "metadata.license"),
        _column("source_type", _code_among(SOURCE_TYPES)),
        _column("source_dataset_id", None, "source", "meta.pile_set_name"),
        _column("fetched_at", times.fetched_at, "date_download", "timestamp", "date"),
        _column("mime_type", media.bare_mime_type),
        _column("modality", _code_among(MODALITIES)),
        _column("included", _truth),
        _column("exclusion_reason"),
        *map(_signal, SIGNALS),
    )
}

ONLY_BESIDE = {"timestamp": "url", "date": "dump"}
"""Alone, these fields may be dates of publication."""

SCRIPT_FIELD = "language_script"


def fields_read(mapped: dict[str, str]) -> list[str]:
    usual = [field for label in LABELS.values() for field in label.fields]
    return [*usual, *ONLY_BESIDE.values(), SCRIPT_FIELD, *filter(None, mapped.values())]


def fields_for(label: Label, mapped: dict[str, str]) -> list[str]:
    """In order of preference."""
    return list(filter(None, [mapped[label.name]] if label.name in mapped else label.fields))


def label_fields(mapped: dict[str, str]) -> list[str]:
    return [name for label in LABELS.values() for name in fields_for(label, mapped)]
