"""The layout of a grid of panels. The one with the cursor keeps its place on the screen."""

from collections.abc import Mapping, Sequence

from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.widget import Widget

from attestrum_tui.widgets.panels.packing import Box, Boxes, Need, bottom, grown, placed


class PanelLayout(Layout):
    def __init__(self, panels: Sequence[Widget], footer: Widget) -> None:
        self.regions: dict[Widget, Region] = {}
        self._panels, self._footer = panels, footer
        self._boxes: Boxes = {}
        self._needs: Mapping[int, Need] = {}
        self._room = Size(), 0, 0
        self._has_held = False

    def arrange(
        self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True
    ) -> ArrangeResult:
        return [
            WidgetPlacement(self.regions[child], NULL_OFFSET, NULL_SPACING, child)
            for child in children
            if child in self.regions
        ]

    def place(
        self,
        needs: Mapping[int, Need],
        size: Size,
        columns: int,
        footer_lines: int,
        cursor: int | None,
        scroll: int,
    ) -> int:
        """Work out `regions`. Returns how far down the grid must then be scrolled.

        `cursor` is the number of the panel that must keep its place on the screen, if one must.
        """
        if (size, columns) != self._room[:2] or cursor not in self._boxes:
            cursor = None
        room, height = (size, columns, footer_lines), size.height - footer_lines
        is_same = (needs, room) == (self._needs, self._room)
        if cursor is None:
            if not is_same or self._has_held:
                self._boxes = grown(placed(needs, columns, {}), needs, height, {})
            self._has_held = False
            scroll = max(0, min(scroll, bottom(self._boxes) - height))
        elif not is_same:
            box, self._has_held = self._boxes[cursor], True
            if needs[cursor] != self._needs[cursor]:
                box = box._replace(height=needs[cursor].least)
            shift = _shift(box, cursor, placed(needs, columns, {}), scroll, height)
            held, scroll = {cursor: box._replace(top=box.top + shift)}, scroll + shift
            self._boxes = grown(placed(needs, columns, held), needs, height, held)
        self._needs, self._room = needs, room
        self._set_regions(size.width, columns, footer_lines, scroll + size.height)
        return scroll

    def _set_regions(self, width: int, columns: int, footer_lines: int, least_end: int) -> None:
        edges = [width * column // columns for column in range(columns + 1)]
        self.regions = {
            self._panels[number]: Region.from_corners(
                edges[box.column], box.top, edges[box.column + box.span], box.bottom
            )
            for number, box in self._boxes.items()
        }
        # It reaches the end of the screen, or a shorter page would be scrolled back.
        top = bottom(self._boxes)
        self.regions[self._footer] = Region(0, top, width, max(footer_lines, least_end - top))


def _shift(box: Box, cursor: int, usual: Boxes, scroll: int, height: int) -> int:
    """How far to move the cursor's panel towards its usual place. The page scrolls with it."""
    if box.top < scroll:
        return 0
    if bottom(usual) <= height:
        return -scroll
    return max(-scroll, usual[cursor].top - box.top)
