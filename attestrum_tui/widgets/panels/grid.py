"""A tab of panels."""

from collections.abc import Callable
from typing import Any, ClassVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.layout import Layout
from textual.reactive import var
from textual.widgets import Static

from attestrum_engine.base import AttestrumError, Progress
from attestrum_tui import jobs
from attestrum_tui.navigation import View
from attestrum_tui.widgets.boxes import Backdrop
from attestrum_tui.widgets.panels.folded import Fold, folded_lines
from attestrum_tui.widgets.panels.layout import PanelLayout
from attestrum_tui.widgets.panels.panel import BORDERS, Panel

NARROWEST = 39
_WAITING = Fold("counting", is_shared=True)


class PanelGrid(VerticalScroll, Backdrop, can_focus=False, inherit_bindings=False):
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
        self._panel_layout = PanelLayout(panels, self._folded)
        super().__init__(*panels, self._folded, id=id)
        self.panels, self.current = panels, panels[0]
        self._view: View | None = None
        self._asked: list[Panel[Any]] = []
        self._fold_lines: list[str] = []
        self._is_chosen = False
        """Whether the user has chosen a panel. Until then the cursor is in the first that shows."""
        self._is_hidden = True
        self._needs_fresh_places = True
        """Whether even the current panel may move: after a change of scope in another tab, until the
        quick answers are in."""

    @property
    def layout(self) -> Layout:
        return self._panel_layout

    def show(self, view: View) -> None:
        outdated = [one for one in self.panels if not self._view or one.part_of(view) != one.view]
        if outdated:
            if self._view is not None and not self._is_hidden:  # The user acted in this panel.
                self._is_chosen = True
            self._view = view
            self._stop()
            for panel in outdated:
                panel.reset(panel.part_of(view))
            self._needs_fresh_places = self._is_hidden
        self._is_hidden = False
        self._arrange()

    def hide(self) -> None:
        self._stop()
        self._is_hidden = True

    def _stop(self) -> None:
        jobs.stop(self, "fill")
        self._asked = []

    def ask_again(self, *panels: Panel[Any]) -> None:
        if any(panel in self._asked for panel in panels):
            self._stop()
        self._fill()

    def take_focus(self) -> None:
        self.screen.set_focus(self.current, scroll_visible=False)

    def _fill(self) -> None:
        """Ask all quick panels that have no answer, or else the next slow one that is in sight."""
        if self._asked or self._view is None or not self.display:
            return
        waiting = [panel for panel in self.panels if not panel.is_answered]
        in_sight = [panel for panel in waiting if self._is_in_sight(panel)]
        in_sight.sort(key=lambda panel: panel is not self.current)
        quick = [panel for panel in waiting if not panel.is_slow]
        self._asked = quick or in_sight[:1]
        if self._asked:
            jobs.start(self, "fill", _job_for(self._asked), self._filled)

    def _filled(self, answers: list[object]) -> None:
        for panel, answer in zip(self._asked, answers, strict=True):
            panel.answered(answer)
        self._asked = []
        self._arrange()

    def _is_in_sight(self, panel: Panel[Any]) -> bool:
        region = self._panel_layout.regions.get(panel) or self._panel_layout.regions.get(
            self._folded
        )
        if not region:
            return False
        lines = BORDERS if panel.display else 1
        window = self.outer_size.region.translate(self.scroll_offset)
        return region.intersection(window).height >= lines

    def _arrange(self) -> None:
        """Place and show the panels, and go on filling them.

        Unlike `size`, `outer_size` is kept while the grid is hidden, so this need not wait for a layout.
        """
        if self.display and self.outer_size.area:
            before, had_focus = self._panel_layout.regions, self.screen.focused is self.current
            if not self._is_chosen:
                self.current = next((one for one in self.panels if not one.fold), self.panels[0])
            if self.is_zoomed:
                self._panel_layout.regions = {self.current: self.outer_size.region}
                self.scroll_to(y=0, animate=False, immediate=True)
            else:
                self._place()
            if self._panel_layout.regions != before:
                for child in self.children:
                    child.display = bool(self._panel_layout.regions.get(child))
                # Only a child's refresh makes Textual forget the places that it has cached.
                self.current.refresh(layout=True)
            if had_focus:
                self.take_focus()
        self._fill()

    def _place(self) -> None:
        size = self.outer_size.with_width(self.outer_size.width - 1)  # Less the scrollbar.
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
        scroll = self._panel_layout.place(
            needs, size, columns, len(lines), cursor, self.scroll_offset.y
        )
        # It can't scroll past the end that it knows of.
        self.virtual_size = size.with_height(self._panel_layout.regions[self._folded].bottom)
        # Having been told the new size, Textual would not look at the scrollbar again.
        self.show_vertical_scrollbar = self.virtual_size.height > size.height
        self.vertical_scrollbar.window_virtual_size = self.virtual_size.height
        self.scroll_to(y=scroll, animate=False, immediate=True, force=True)
        if self._needs_fresh_places:
            self._needs_fresh_places = not all(
                one.is_answered or one.is_slow for one in self.panels
            )
            self.call_after_refresh(self._show_current)

    def _show_current(self) -> None:
        if region := self._panel_layout.regions.get(self.current):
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


def _job_for(panels: list[Panel[Any]]) -> Callable[[Progress], list[object]]:
    """Work that gives each panel's answer, or its error, for the view that it has now."""
    views = [(panel, panel.view) for panel in panels]

    def answer(panel: Panel[Any], view: View, progress: Progress) -> object:
        try:
            return panel.ask(view, progress)
        except AttestrumError as error:
            return error

    return lambda progress: [answer(panel, view, progress) for panel, view in views]
