"""Looking into JSON that someone else wrote, and comparing it with ours."""

import json
from itertools import zip_longest
from typing import Any

Json = dict[str, Any]
MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, ArithmeticError)
"""What reading someone else's JSON as ours may raise."""


def first_difference(found: object, expected: object, path: str = "") -> str | None:
    """Where two JSON values first differ, in words."""
    if isinstance(found, dict) and isinstance(expected, dict):
        members = [
            (f"{path}.{key}".lstrip("."), found.get(key, ...), expected.get(key, ...))
            for key in sorted(found | expected)
        ]
    elif isinstance(found, list) and isinstance(expected, list):
        pairs = zip_longest(found, expected, fillvalue=...)
        members = [(f"{path}[{index}]", *pair) for index, pair in enumerate(pairs)]
    elif type(found) is type(expected) and found == expected:
        return None
    else:
        is_, should_be = (
            "absent" if value is ... else json.dumps(value, ensure_ascii=False)[:100]
            for value in (found, expected)
        )
        return f"{path or 'it'} is {is_}, and should be {should_be}"
    return next(filter(None, (first_difference(a, b, inner) for inner, a, b in members)), None)


def objects_with(
    value: object, key: str, path: tuple[object, ...] = ()
) -> dict[tuple[object, ...], Json]:
    """The objects that have this key, by where they stand. Ours lie near the top."""
    if isinstance(value, dict) and key in value:
        return {path: value}
    if len(path) > 6 or not isinstance(value, dict | list):
        return {}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        place: block
        for name, member in members
        for place, block in objects_with(member, key, (*path, name)).items()
    }


def with_keys_of(value: Any, like: object) -> object:
    """The value with only those keys, at every depth, that `like` has."""
    if isinstance(value, dict) and isinstance(like, dict):
        return {key: with_keys_of(value[key], like[key]) for key in like if key in value}
    if isinstance(value, list) and isinstance(like, list) and len(value) == len(like):
        return list(map(with_keys_of, value, like))
    return value
