"""Compiling a kernel with Numba, and keeping it in the user's cache folder.

Numba's own cache writes beside the source, has no checksums, and does not notice a change in a
function that another one calls. So its entries go through ours, which has none of those faults.
"""

import inspect
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any, cast

import numba
import numpy as np
from numba.core import caching, compiler, runtime, serialize
from numba.core.dispatcher import Dispatcher

from attestrum_engine.base.cache import compiled_code
from attestrum_engine.base.index_entry import Missed


def dispatcher_of(function: Callable[..., Any]) -> Any:
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    if isinstance(dispatcher, Dispatcher):  # NUMBA_DISABLE_JIT leaves it as it is.
        cast(Any, dispatcher)._cache = _Cache(cast(FunctionType, function))
    return dispatcher


class _Cache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, function: FunctionType) -> None:
        self._function = function

    def load_overload(self, signature: object, context: Any) -> Any:
        with suppress(Missed):
            stored = b"".join(compiled_code().read(self._key(signature, context.codegen())))
            runtime.rtsys.initialize(context)
            return compiler.CompileResult._rebuild(context, *pickle.loads(stored))
        return None

    def save_overload(self, signature: object, result: Any) -> None:
        assert not result.library.has_dynamic_globals, "give large arrays as arguments"
        stored = serialize.dumps(result._reduce())
        compiled_code().write(self._key(signature, result.codegen), [stored])

    def _key(self, signature: object, codegen: Any) -> object:
        versions = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
        return versions, codegen.magic_tuple(), repr(signature), _ingredients(self._function)


def _ingredients(function: FunctionType) -> list[object]:
    """A kernel's source, and the kernels and constants that get compiled into it."""
    found: list[object] = [function.__module__, inspect.getsource(function)]
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if called := getattr(value, "__wrapped__", None):
            found.append(_ingredients(called))
        elif isinstance(value, np.ndarray):
            found.append(value.tobytes())
        elif isinstance(value, int | float | tuple | bytes | np.generic):
            found.append(value)
    return found
