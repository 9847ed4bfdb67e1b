"""Why the manifests could not be opened. No figure is shown beside it."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Static

from attestrum_engine.base import AttestrumError
from attestrum_tui.display import safe
from attestrum_tui.widgets.boxes import FullScreen
from attestrum_tui.widgets.key_bar import KeyBar
from attestrum_tui.wording import worded


class Failure(FullScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "app.pick", "Open another", id="failure.leave")
    ]

    def __init__(self, error: AttestrumError) -> None:
        super().__init__()
        self.error = error

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = "✗ This can't be opened"
            dialog.border_subtitle = f"exit code {self.error.exit_code}"
            yield Static(safe(worded(self.error)))
        yield KeyBar()
