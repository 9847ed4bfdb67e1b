"""`verify` checks a manifest in a pass that also gives what its reports are made from."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


class KeptPasses:
    """The results of passes over one manifest. Outside `keeping` there are none."""

    def __init__(self, require_unchanged: Callable[[], None]) -> None:
        self._require_unchanged = require_unchanged
        self._results: dict[tuple[type, Hashable], Any] = {}

    @contextmanager
    def keeping(self, result: object, older: Hashable = None) -> Iterator[None]:
        """`older` is the manifest that this one was compared with, if any."""
        key = type(result), older
        self._results[key] = result
        try:
            yield
        finally:
            self._results.pop(key, None)

    def get(self, kind: type[T], older: Hashable = None) -> T | None:
        result: T | None = self._results.get((kind, older))
        if result is not None:
            self._require_unchanged()
        return result
