"""Small caches that keep only their newest entries."""

from collections.abc import Mapping
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def with_newest(cache: Mapping[K, V], key: K, value: V, most: int) -> dict[K, V]:
    """A copy of the cache with one more entry, so that a thread reading it is not disturbed."""
    return dict([*cache.items(), (key, value)][-most:])
