"""A screen that lies over another, whose text stays in sight, faintly."""

from itertools import takewhile
from typing import TypeVar

from rich.segment import Segment, Segments
from rich.style import Style
from textual.color import Color
from textual.screen import ModalScreen

from attestrum_tui.painting import HeldScreen

T = TypeVar("T")

FAINT = 0.3


class Dialog(ModalScreen[T], HeldScreen[T]):
    def render(self) -> Segments:
        """Textual would tint each colour of the screen below, which is a third of opening a dialog."""
        *_, below = takewhile(lambda screen: screen is not self, self.app.screen_stack)
        lines = (strip.text for strip in below._compositor.render_strips())
        theme = self.app.theme_variables
        background, foreground = Color.parse(theme["background"]), Color.parse(theme["foreground"])
        style = Style.from_color(
            background.blend(foreground, FAINT).rich_color, background.rich_color
        )
        return Segments(Segment(f"{line}\n", style) for line in lines)
