"""A titled list that answers one question about a scope, and a grid of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import ceil
from typing import Any, ClassVar, Generic, TypeVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.message import Message
from textual.reactive import var

from attestrum_engine.base import AttestrumError, Progress, with_newest
from attestrum_engine.query import Audit, Measure, Scope
from attestrum_tui import jobs
from attestrum_tui.display import safe
from attestrum_tui.widgets.row_list import RowList
from attestrum_tui.wording import worded

T = TypeVar("T")

REMEMBERED = 16
NARROWEST, SHORTEST = 39, 8


@dataclass(frozen=True)
class View:
    scope: Scope
    measure: Measure = "documents"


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


class Panel(RowList, Generic[T]):
    """Subclasses give `ask`, which runs in a thread, and `present`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Drill in", id="open.bucket")
    ]
    columns = 1
    is_slow = True

    class Placed(Message):
        """Its place in the grid has changed, so it may have come into sight."""

    def __init__(self, audit: Audit, title: str, id: str) -> None:
        super().__init__(id=id)
        self.audit, self.heading = audit, title
        self.view = View(audit.whole)
        self.is_answered = False
        self._answers: dict[View, T] = {}
        self._cursors: dict[Scope, int] = {}

    def ask(self, view: View, progress: Progress) -> T:
        raise NotImplementedError

    def present(self, answer: T) -> tuple[int, str, str]:
        """Take the answer. Returns its number of rows, and a note for above and for below."""
        raise NotImplementedError

    def on_resize(self) -> None:
        self.post_message(self.Placed())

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
            return
        self._answers = with_newest(self._answers, self.view, answer, REMEMBERED)
        self._set(*self.present(answer), "None in this scope.")

    def _set(self, count: int, above: str, below: str, notice: str) -> None:
        title = safe(self.heading, "bold")
        if above:
            title += safe(f" · {above}")
        self.border_title = title
        self.border_subtitle = safe(below)
        self.set_count(count, notice, self._cursors.get(self.view.scope, 0))


class PanelGrid(VerticalScroll, can_focus=False, inherit_bindings=False):
    """Fills in the panels that are in sight, the quick ones first."""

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
        Binding("z", "zoom", "Zoom", show=False, tooltip="Zoom a panel", id="panel.zoom"),
    ]
    COLUMN_COUNTS: ClassVar[tuple[int, ...]] = (1, 2, 3, 4)

    is_zoomed = var(False, init=False)

    def __init__(self, panels: list[Panel[Any]], id: str) -> None:
        super().__init__(*panels, id=id)
        self.panels, self.current = panels, panels[0]
        self._view: View | None = None
        self._asked: list[Panel[Any]] = []

    def show(self, view: View) -> None:
        if view != self._view:
            self._view = view
            self.hide()
            for panel in self.panels:
                panel.reset(view)
        self._fill()

    def hide(self) -> None:
        jobs.stop(self, "fill")
        self._asked = []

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
        self._fill()

    def _is_in_sight(self, panel: Panel[Any]) -> bool:
        return panel.display and panel.virtual_region.intersection(self.window_region).height > 2

    def on_resize(self) -> None:
        width, height = self.outer_size
        shown = [panel for panel in self.panels if panel.display]
        fitting = [count for count in self.COLUMN_COUNTS if count * NARROWEST < width]
        if self.is_zoomed:
            columns = shown[0].columns
        else:
            columns = max(fitting, default=self.COLUMN_COUNTS[0])
        rows = ceil(sum(panel.columns for panel in shown) / columns)
        rows_in_sight = max(1, min(rows, height // SHORTEST))
        self.styles.grid_size_columns = columns
        self.styles.grid_rows = str(max(3, height // rows_in_sight))
        self.call_after_refresh(self._fill)

    def on_panel_placed(self) -> None:
        self._fill()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._fill()

    def on_descendant_focus(self) -> None:
        if isinstance(focused := self.screen.focused, Panel) and focused in self.panels:
            self.current = focused
            self.scroll_to_widget(focused, animate=False)

    def action_step(self, by: int) -> None:
        self.go_to(self.panels[(self.panels.index(self.current) + by) % len(self.panels)])

    def go_to(self, panel: Panel[Any]) -> None:
        self.current = panel
        if self.is_zoomed:
            self._arrange()
        self.take_focus()

    def action_zoom(self) -> None:
        self.is_zoomed = not self.is_zoomed

    def watch_is_zoomed(self) -> None:
        self._arrange()

    def _arrange(self) -> None:
        for panel in self.panels:
            panel.display = panel is self.current or not self.is_zoomed
        self.on_resize()
        self.call_after_refresh(self.on_descendant_focus)


def _asking(panels: list[Panel[Any]], view: View) -> Callable[[Progress], list[object]]:
    def answer(panel: Panel[Any], progress: Progress) -> object:
        try:
            return panel.ask(view, progress)
        except AttestrumError as error:
            return error

    return lambda progress: [answer(panel, progress) for panel in panels]
