"""How something was found, as reports state it."""

from collections.abc import Mapping
from typing import Any, Protocol


class Method(Protocol):
    """Any `Analysis` is one."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> int: ...

    @property
    def parameters(self) -> Mapping[str, Any]: ...
