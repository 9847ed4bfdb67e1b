"""Loops that Numba compiles. It is slow to load, so an answer from the index does without it."""

from collections.abc import Callable
from functools import cache, update_wrapper
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use, to run without the GIL.

    Array methods and allocations take seconds to compile, so let the caller give the buffers.
    """
    return cast(F, update_wrapper(_Kernel(function), function))


class _Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *arguments: object) -> object:
        return _dispatcher(self._function)(*arguments)

    @property
    def _numba_type_(self) -> object:
        """Numba asks for this when one kernel calls another."""
        return _dispatcher(self._function)._numba_type_


@cache
def _dispatcher(function: Callable[..., Any]) -> Any:
    from attestrum_engine.base.compiling import dispatcher_of

    return dispatcher_of(function)
