"""The stored texts that a filter's value for a label stands for."""

from attestrum_engine.manifest.names import CODE_NAMES

DIGESTS = ("document_id", "sha256")
_NORMALISED = ("language", "license_spdx", "mime_type", "registered_domain", *CODE_NAMES)


def label_of(column: str) -> str:
    """The label that a column holds, in whichever version."""
    return column.removeprefix("old_").removeprefix("new_")


def spellings(column: str, value: str) -> list[str]:
    """The value as written, which other writers may have stored, and as a seal would store it."""
    normal = _as_sealed(label_of(column), value)
    return [value] if normal in (None, value) else [value, str(normal)]


def _as_sealed(label: str, value: str) -> str | None:
    if label in DIGESTS:
        return value.lower()
    if label not in (*_NORMALISED, "source_url") or not value.strip():
        return None
    # Most filters name no label, and need not wait for these to load.
    from attestrum_engine.labels import fields, secrets

    if label == "source_url":
        return secrets.publishable(label, value)
    normalise = fields.LABELS[label].normalise
    normal = normalise(value.strip()) if normalise else None
    if isinstance(normal, int):
        return CODE_NAMES[label][normal]
    return None if normal is None else str(normal)
