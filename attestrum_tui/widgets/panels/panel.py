"""A titled list that answers one question about a scope."""

from dataclasses import replace
from textwrap import wrap
from typing import ClassVar, Generic, TypeVar

from textual.binding import Binding, BindingType
from textual.message import Message

from attestrum_engine.base import AttestrumError, Progress, with_newest
from attestrum_engine.query import NO_MARKS, Audit, Scope
from attestrum_tui.display import cells, safe
from attestrum_tui.navigation import View
from attestrum_tui.widgets.panels.folded import Fold
from attestrum_tui.widgets.panels.packing import Need
from attestrum_tui.widgets.row_list import RowList
from attestrum_tui.wording import worded

T = TypeVar("T")

REMEMBERED_ANSWERS = 16
BORDERS = 2
OPEN: list[BindingType] = [Binding("enter", "choose", "Open", id="open.documents")]
"""For a panel whose rows lead to their documents."""


class Panel(RowList, Generic[T]):
    """Subclasses give `ask`, which runs in a thread, and `present`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Drill in", id="open.bucket")
    ]
    columns = 1
    """How many of the grid's columns it spans."""
    is_slow = True
    """A slow panel is asked alone, and only once it is in sight. The quick ones are asked together."""
    min_rows = 7
    """How many of its rows show when the panels are short of room."""
    if_empty = "None in this scope."

    class Resized(Message):
        """It has more to show, or less."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, Panel.Resized)

    def __init__(self, audit: Audit, title: str, id: str) -> None:
        super().__init__(id=id)
        self.audit, self.heading = audit, title
        self.view = View(audit.whole)
        self.is_answered = False
        self.fold: Fold | None = None
        self._answers: dict[View, T] = {}
        self._cursors: dict[Scope, int] = {}
        self._content: int | str = self.min_rows
        """The last answer's rows, or its notice. While it waits for the next, it keeps its size."""
        self._below = ""

    def ask(self, view: View, progress: Progress) -> T:
        raise NotImplementedError

    def present(self, answer: T) -> tuple[int, str, str]:
        """Take the answer. Returns its number of rows, and a note for above and for below."""
        raise NotImplementedError

    def folded(self, answer: T | AttestrumError) -> Fold | None:
        """What to say in place of the panel, if the answer is too slight for one."""
        return None

    def expects_rows(self) -> bool:
        """Whether its notice will give way to rows, for which it then keeps room."""
        return False

    def row_note(self, index: int) -> str:
        """A note on the row under the cursor."""
        return ""

    def reads(self, scope: Scope) -> set[str]:
        """The columns that its answer depends on, so that `part_of` can tell if marks matter."""
        return set(scope.where.columns)

    def part_of(self, view: View) -> View:
        """The view as this panel sees it: without the marks, unless its answer depends on them."""
        if self.audit.columns.need_marks(self.reads(view.scope)):
            return view
        return replace(view, marks=NO_MARKS)

    def reset(self, view: View) -> None:
        """Turn to another view, with its answer if that is remembered."""
        if self.count:
            self._cursors[self.view.scope] = self.cursor
        self.view, self.is_answered = view, False
        if view in self._answers:
            self.answered(self._answers[view])
        else:
            self._set(0, "", "", "Counting…")

    def answered(self, answer: T | AttestrumError) -> None:
        self.is_answered = True
        if isinstance(answer, AttestrumError):
            self._set(0, "", "", worded(answer))
        else:
            self._answers = with_newest(self._answers, self.view, answer, REMEMBERED_ANSWERS)
            self._set(*self.present(answer), self.if_empty)
        self.fold = self.folded(answer)
        if self.expects_rows():
            self._content = self.min_rows
        else:
            self._content = self.count or self.notice
        self.post_message(self.Resized())

    def _set(self, count: int, above: str, below: str, notice: str) -> None:
        title = safe(self.heading, "bold")
        if above:
            title += safe(f" · {above}")
        self.border_title, self._below = title, below
        self.set_count(count, notice, self._cursors.get(self.view.scope, 0))

    def span(self, column_width: int) -> int:
        return self.columns

    def need(self, width: int, height: int, columns: int) -> Need:
        """The room that it asks for in a grid of this size."""
        span = min(self.span(width // columns), columns)
        width = width * span // columns
        if isinstance(self._content, str):
            sure = rows = len(wrap(self._content, max(1, width - BORDERS - 2)))
        else:
            sure, rows = min(self._content, self.min_rows), self._content
        least = max(min(sure + BORDERS, height), BORDERS + 1)
        return Need(span, least, rows + BORDERS if self.is_answered else least)

    def cursor_moved(self) -> None:
        self._write_below()

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        self._write_below()

    def on_resize(self) -> None:
        self.move_to(self.cursor)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._write_below()

    def _write_below(self) -> None:
        """Write the lower border: how many rows are out of sight, and the other notes that fit whole."""
        hidden, notes = self.out_of_sight(), list[str]()
        on_row = self.row_note(self.cursor) if self.count and self.has_focus else ""

        def joined(*parts: str) -> str:
            return " · ".join(filter(None, [*parts, hidden]))

        for note in on_row, *self._below.split(" · "):
            if cells(joined(*notes, note)) <= self.container_size.width - 4:
                notes.append(note)
        subtitle = safe(joined(*notes))
        if subtitle.markup != (self.border_subtitle or ""):
            self.border_subtitle = subtitle


class RenewablePanel(Panel[T]):
    """A panel whose answer can get out of date. The old one shows until the new one is there."""

    def renew(self) -> None:
        self._answers, self.is_answered = {}, False

    def keep_cursor(self, index: int) -> None:
        self._cursors[self.view.scope] = index

    def answered(self, answer: T | AttestrumError) -> None:
        if self.count:
            self.keep_cursor(self.cursor)
        super().answered(answer)
