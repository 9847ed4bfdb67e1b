"""A document's text, or two side by side, wrapped off the UI thread and drawn a line at a time."""

from collections.abc import Sequence

from attestrum_engine.query import LinePair
from attestrum_tui import jobs
from attestrum_tui.widgets.row_list import Piece, RowList
from attestrum_tui.widgets.text_rows import rows_of


class TextView(RowList):
    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._content: str | Sequence[LinePair] | None = None
        self._rows: list[list[Piece]] = []
        self._wrapped_at = 0

    def set_content(self, content: str | Sequence[LinePair] | None, notice: str = "") -> None:
        jobs.stop(self, "wrap")
        self._content, self._rows, self._wrapped_at = content, [], 0
        self.set_count(0, notice)
        self.on_resize()

    def on_resize(self) -> None:
        content, width = self._content, max(12, self.outer_size.width - 4)
        if content is not None and width != self._wrapped_at:
            self._wrapped_at = width
            jobs.start(self, "wrap", lambda _: rows_of(content, width), self._show)

    def _show(self, rows: list[list[Piece]]) -> None:
        self._rows = rows
        changes = self._changed_rows()
        self.set_count(len(rows), cursor=self.cursor or (changes[0] if changes else 0))

    def _changed_rows(self) -> list[int]:
        return [
            index
            for index, row in enumerate(self._rows)
            if any(tone in ("cut", "put") for _, tone in row)
        ]

    def action_next_change(self) -> None:
        changes = self._changed_rows()
        starts = [
            index
            for before, index in zip([-2, *changes], changes, strict=False)
            if index != before + 1
        ]
        if starts:
            self.move_to(next((index for index in starts if index > self.cursor), starts[0]))

    def row(self, index: int, width: int) -> list[Piece]:
        return self._rows[index]

    def value(self, index: int) -> str:
        return "".join(text for text, _ in self._rows[index]).strip(" ")
