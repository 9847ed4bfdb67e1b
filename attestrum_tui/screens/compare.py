"""A removed and an added document from one URL, side by side."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.reactive import var
from textual.screen import Screen
from textual.widgets import Static

from attestrum_engine.base import COMPARED_BYTES, byte_size
from attestrum_engine.query import Document, LinePair, compared
from attestrum_tui import jobs
from attestrum_tui.display import safe
from attestrum_tui.session import Session
from attestrum_tui.widgets.heading import Heading
from attestrum_tui.widgets.key_bar import KeyBar
from attestrum_tui.widgets.text_view import TextView
from attestrum_tui.wording import worded


class CompareScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Back", id="leave.comparison"),
        Binding("n", "next_change", "Next change", id="difference.next"),
        Binding("o", "other", "Other match", id="difference.other"),
    ]

    match = var(0, init=False)
    """Which of the counterparts is shown."""

    def __init__(
        self, session: Session, document: Document, counterparts: Sequence[tuple[str, int]]
    ) -> None:
        super().__init__()
        self.session, self.document, self.counterparts = session, document, counterparts
        self.text = TextView("comparison")

    def compose(self) -> ComposeResult:
        yield Heading(self.session, "Counted as one removed and one added")
        yield Static(
            safe("Matched by URL  ", "bold") + safe(self.document.fields["source_url"]),
            classes="heading",
        )
        yield self.text
        yield KeyBar()

    def on_mount(self) -> None:
        self.watch_match(self.match)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "other" or len(self.counterparts) > 1

    def action_next_change(self) -> None:
        self.text.action_next_change()

    def action_other(self) -> None:
        self.match = (self.match + 1) % len(self.counterparts)

    def watch_match(self, match: int) -> None:
        pair = (self.document.id, self.document.fields["size_bytes"]), self.counterparts[match]
        old, new = pair if self.document.derived["removed"] else pair[::-1]
        self.text.border_title = (
            f"− old {old[0][:8]}, {byte_size(old[1])} │ + new {new[0][:8]}, {byte_size(new[1])}"
        )
        if max(old[1], new[1]) > COMPARED_BYTES:
            self.text.border_subtitle = f"only the first {byte_size(COMPARED_BYTES)} of each"
        else:
            self.text.border_subtitle = ""
        self.text.set_content(None, "Comparing…")

        def show(lines: list[LinePair]) -> None:
            self.text.set_content(lines)

        jobs.start(
            self,
            "compare",
            lambda progress: compared(self.session.stores(), old, new, progress),
            show,
            lambda error: self.text.set_content(None, worded(error)),
        )
