"""A dialog that asks for one path."""

import os
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Input, Static

from attestrum_tui.widgets.dialog import Dialog
from attestrum_tui.widgets.line_input import LineInput


class Prompt(Dialog[str]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Cancel", id="prompt.cancel")
    ]

    def __init__(self, question: str, default: str) -> None:
        super().__init__()
        self._question, self._default = question, default

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = self._question
            yield LineInput(self._default, "Path")
            yield Static("enter check · esc cancel", classes="aside")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(os.path.expanduser(event.value.strip()))
