"""A document's text, or two side by side, wrapped off the UI thread and drawn a line at a time."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from attestrum_engine.query.text_diff import Line, LinePair
from attestrum_engine.text import visible
from attestrum_tui import jobs
from attestrum_tui.widgets.row_list import Piece, RowList

_WORDS = re.compile(r"\S+ *| +")
_SIDES = (("−", "cut"), ("+", "put"))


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
            jobs.start(self, "wrap", lambda _: _rows(content, width), self._show)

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
        return "".join(text for text, _ in self._rows[index]).strip()


def _rows(content: str | Sequence[LinePair], width: int) -> list[list[Piece]]:
    if isinstance(content, str):
        return [
            row
            for line in content.split("\n")
            for row in _wrapped([(line.removesuffix("\r"), False)], width, "")
        ]
    half, rows = (width - 5) // 2, []
    for pair in content:
        sides = [
            [
                [(mark, tone) if pair.differs else (" ", ""), (" ", ""), *row]
                for row in _wrapped(line, half, tone)
            ]
            if line is not None
            else []
            for line, (mark, tone) in zip(pair[:2], _SIDES, strict=True)
        ]
        for old, new in zip_longest(*sides, fillvalue=[]):
            gap = half + 2 - sum(cell_len(text) for text, _ in old)
            rows.append([*old, (" " * gap + "│", "muted"), *new])
    return rows


def _wrapped(line: Line, width: int, tone: str) -> list[list[Piece]]:
    rows: list[list[Piece]] = [[]]
    room = width
    for text, is_marked in line:
        for word in _WORDS.findall(visible(text.replace("\t", "    "))):
            for part in chop_cells(word, width) if cell_len(word) > width else [word]:
                if cell_len(part) > room:
                    rows.append([])
                    room = width
                rows[-1].append((part, tone * is_marked))
                room -= cell_len(part)
    return rows
