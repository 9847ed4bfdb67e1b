"""What Hugging Face's `datasets` declares about the columns of a Parquet or Arrow file."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from attestrum_engine.sources.records import folded

_MODALITIES = {"Image": "image", "Audio": "audio", "Video": "video", "Pdf": "pdf"}


@lru_cache(maxsize=4)
def declared_modalities(metadata: bytes | None) -> dict[str, str]:
    """By the folded, dotted path of each field of media. A list adds nothing to the path."""
    return {
        path: _MODALITIES[feature["_type"]]
        for path, feature in _declared(metadata)
        if feature["_type"] in _MODALITIES
    }


@lru_cache(maxsize=4)
def class_names(metadata: bytes | None) -> dict[str, list[str]]:
    """Likewise, what the numbers in each ClassLabel stand for."""
    return {
        path: feature["names"]
        for path, feature in _declared(metadata)
        if feature["_type"] == "ClassLabel" and isinstance(feature.get("names"), list)
    }


def _declared(metadata: bytes | None) -> list[tuple[str, dict[str, Any]]]:
    try:
        return list(_typed(json.loads(metadata or b"")["info"]["features"], ()))
    except (ValueError, KeyError, TypeError, RecursionError):
        return []


def _typed(feature: object, path: tuple[str, ...]) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(feature, list):  # How releases before 4.0 wrote a list.
        for inner in feature:
            yield from _typed(inner, path)
    elif isinstance(feature, dict):
        if isinstance(feature.get("_type"), str):
            yield folded(".".join(path)), feature
            yield from _typed(feature.get("feature"), path)
        else:
            for name, inner in feature.items():
                yield from _typed(inner, (*path, name))
