"""History: the scope in every version, how its shares moved, and the way to any other pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from math import ceil
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.message import Message
from textual.widgets import Static

from attestrum_engine.base import AttestrumError, Progress, with_newest
from attestrum_engine.manifest import version_labels
from attestrum_engine.query import (
    History,
    Scope,
    Timeline,
    Trend,
    Version,
    carried,
    is_about_changes,
    last_find,
    presence,
)
from attestrum_tui import jobs
from attestrum_tui.display import safe
from attestrum_tui.navigation import Narrow, Place, View
from attestrum_tui.panes.history.trend_chart import Drilled, TrendChart, least_width
from attestrum_tui.panes.history.version_table import Chosen, VersionTable
from attestrum_tui.session import Session
from attestrum_tui.versions import Opened, Versions, Visit
from attestrum_tui.widgets.boxes import VerticalBox
from attestrum_tui.widgets.row_list import RowList
from attestrum_tui.wording import worded

LENSES = (
    "license_spdx",
    "source_type",
    "language",
    "opt_out",
    "source_dataset_id",
    "registered_domain",
    "modality",
)
REMEMBERED_TIMELINES = 4
LOWEST_CHART, ROOM_FOR_FIGURES = 5, 20


class HistoryPane(VerticalBox):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "step(-1)", "Previous panel", show=False, id="panel.previous-chart"),
        Binding(
            "right,l",
            "step(1)",
            "Panel",
            key_display="←→",
            tooltip="Next panel",
            id="panel.next-chart",
        ),
        Binding(
            "a",
            "in_part",
            "Partial",
            tooltip="Also find parts of a long text",
            id="partial.history",
        ),
    ]

    @dataclass
    class Counted(Message):
        scope: Scope
        position: int
        version: Version

    def __init__(self, session: Session, versions: Versions) -> None:
        super().__init__(id="history")
        self._session, self._versions = session, versions
        launch = session.launch
        self.table = VersionTable(
            version_labels(launch.versions), list(map(launch.versions.index, launch.manifests))
        )
        self.charts = [TrendChart(session.audit.columns.lens(name)) for name in LENSES]
        self._answer, self._unchanging = Static(id="presence"), Static(classes="aside")
        self._headings = Static(id="version-headings")
        self._box = Vertical(self._headings, self.table, id="version-box")
        self._grid = VerticalScroll(*self.charts, id="trends", can_focus=False)
        self._current: RowList = self.table
        self._view, self._timeline = View(Scope()), Timeline()
        self._found: dict[int, Version] = {}
        """The versions counted so far, by position. They come in before there is a timeline."""
        self._asked: Scope | None = None

    def compose(self) -> ComposeResult:
        yield from (self._answer, self._box, self._grid, self._unchanging)

    def show(self, view: View) -> None:
        scope = view.scope
        if not is_about_changes(scope, self._session.audit.columns):
            scope = scope.of_version(old=False)  # Every version has its row.
        self._view = view
        if scope != self._asked:
            self._asked = scope
            self._take(self._versions.timelines.get(scope, Timeline()))
            if self._found:
                jobs.stop(self, "walk")
            else:
                jobs.start(self, "walk", self._history, partial(self._walk, scope), self._failed)
        self._present()

    def hide(self) -> None:
        jobs.stop(self, "walk")
        self._asked = None

    def take_focus(self) -> None:
        self.screen.set_focus(self._current)

    def _history(self, progress: Progress) -> History:
        return self._versions.history or self._session.history(progress)

    def _keep(self, history: History) -> None:
        self._versions.history = history
        locations = self._session.launch.versions
        self._versions.opened = dict(zip(locations, history.manifests, strict=True))

    def _walk(self, scope: Scope, history: History) -> None:
        def walk(progress: Progress) -> Timeline:
            found, audit = [], self._session.audit
            for position, version in history.versions(scope, progress, lenses=LENSES, opened=audit):
                self.post_message(self.Counted(scope, position, version))
                found.append(version)
            return Timeline.of(found[::-1], LENSES)

        def done(timeline: Timeline) -> None:
            if not history.columns.need_marks(scope.where.columns):  # Marks change as one works.
                known = self._versions.timelines
                self._versions.timelines = with_newest(known, scope, timeline, REMEMBERED_TIMELINES)
            self._take(timeline)
            self._present()

        self._keep(history)
        jobs.start(self, "walk", walk, done, self._failed)

    def on_history_pane_counted(self, message: Counted) -> None:
        if message.scope == self._asked:
            self._found.setdefault(message.position, message.version)
            self._show_table()

    def _failed(self, error: AttestrumError) -> None:
        self.table.pending = "not counted"
        self.table.refresh()
        self._answer.display = True
        self._answer.update(safe(f"✗ {worded(error)}", "$text-error"))

    def _take(self, timeline: Timeline) -> None:
        self._timeline, self._found = timeline, dict(enumerate(timeline.versions))

    def _present(self) -> None:
        scope, versions = self._view.scope, self._timeline.versions
        is_question = bool(scope.steps) and not is_about_changes(scope, self._session.audit.columns)
        self._answer.display = is_question and not scope.sample  # Each version draws its own.
        self._answer.update(safe(_answer(scope, versions)))
        self.refresh_bindings()
        unchanging = []
        for chart in self.charts:
            found = self._timeline.trends.get((chart.lens.name, self._view.measure), ())
            only = self._timeline.only_value(chart.lens.name)
            chart.display = bool(found) and only is None
            chart.show(found, self.table.labels)
            if only is not None:
                unchanging.append(f"{chart.lens.title.lower()}: {only}")
        self._unchanging.display = bool(unchanging)
        self._unchanging.update(safe(f"Always the same · {' · '.join(unchanging)}"))
        if not self._current.display:
            had_focus, self._current = self._current.has_focus, self.table
            if had_focus:
                self.take_focus()
        self.table.pending = "counting…"
        self._show_table()
        self.on_resize()

    def _trend_under_cursor(self) -> tuple[TrendChart, Trend] | None:
        chart = self._current
        if isinstance(chart, TrendChart) and chart.display:
            return chart, chart.trends[chart.cursor]
        return None

    def _show_table(self) -> None:
        title, trend = safe("Versions", "bold"), None
        if pointed := self._trend_under_cursor():
            chart, trend = pointed
            title += safe(f" · {chart.lens.title.lower()}: {trend.label}")
        self._box.border_title = title
        self.table.show(self._found, self._view.measure, trend)

    def on_version_table_changed(self) -> None:
        self._headings.update(safe(self.table.headings()), layout=False)
        self._box.border_subtitle = safe(self.table.hint())

    def on_trend_chart_pointed(self) -> None:
        if self._trend_under_cursor():
            self._show_table()

    def on_descendant_focus(self) -> None:
        if isinstance(focused := self.screen.focused, RowList) and focused in self._lists:
            self._current = focused
            self._grid.scroll_to_widget(focused, animate=False)
            self._show_table()

    @property
    def _lists(self) -> list[RowList]:
        return [self.table, *(chart for chart in self.charts if chart.display)]

    def action_step(self, by: int) -> None:
        lists = self._lists
        at = lists.index(self._current) if self._current in lists else 0
        self._current = lists[(at + by) % len(lists)]
        self.take_focus()

    def on_resize(self) -> None:
        """The table gets up to half the height. Charts share the rest, and scroll if they must."""
        (width, height), count = self.size, len(self.table.labels)
        charts = [chart for chart in self.charts if chart.display]
        table_height = min(count + 3, max(6, height // 2 if charts else height - 4))
        self._box.styles.height = table_height
        least = least_width(count)
        columns = max(1, min(2, width // least), width // (least + ROOM_FOR_FIGURES))
        lines = [charts[start : start + columns] for start in range(0, len(charts), columns)]
        heights = [max(chart.count for chart in line) + 2 for line in lines]
        notes = [str(one.content) for one in (self._answer, self._unchanging) if one.display]
        room = height - table_height - sum(ceil(len(note) / max(1, width - 2)) for note in notes)
        heights, self._grid.styles.max_height = _fit_charts(heights, room)
        self._grid.styles.grid_size_columns = columns
        self._grid.styles.grid_rows = " ".join(map(str, heights)) or "1"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "in_part" or self._view.scope.in_part() is not None

    def action_in_part(self) -> None:
        if wider := self._view.scope.in_part():
            self.post_message(Narrow(wider))

    def on_drilled(self, message: Drilled) -> None:
        self._current = self.table
        self.take_focus()
        self.post_message(Narrow(self._view.scope.in_bucket(message.lens, message.key)))

    def on_chosen(self, message: Chosen) -> None:
        launch, view = self._session.launch, self._view
        launch = replace(launch, manifests=tuple(launch.versions[n] for n in message.positions))
        tab = "changes" if launch.is_comparison else "overview"

        def carry(progress: Progress) -> Scope:
            manifests = self._history(progress).manifests
            return carried(view.scope, [manifests[n] for n in message.positions], progress)

        def go(scope: Scope) -> None:
            if lost := len(view.scope.steps) - len(scope.steps):
                jobs.tell(
                    self, f"Left out {lost} of the scope's steps, which can't be asked there."
                )
            self.post_message(Opened(Visit(launch, Place(replace(view, scope=scope), tab))))

        jobs.start(self, "choose", carry, go)


def _fit_charts(heights: Sequence[int], room: int) -> tuple[list[int], int]:
    """The height of each line of charts, the tallest cut down to fit, and that of their window."""
    most = max(heights, default=0)
    while most > LOWEST_CHART and sum(min(one, most) for one in heights) > room:
        most -= 1
    cut = [min(one, most) for one in heights]
    whole_lines = max(end for end in accumulate(cut, initial=0) if end <= max(room, most))
    if room - whole_lines < 3:  # Of the next charts, it would show only their titles.
        return cut, whole_lines
    return cut, sum(cut)


def _answer(scope: Scope, versions: Sequence[Version]) -> str:
    if not versions:
        return "Looking in every version…"
    sentences, find = [presence(versions)], last_find(scope)
    if find and not find.in_text:
        sentences.append(f"{find.searched[:1].upper()}{find.searched[1:]}.")
    if scope.in_part() and not all(one.rows for one in versions):
        sentences.append("Press a to find parts of it too.")
    return " ".join(sentences)
