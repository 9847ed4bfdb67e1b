"""What outlasts the pair that is open: all the versions, their figures, and the way back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from textual.message import Message

from attestrum_engine.manifest import Manifest
from attestrum_engine.query import Scope
from attestrum_tui.launch import Launch
from attestrum_tui.navigation import Place

if TYPE_CHECKING:
    from attestrum_engine.query import History, Timeline


@dataclass(frozen=True)
class Visit:
    """Some versions, and where the user is in them. It holds none of their figures."""

    launch: Launch
    place: Place | None = None
    """None stands for the start."""
    back_stack: Sequence[tuple[Scope, str]] = ()
    """The scopes and tabs that Esc leads back to."""


@dataclass
class Versions:
    """What is kept while one pair of versions is closed and another opened."""

    history: "History | None" = None
    opened: Mapping[str, Manifest] = field(default_factory=dict)
    """By location, so that none is downloaded twice."""
    timelines: "dict[Scope, Timeline]" = field(default_factory=dict)
    earlier_visits: list[Visit] = field(default_factory=list)
    """Only one pair is open at a time. Going back opens the last of these again."""


@dataclass
class Opened(Message):
    """Asks for other versions."""

    visit: Visit


class Returned(Message):
    """Asks for the versions that were open before."""
