"""Rows of text, laid out off the UI thread and drawn a line at a time."""

from collections.abc import Callable

from attestrum_tui import jobs
from attestrum_tui.widgets.row_list import Piece, RowList
from attestrum_tui.widgets.text.rows import Rows, row_text

Layout = Callable[[int], Rows]
"""Gives the rows for a width."""


class TextRows(RowList):
    """The rows that are held, however they come to be laid out."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.rows: Rows = []

    @property
    def text_width(self) -> int:
        return max(12, self.outer_size.width - 4)

    def show_rows(self, rows: Rows, cursor: int, above: int) -> None:
        """`above` is how many rows are to be in sight over the cursor."""

        def scroll() -> None:
            if self.rows is rows and self.cursor == cursor:
                self.scroll_to(y=max(0, cursor - above), animate=False, immediate=True, force=True)

        self.rows, cursor = rows, max(0, min(cursor, len(rows) - 1))
        self.set_count(len(rows), cursor=cursor)
        scroll()
        self.call_after_refresh(scroll)  # The room to scroll in is known only after the layout.

    def row(self, index: int, width: int) -> list[Piece]:
        return self.rows[index]

    def value(self, index: int) -> str:
        return row_text(self.rows[index]).strip(" ")


class TextView(TextRows):
    """A text that is held whole. The cursor can step between the rows that have the piece `stop`."""

    def __init__(self, id: str, stop: Piece) -> None:
        super().__init__(id)
        self.stop = stop
        self._lay_out: Layout | None = None
        self._stops: list[int] = []
        self._wrapped_at = 0

    def set_content(self, layout: Layout | None, notice: str = "") -> None:
        jobs.stop(self, "wrap")
        self._lay_out, self.rows, self._stops, self._wrapped_at = layout, [], [], 0
        self.set_count(0, notice)
        self.on_resize()

    def on_resize(self) -> None:
        layout, width = self._lay_out, self.text_width
        if layout is None or width == self._wrapped_at:
            return

        def lay_out(_: object) -> tuple[Rows, list[int]]:
            rows = layout(width)
            return rows, [index for index, row in enumerate(rows) if self.stop in row]

        self._wrapped_at = width
        jobs.start(self, "wrap", lay_out, lambda found: self._show(*found))

    def _show(self, rows: Rows, stops: list[int]) -> None:
        cursor = self.cursor * len(rows) // self.count if self.count else next(iter(stops), 0)
        if self.cursor in self._stops and len(stops) == len(self._stops):
            cursor = stops[self._stops.index(self.cursor)]
        self._stops = stops
        self.show_rows(rows, cursor, self.size.height // 3)

    def step(self, direction: int) -> None:
        """To the next stop or the one before, round the ends."""
        stops = self._stops[::direction]
        if stops:
            beyond = (index for index in stops if (index - self.cursor) * direction > 0)
            self.show_rows(self.rows, next(beyond, stops[0]), self.size.height // 3)
