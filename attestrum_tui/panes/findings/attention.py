"""The list "Needs attention", and below it what was not checked."""

from collections.abc import Iterator
from textwrap import wrap
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType

from attestrum_engine.attention import Attention, Item, Unchecked
from attestrum_engine.base import Progress, visible
from attestrum_tui import jobs
from attestrum_tui.display import cells, fitted
from attestrum_tui.navigation import Narrow, View
from attestrum_tui.scanning import Scan
from attestrum_tui.widgets.panels.panel import RenewablePanel
from attestrum_tui.widgets.row_list import Piece
from attestrum_tui.wording import worded

WIDE = 110
_AROUND = 4
"""The borders, the cursor, and the grid's scrollbar."""


class _Line(NamedTuple):
    """One line on screen. An entry takes as many as its sentence needs."""

    entry: Item | Unchecked
    text: str
    is_first: bool


class AttentionPanel(RenewablePanel[Attention]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Documents", tooltip="Drill in", id="open.finding")
    ]
    columns = 4
    min_rows = 16
    is_slow = False
    if_empty = "Nothing was found, and all was checked."

    def __init__(self, scan: Scan) -> None:
        super().__init__(scan.audit, "Needs attention", "attention")
        self._scan, self._lines = scan, list[_Line]()
        self._shown: Attention | None = None
        self._width = 0

    def ask(self, view: View, progress: Progress) -> Attention:
        return self._scan.lister.so_far(view.scope, progress)

    def present(self, answer: Attention) -> tuple[int, str, str]:
        current = self._lines[self.cursor].entry if self.count and self.cursor else None
        self._shown, self._width = answer, self.app.size.width - _AROUND
        notes = [*self._failures(), *answer.unchecked]
        self._movement_width = max(
            (cells(self._movement(item)) for item in answer.items), default=0
        )
        self._sentence_width = max((cells(item.sentence) for item in answer.items), default=0)
        self._place_width = max((cells(item.place) + 3 for item in answer.items), default=0)
        entries: list[Item | Unchecked] = [*answer.items, *notes]
        self._lines = [line for entry in entries for line in self._wrapped(entry)]
        if current:  # Items arrive above the cursor too.
            shown = [(line.entry.kind, line.entry.scope) for line in self._lines]
            if (current.kind, current.scope) in shown:
                self.keep_cursor(shown.index((current.kind, current.scope)))

        above = [f"{len(answer.items) or 'nothing'} found"]
        if notes:
            above.append(f"{len(notes)} not checked (?)")
        if self._movement_width and self._width < WIDE:
            above.append(f"▲▼ since {self._old_label}")
        return len(self._lines), " · ".join(above), ""

    def _failures(self) -> Iterator[Unchecked]:
        for stage, why in self._scan.failures.items():
            version = self._scan.launch.labels[stage.sides[-1]]
            yield Unchecked("failure", f"The scan for {stage.title} in {version} failed: {why}")

    @property
    def _old_label(self) -> str:
        return fitted(self._scan.launch.labels[0], 18).rstrip()

    def on_resize(self) -> None:
        if self._shown and self.is_answered and self._width != self.app.size.width - _AROUND:
            self.answered(self._shown)

    def _wrapped(self, entry: Item | Unchecked) -> list[_Line]:
        room = self._width - (self._movement_width + 1 if isinstance(entry, Item) else 2)
        text = visible(worded(entry.sentence))
        parts = wrap(text, max(room, 10), subsequent_indent="  ", break_on_hyphens=False)
        return [_Line(entry, part, number == 0) for number, part in enumerate(parts)]

    def _movement(self, item: Item, *, in_full: bool = False) -> str:
        if item.movement is None:
            return ""
        old = self._old_label
        in_full = in_full or self._width >= WIDE
        if not item.movement:
            return f"same as in {old}" if in_full else "same"
        figure = f"{'▲' if item.movement > 0 else '▼'} {abs(item.movement):,}"
        return f"{figure} since {old}" if in_full else figure

    def row(self, index: int, width: int) -> list[Piece]:
        entry, text, is_first = self._lines[index]
        if isinstance(entry, Unchecked):
            return [("? " if is_first else "  ", "note"), (fitted(text, width - 2), "muted")]
        if not is_first:
            return [(fitted(text, width), "")]
        room, place = width - self._movement_width - 1, f"  {entry.place}"
        is_roomy = self._sentence_width + self._place_width <= room
        if is_roomy:
            text, place = fitted(text, self._sentence_width), fitted(place, self._place_width)
        else:  # What does not fit is told below the list.
            left = room - cells(text)
            place = fitted(place if cells(place) <= left else "", left, right=True)
        figure, space, rest = fitted(text, min(cells(text), room)).partition(" ")
        moved = fitted(f" {self._movement(entry)}", self._movement_width + 1)
        return [
            (figure, "strong"),
            (space + rest, ""),
            (place, "muted"),
            (moved, "note" if entry.movement else "muted"),
        ]

    def row_note(self, index: int) -> str:
        entry = self._lines[index].entry
        is_roomy = self._sentence_width + self._place_width + self._movement_width < self._width
        if isinstance(entry, Unchecked) or (is_roomy and self._width >= WIDE):
            return ""
        return ", ".join(filter(None, [entry.place, self._movement(entry, in_full=True)]))

    def choose(self, index: int) -> None:
        if scope := self._lines[index].entry.scope:
            self.post_message(Narrow(scope, to_documents=True))
        else:
            jobs.tell(self, "This line has no documents to list.")

    def value(self, index: int) -> str:
        return worded(self._lines[index].entry.sentence)
