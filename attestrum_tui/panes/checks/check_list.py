"""A list of checks. A long name or detail goes on to further rows, which the cursor skips."""

from collections.abc import Callable
from itertools import zip_longest
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType

from attestrum_tui.display import cells, fitted, safe
from attestrum_tui.widgets.row_list import Piece, RowList

_MARK_WIDTH = 12


class Line(NamedTuple):
    mark: Piece | None
    """None makes the line a heading."""
    name: str
    detail: str = ""
    action: Callable[[], object] | None = None


class CheckList(RowList):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Run or open", id="open.check")
    ]

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self._rows: list[list[Piece]] = []
        self._line_numbers: list[int] = []
        """For each row on screen, the line that it is a part of."""

    def set_lines(self, lines: list[Line]) -> None:
        current = self._line_numbers[self.cursor] if self.count else 1
        width = (self.size.width or self.app.size.width) - 2  # The cursor and the scrollbar.
        longest = max((cells(line.name) for line in lines if line.mark), default=0)
        name_width = min(longest, max(16, width // 4))
        self.lines, self._rows, self._line_numbers = lines, [], []
        for number, line in enumerate(lines):
            rows = _rows_of(line, name_width, width)
            self._rows += rows
            self._line_numbers += [number] * len(rows)
        self.set_count(len(self._rows), cursor=self._first_row(current))

    def on_resize(self) -> None:
        self.set_lines(self.lines)

    def _first_row(self, line: int) -> int:
        return self._line_numbers.index(max(0, min(line, len(self.lines) - 1))) if self.lines else 0

    def move_to(self, index: int) -> None:
        if self.count:
            line = self._line_numbers[max(0, min(index, self.count - 1))]
            first = self._first_row(line)
            super().move_to(first + self._line_numbers.count(line) - 1)  # To bring it all in sight.
            super().move_to(first)

    def action_move(self, rows: int) -> None:
        self.move_to(self._first_row(self._line_numbers[self.cursor] + rows))

    def row(self, index: int, width: int) -> list[Piece]:
        return self._rows[index]

    def choose(self, index: int) -> None:
        if action := self.lines[self._line_numbers[index]].action:
            action()

    def value(self, index: int) -> str:
        return self.lines[self._line_numbers[index]].detail


def _wrapped(text: str, width: int) -> list[str]:
    return [fitted(line.plain.rstrip(), width) for line in safe(text).wrap(max(2, width))]


def _rows_of(line: Line, name_width: int, width: int) -> list[list[Piece]]:
    if line.mark is None:
        return [[(text, "strong")] for text in _wrapped(f"{line.name}  {line.detail}", width)]
    room = width - _MARK_WIDTH - name_width - 1
    is_digest = line.detail.isalnum() and cells(line.detail) > room
    names, details = _wrapped(line.name, name_width), _wrapped(line.detail, room)
    rows = [
        [(" " * _MARK_WIDTH, ""), (fitted(name, name_width + 1), ""), (detail, "muted")]
        for name, detail in zip_longest(names, [] if is_digest else details, fillvalue="")
    ]
    if is_digest:  # It is easier to compare in one piece.
        indent = " " * _MARK_WIDTH
        rows += [[(indent + text, "muted")] for text in _wrapped(line.detail, width - _MARK_WIDTH)]
    rows[0][0] = f" {line.mark[0]}".ljust(_MARK_WIDTH), line.mark[1]
    return rows
