"""How a long call reports on itself. A callback cancels the call by raising."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Status:
    stage: str
    done: int
    total: int
    unit: Literal["rows", "documents", "bytes", "files", "parts"] = "rows"


Progress = Callable[[Status], None]


def unwatched(status: Status) -> None:
    """The callback for a caller who is not watching."""
