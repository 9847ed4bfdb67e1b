"""Where the user is, and the message by which a tab asks to go elsewhere."""

from dataclasses import dataclass, field

from textual.message import Message

from attestrum_engine.query import NO_MARKS, Marks, Measure, Scope


@dataclass(frozen=True)
class View:
    scope: Scope
    measure: Measure = "documents"
    marks: Marks = NO_MARKS
    """With other marks it is another view, so no answer about them is remembered."""


@dataclass(frozen=True)
class Place:
    """Where the user is. It is one value, so that no tab is ever shown the scope meant for another."""

    view: View = field(default_factory=lambda: View(Scope()))
    tab: str = ""


@dataclass
class Narrow(Message):
    """Asks for another scope, and perhaps for the Documents tab."""

    scope: Scope
    to_documents: bool = False
    replaces: bool = False
    """Whether Esc then goes back past the present scope."""
