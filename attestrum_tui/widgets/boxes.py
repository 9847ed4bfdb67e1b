"""Containers with no border. Textual draws every line of a container, though its children cover them."""

from typing import TypeVar

from textual.containers import Horizontal, Vertical
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from attestrum_tui.painting import HeldScreen

T = TypeVar("T")


class Backdrop(Widget):
    """Has only a background, so one line is drawn for all. Textual's `BLANK` would ignore NO_COLOR."""

    def render_lines(self, crop: Region) -> list[Strip]:
        return super().render_lines(Region(crop.x, 0, crop.width, 1)) * crop.height


class VerticalBox(Vertical, Backdrop):
    pass


class HorizontalBox(Horizontal, Backdrop):
    pass


class FullScreen(HeldScreen[T], Backdrop):
    pass
