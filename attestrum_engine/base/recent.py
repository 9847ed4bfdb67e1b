"""Small caches that keep only their newest entries."""

from collections.abc import Callable, Mapping
from threading import RLock
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


def with_newest(cache: Mapping[K, V], key: K, value: V, most: int) -> dict[K, V]:
    """A copy of the cache with one more entry, so that a thread reading it is not disturbed."""
    return dict([*cache.items(), (key, value)][-most:])


class Recent(Generic[K, V]):
    """Questions come several at once, so one thread works an answer out while the others wait."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, RLock()
        self._answers: dict[K, V] = {}

    def answer(self, question: K, work_out: Callable[[], V]) -> V:
        with self._lock:
            if question not in self._answers:
                answer = work_out()
                self._answers = with_newest(self._answers, question, answer, self._most)
            return self._answers[question]
