"""What Hugging Face's `datasets` declares about the columns of a Parquet or Arrow file."""

import json
from collections.abc import Iterator
from functools import lru_cache

from attestrum_engine.sources.records import folded

_MODALITIES = {"Image": "image", "Audio": "audio", "Video": "video", "Pdf": "pdf"}


@lru_cache(maxsize=4)
def declared_modalities(metadata: bytes | None) -> dict[str, str]:
    """By the folded, dotted path of each field of media. A list adds nothing to the path."""
    try:
        return dict(_media(json.loads(metadata or b"")["info"]["features"], ()))
    except (ValueError, KeyError, TypeError, RecursionError):
        return {}


def _media(feature: object, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(feature, list):  # How releases before 4.0 wrote a list.
        for inner in feature:
            yield from _media(inner, path)
    elif isinstance(feature, dict):
        kind = feature.get("_type")
        if not isinstance(kind, str):
            for name, inner in feature.items():
                yield from _media(inner, (*path, name))
        elif kind in _MODALITIES:
            yield folded(".".join(path)), _MODALITIES[kind]
        else:
            yield from _media(feature.get("feature"), path)
