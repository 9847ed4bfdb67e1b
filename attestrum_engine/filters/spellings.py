"""The stored texts that a filter's value for a label stands for."""

import re

from attestrum_engine.base.names import CODE_NAMES
from attestrum_engine.labels import languages
from attestrum_engine.labels.language_kinship import as_detected
from attestrum_engine.labels.license_terms import NONE, OTHER, RESERVED

DIGESTS = ("document_id", "sha256")
_SPELT_AS = {"detected_language": "language", "stated_license": "license_spdx"}
_PLAINLY_NORMAL = {
    "language": r"(?!au|ge|in|ir|iw|ji|ju|jw|mo|od|oy|pe|sh|tl|tu)[a-z]{2}",
    "registered_domain": r"[a-z0-9-]+\.[a-z]+",
}
"""The usual values, which a seal would not change. The tables that say so are slow to load."""
# The two-letter languages that recipe 1 spelt in no other way.
_ALWAYS_SO_SPELT = (
    r"(?!ar|ay|az|cr|et|fa|ff|gn|ik|iu|kg|ko|kr|ku|kv|lv|mg|mn|ms|ne|oj|om|or|ps|qu|sc|sq|sw|uz|yi|za|zh)"
    r"[a-z]{2}"
)


def label_of(column: str) -> str:
    """The label that a column holds, in whichever version."""
    return column.removeprefix("old_").removeprefix("new_")


def spellings(column: str, value: str) -> list[str]:
    """The `current_spellings`, and those that a seal of recipe 1 gave the same language."""
    found = current_spellings(column, value)
    if label_of(column) != "language" or re.fullmatch(_ALWAYS_SO_SPELT, found[-1]):
        return found
    if languages.language_tag(found[-1]) != found[-1]:
        return found
    return list(dict.fromkeys([*found, *languages.exact_tags_of(found[-1])]))


def current_spellings(column: str, value: str) -> list[str]:
    """The value as written, which other writers may have stored, and as a seal would store it."""
    if column == "stated_license" and value.lower() in (NONE, OTHER, RESERVED):
        normal: str | None = value.lower()
    else:
        normal = _as_sealed(_SPELT_AS.get(column, label_of(column)), value)
    if column == "detected_language" and normal:
        normal = as_detected(normal)
    return [value] if normal is None or normal == value else [value, normal]


def _as_sealed(label: str, value: str) -> str | None:
    if label in (*DIGESTS, "mark"):
        return value.lower()
    if label in _PLAINLY_NORMAL and re.fullmatch(_PLAINLY_NORMAL[label], value):
        return value
    # Many filters name no label, and need not wait for these to load.
    from attestrum_engine.labels import fields, secrets

    if label not in fields.LABELS or not value.strip():
        return None
    normalise = fields.LABELS[label].normalise
    normal = normalise(value.strip()) if normalise else None
    if isinstance(normal, int):
        return CODE_NAMES[label][normal]
    return secrets.publishable(label, value if normal is None else str(normal))
