"""A text box that holds no control characters, whether they are pasted or completed into it."""

from textual.widgets import Input

from attestrum_engine.base import visible


class LineInput(Input):
    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(value, placeholder, select_on_focus=bool(value))
        self.cursor_blink = False

    def validate_value(self, value: str) -> str:
        return visible(value)
