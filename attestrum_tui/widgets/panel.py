"""A titled list that answers one question about a scope, and a grid of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from textwrap import wrap
from typing import Any, ClassVar, Generic, TypeVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.layout import Layout
from textual.message import Message
from textual.reactive import var
from textual.widgets import Static

from attestrum_engine.base import AttestrumError, Progress, with_newest
from attestrum_engine.query import NO_MARKS, Audit, Marks, Measure, Scope
from attestrum_tui import jobs
from attestrum_tui.display import cells, safe
from attestrum_tui.widgets.folded import Fold, folded_lines
from attestrum_tui.widgets.packing import Need
from attestrum_tui.widgets.panel_layout import PanelLayout
from attestrum_tui.widgets.row_list import RowList
from attestrum_tui.wording import worded

T = TypeVar("T")

REMEMBERED = 16
NARROWEST = 39
BORDERS = 2
OPEN: list[BindingType] = [Binding("enter", "choose", "Open", id="open.documents")]
"""For a panel whose rows lead to their documents."""
_WAITING = Fold("counting", is_shared=True)


@dataclass(frozen=True)
class View:
    scope: Scope
    measure: Measure = "documents"
    marks: Marks = NO_MARKS
    """With other marks it is another view, so no answer about them is remembered."""


@dataclass(frozen=True)
class Place:
    """Where the user is. It is one value, so that no tab is ever shown the scope meant for another."""

    view: View = field(default_factory=lambda: View(Scope()))
    tab: str = ""


@dataclass
class Narrow(Message):
    """Asks for another scope, and perhaps for the Documents tab."""

    scope: Scope
    to_documents: bool = False
    replaces: bool = False
    """Whether Esc then goes back past the present scope."""


class Panel(RowList, Generic[T]):
    """Subclasses give `ask`, which runs in a thread, and `present`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Drill in", id="open.bucket")
    ]
    columns = 1
    is_slow = True
    sure_rows = 7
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
        self._content: int | str = self.sure_rows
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

    def gloss(self, index: int) -> str:
        """A note on the row under the cursor."""
        return ""

    def reset(self, view: View) -> None:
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
            self._answers = with_newest(self._answers, self.view, answer, REMEMBERED)
            self._set(*self.present(answer), self.if_empty)
        self.fold = self.folded(answer)
        self._content = self.sure_rows if self.expects_rows() else self.count or self.notice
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
        """In a grid of this size."""
        span = min(self.span(width // columns), columns)
        width = width * span // columns
        if isinstance(self._content, str):
            sure = rows = len(wrap(self._content, max(1, width - BORDERS - 2)))
        else:
            sure, rows = min(self._content, self.sure_rows), self._content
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
        """The rows out of sight are always told. Other notes are left out rather than cut."""
        above = self.scroll_offset.y if self.count > self.size.height else 0
        below = self.count - above - self.size.height
        hidden = [f"{arrow} {rows:,}" for arrow, rows in (("↑", above), ("↓", below)) if rows > 0]
        notes = [f"{' '.join(hidden)} more"] if hidden else []
        gloss = self.gloss(self.cursor) if self.count and self.has_focus else ""
        for note in gloss, *self._below.split(" · "):
            if note and cells(" · ".join([*notes, note])) <= self.size.width - 4:
                notes.insert(len(notes) - bool(hidden), note)
        subtitle = safe(" · ".join(notes))
        if subtitle.markup != (self.border_subtitle or ""):
            self.border_subtitle = subtitle


class PanelGrid(VerticalScroll, can_focus=False, inherit_bindings=False):
    """Places the panels, and fills in those that are in sight, the quick ones first."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "step(-1)", "Previous panel", show=False, id="panel.previous"),
        Binding(
            "right,l",
            "step(1)",
            "Panel",
            key_display="←→",
            tooltip="Next panel",
            id="panel.next",
        ),
        Binding("z", "zoom", "Zoom", tooltip="Zoom a panel", id="panel.zoom"),
    ]
    COLUMN_COUNTS: ClassVar[tuple[int, ...]] = (1, 2, 3, 4)

    is_zoomed = var(False, init=False)

    def __init__(self, panels: list[Panel[Any]], id: str) -> None:
        self._folded = Static(classes="folded")
        self._placed = PanelLayout(panels, self._folded)
        super().__init__(*panels, self._folded, id=id)
        self.panels, self.current = panels, panels[0]
        self._view: View | None = None
        self._asked: list[Panel[Any]] = []
        self._fold_lines: list[str] = []
        self._is_chosen = False
        """Whether the user has chosen a panel. Until then the cursor is in the first that shows."""
        self._is_away = True
        self._needs_fresh_places = True
        """After a change of scope in another tab, until the quick answers are in."""

    @property
    def layout(self) -> Layout:
        return self._placed

    def show(self, view: View) -> None:
        if view != self._view:
            self._is_chosen |= self._view is not None and not self._is_away
            self._view = view
            self._stop()
            for panel in self.panels:
                panel.reset(view)
            self._needs_fresh_places = self._is_away
        self._is_away = False
        self._arrange()

    def hide(self) -> None:
        self._stop()
        self._is_away = True

    def _stop(self) -> None:
        jobs.stop(self, "fill")
        self._asked = []

    def ask_again(self, panel: Panel[Any]) -> None:
        if panel in self._asked:
            self._stop()
        self._fill()

    def take_focus(self) -> None:
        self.screen.set_focus(self.current, scroll_visible=False)

    def _fill(self) -> None:
        if self._asked or self._view is None or not self.display:
            return
        waiting = [panel for panel in self.panels if not panel.is_answered]
        in_sight = [panel for panel in waiting if self._is_in_sight(panel)]
        in_sight.sort(key=lambda panel: panel is not self.current)
        quick = [panel for panel in waiting if not panel.is_slow]
        self._asked = quick or in_sight[:1]
        if self._asked:
            jobs.start(self, "fill", _asking(self._asked, self._view), self._filled)

    def _filled(self, answers: list[object]) -> None:
        for panel, answer in zip(self._asked, answers, strict=True):
            panel.answered(answer)
        self._asked = []
        self._arrange()

    def _is_in_sight(self, panel: Panel[Any]) -> bool:
        region = self._placed.regions.get(panel) or self._placed.regions.get(self._folded)
        if not region:
            return False
        lines = BORDERS if panel.display else 1
        return region.intersection(self.window_region).height >= lines

    def _arrange(self) -> None:
        if self.display and self.size.area:
            before, had_focus = self._placed.regions, self.screen.focused is self.current
            if not self._is_chosen:
                self.current = next((one for one in self.panels if not one.fold), self.panels[0])
            if self.is_zoomed:
                self._placed.regions = {self.current: self.size.region}
                self.scroll_to(y=0, animate=False, immediate=True)
            else:
                self._place()
            if self._placed.regions != before:
                for child in self.children:
                    child.display = bool(self._placed.regions.get(child))
                self.refresh(layout=True)
            if had_focus:
                self.take_focus()
        self._fill()

    def _place(self) -> None:
        size = self.size.with_width(self.size.width - 1)  # The scrollbar's column is kept free.
        fitting = [count for count in self.COLUMN_COUNTS if count * NARROWEST <= size.width]
        columns = max(fitting, default=self.COLUMN_COUNTS[0])
        needs, folds = {}, []
        for number, panel in enumerate(self.panels):
            if panel.fold and panel is not self.current:
                folds.append((panel.heading, panel.fold if panel.is_answered else _WAITING))
            else:
                needs[number] = panel.need(*size, columns)
        if (lines := folded_lines(folds, size.width)) != self._fold_lines:
            self._fold_lines = lines
            self._folded.update(Content("\n".join(lines)), layout=False)

        is_held = self._is_chosen and not self._needs_fresh_places
        cursor = self.panels.index(self.current) if is_held else None
        scroll = self._placed.place(needs, size, columns, len(lines), cursor, self.scroll_offset.y)
        # It can't scroll past the end that it knows of.
        self.virtual_size = size.with_height(self._placed.regions[self._folded].bottom)
        self.scroll_to(y=scroll, animate=False, immediate=True, force=True)
        if self._needs_fresh_places:
            self._needs_fresh_places = not all(
                one.is_answered or one.is_slow for one in self.panels
            )
            self.call_after_refresh(self._show_current)

    def _show_current(self) -> None:
        if region := self._placed.regions.get(self.current):
            self.scroll_to_region(region, animate=False, immediate=True)

    def on_panel_resized(self) -> None:
        self._arrange()

    def on_resize(self) -> None:
        self._arrange()
        self.call_after_refresh(self._show_current)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._fill()

    def on_descendant_focus(self) -> None:
        focused = self.screen.focused
        if isinstance(focused, Panel) and focused in self.panels and focused is not self.current:
            self.go_to(focused)

    def action_step(self, by: int) -> None:
        shown = [one for one in self.panels if not one.fold or one is self.current]
        self.go_to(shown[(shown.index(self.current) + by) % len(shown)])

    def go_to(self, panel: Panel[Any]) -> None:
        self.current, self._is_chosen = panel, True
        if not panel.display:
            self._arrange()
        self.take_focus()
        self._show_current()

    def action_zoom(self) -> None:
        self.is_zoomed = not self.is_zoomed

    def watch_is_zoomed(self) -> None:
        self.on_resize()


def _asking(panels: list[Panel[Any]], view: View) -> Callable[[Progress], list[object]]:
    def answer(panel: Panel[Any], progress: Progress) -> object:
        try:
            return panel.ask(view, progress)
        except AttestrumError as error:
            return error

    return lambda progress: [answer(panel, progress) for panel in panels]
