"""A list with a cursor that draws only the lines in view, however many there are."""

from collections.abc import Sequence
from itertools import groupby
from textwrap import wrap
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.filter import ANSIToTruecolor, LineFilter
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from attestrum_tui import jobs
from attestrum_tui.display import fitted
from attestrum_tui.widgets.tones import tone_style

Piece = tuple[str, str]
"""Harmless text, and the name of its tone or nothing."""


class RowList(ScrollView, can_focus=True):
    """Subclasses give `row`, and `choose` and `value` if Enter and y mean something."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", "Up", show=False, id="move.up"),
        Binding("down,j", "move(1)", "Down", show=False, id="move.down"),
        Binding("pageup,ctrl+u", "page(-1)", "Page up", show=False, id="move.page-up"),
        Binding("pagedown,ctrl+d", "page(1)", "Page down", show=False, id="move.page-down"),
        Binding("home,g", "jump(False)", "First", show=False, id="jump.first"),
        Binding("end,G", "jump(True)", "Last", show=False, id="jump.last"),
        Binding(
            "y", "copy", "Copy", show=False, tooltip="Copy the value under the cursor", id="copy"
        ),
    ]

    count = 0
    cursor = 0
    notice = ""
    """Shown in place of rows when there are none."""
    _base, _width = Style(), 0

    def row(self, index: int, width: int) -> Sequence[Piece]:
        raise NotImplementedError

    def choose(self, index: int) -> None:
        pass

    def value(self, index: int) -> str | None:
        return None

    def cursor_moved(self) -> None:
        pass

    def set_count(self, count: int, notice: str = "", cursor: int = 0) -> None:
        self.count, self.notice = count, notice
        self.virtual_size = Size(0, count)
        self.move_to(cursor)
        self.refresh()
        if cursor >= self.size.height:  # The room to scroll in is known only after the layout.
            self.call_after_refresh(lambda: self.move_to(self.cursor))

    def move_to(self, index: int) -> None:
        before, self.cursor = self.cursor, max(0, min(index, self.count - 1))
        if self.cursor != before:
            self.refresh_line(before)
            self.refresh_line(self.cursor)
        top = min(max(self.scroll_offset.y, self.cursor - self.size.height + 1), self.cursor)
        if top != self.scroll_offset.y and self.size.height:
            self.scroll_to(y=top, animate=False, immediate=True, force=True)
        self.cursor_moved()

    def out_of_sight(self) -> str:
        """Such as "↑ 2 ↓ 9 more", or nothing if all rows show."""
        height = self.container_size.height  # Unlike `size`, it is kept while the list is hidden.
        above = self.scroll_offset.y if self.count > height else 0
        below = self.count - above - height
        hidden = [f"{arrow} {rows:,}" for arrow, rows in (("↑", above), ("↓", below)) if rows > 0]
        return f"{' '.join(hidden)} more" if hidden else ""

    def action_move(self, rows: int) -> None:
        self.move_to(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self.move_to(self.cursor + pages * max(1, self.size.height - 1))

    def action_jump(self, to_end: bool) -> None:
        self.move_to(self.count if to_end else 0)

    def action_choose(self) -> None:
        if self.count:
            self.choose(self.cursor)

    def action_copy(self) -> None:
        if self.count and (value := self.value(self.cursor)):
            jobs.copy(self, value)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := self.scroll_offset.y + offset.y) < self.count:
            self.move_to(index)
            if event.chain > 1:
                self.choose(index)

    def tone(self, name: str) -> Style:
        return tone_style(name, self.app.theme_variables)

    def get_line_filters(self) -> Sequence[LineFilter]:
        """Tones have no ANSI colours to convert, and looking for them copies every line."""
        return [one for one in super().get_line_filters() if not isinstance(one, ANSIToTruecolor)]

    def render_lines(self, crop: Region) -> list[Strip]:
        # Each of these walks up to the screen, which is too slow to do for every line.
        self._base, self._width = self.rich_style, self.scrollable_content_region.width
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        index, width = self.scroll_offset.y + y, self._width
        base, pieces = self._base, list[Piece]()
        if index < self.count:
            is_current = index == self.cursor and self.has_focus
            base += self.tone("cursor" if is_current else "")
            pieces = [("▸" if is_current else " ", "strong"), *self.row(index, width - 1)]
        elif not self.count:
            lines = wrap(self.notice, max(1, width - 2))[y : y + 1]
            pieces = [(f" {fitted(line, width - 1)}", "muted") for line in lines]
        styles = {tone: base + self.tone(tone) for tone in {tone for _, tone in pieces}}
        runs = groupby(pieces, key=lambda piece: piece[1])
        segments = [Segment("".join(text for text, _ in run), styles[tone]) for tone, run in runs]
        return Strip(segments).adjust_cell_length(width, base)
