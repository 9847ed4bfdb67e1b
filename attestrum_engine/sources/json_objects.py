"""JSON that only labels a document, and so is read as leniently as its writers write it."""

import codecs
import json
from typing import Any

import msgspec

_decode = msgspec.json.Decoder().decode


def object_in(data: bytes) -> dict[str, Any] | None:
    """None if it is broken. JSON that is not an object has no fields."""
    try:
        value = _decode(data)
    except (msgspec.DecodeError, ValueError, RecursionError):
        try:  # Python's writer also gives NaN and lone surrogates.
            value = json.loads(data.removeprefix(codecs.BOM_UTF8).decode())
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) else {}
