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

_LEVELS = ("", "metadata.", "meta.")
_OSCAR_LANGUAGE = "identification.label"
_CRAWL_LANGUAGES = "warc_headers.warc-identified-content-language"
_LATER_FIELDS = {
    "source_url": ("warc_headers.warc-target-uri",),
    "language": (_OSCAR_LANGUAGE, _CRAWL_LANGUAGES),
    "license_spdx": ("licenses", "max_stars_repo_licenses", "detected_licenses"),
    "source_dataset_id": ("pile_set_name", "redpajama_set_name"),
    "fetched_at": ("warc_headers.warc-date",),
}


@dataclass(frozen=True)
class Label:
    """One label of a manifest, and where in a record it is looked for."""

    name: str
    type: pa.DataType
    fields: Sequence[str]
    """The record's fields that may give it, in order of preference."""
    fields_of_recipe_1: Sequence[str]
    """Those that recipe 1 read. They come first, so that a corpus keeps the labels that it had."""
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


def _at_any_level(*fields: str) -> list[str]:
    return [level + field for field in fields for level in _LEVELS]


def _label(
    field: pa.Field, normalise: Callable[[str], object] | None, first_fields: Sequence[str]
) -> Label:
    earliest = (field.name, *first_fields)
    known = [name for name in earliest if not name.startswith(_LEVELS[1:])]
    fields = dict.fromkeys([*earliest, *_at_any_level(*known, *_LATER_FIELDS.get(field.name, ()))])
    return Label(field.name, field.type, tuple(fields), earliest, normalise)


def _column(name: str, normalise: Callable[[str], object] | None = None, *fields: str) -> Label:
    return _label(SCHEMA.field(name), normalise, fields)


def _signal(field: pa.Field) -> Label:
    normalisers: dict[object, Callable[[str], object]] = {
        pa.bool_(): _truth,
        pa.int8(): _reservation,
    }
    return _label(field, normalisers.get(field.type), [f"signals.{field.name}"])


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

ONLY_BESIDE = {
    level + field: level + beside
    for level in _LEVELS
    for field, beside in (("timestamp", "url"), ("date", "dump"))
}
"""Fields that count only beside another. Alone, they may be dates of publication."""

PAGE_LANGUAGES = {
    **dict.fromkeys(_at_any_level(_OSCAR_LANGUAGE), languages.oscar_tag),
    **dict.fromkeys(_at_any_level(_CRAWL_LANGUAGES), languages.first_tag),
}
"""Fields that never name a programming language, and how each is read."""

SCRIPT_FIELD = "language_script"


def script_fields(language_field: str) -> list[str]:
    """Where a language field's script may be: beside it, or at the top of the record."""
    return [level + SCRIPT_FIELD for level in reversed(_LEVELS) if language_field.startswith(level)]


def fields_read(mapped: dict[str, str]) -> list[str]:
    """Every field that labelling may look at. `mapped` is the user's own choice of field by label."""
    usual = [field for label in LABELS.values() for field in label.fields]
    others = [*ONLY_BESIDE.values(), *_at_any_level(SCRIPT_FIELD)]
    return [*usual, *others, *filter(None, mapped.values())]


def fields_for(label: Label, mapped: dict[str, str]) -> list[str]:
    """The fields that give a label, in order of preference. A mapped one replaces the usual ones."""
    return list(filter(None, [mapped[label.name]] if label.name in mapped else label.fields))


def label_fields(mapped: dict[str, str]) -> list[str]:
    return [name for label in LABELS.values() for name in fields_for(label, mapped)]
