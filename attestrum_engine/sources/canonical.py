"""Nested content as RFC 8785 JSON, with null members dropped because Arrow adds them."""

import orjson

from attestrum_engine.base import limits

_LARGEST_EXACT = 2**53 - 1


def canonical_json(value: object) -> bytes:
    """Raises ValueError for a value that RFC 8785 can't express."""
    try:
        return orjson.dumps(_prepared(value, 0))  # orjson escapes strings as the RFC does.
    except orjson.JSONEncodeError:
        raise ValueError("it holds half of a surrogate pair") from None


def _prepared(value: object, depth: int) -> object:
    if type(value) is str or type(value) is bool or value is None:
        return value
    if depth > limits.NESTING_DEPTH:
        raise ValueError(f"it is nested more than {limits.NESTING_DEPTH} deep")
    if type(value) is dict:
        if not all(type(key) is str for key in value):
            raise ValueError("it has a key that is not text")
        keys = sorted(value) if all(map(str.isascii, value)) else sorted(value, key=_utf16)
        return {key: _prepared(value[key], depth + 1) for key in keys if value[key] is not None}
    if type(value) is list:
        return [_prepared(item, depth + 1) for item in value]
    if type(value) is int:
        if abs(value) > _LARGEST_EXACT:
            raise ValueError("it holds an integer beyond 2^53")
        return value
    if type(value) is float:
        import rfc8785

        return orjson.Fragment(rfc8785.dumps(value))
    raise ValueError(f"it holds a value of type {type(value).__name__}")


def _utf16(key: str) -> bytes:
    return key.encode("utf-16-be", "surrogatepass")
