"""The main screen. It owns the one scope that every tab shows, and the way back from it."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar, cast

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.message import Message
from textual.reactive import var
from textual.widget import Widget

from attestrum_engine.base import AttestrumError, Progress
from attestrum_engine.query import Audit, Counted, Measure, Scope
from attestrum_tui import jobs
from attestrum_tui.navigation import Narrow, Place, View
from attestrum_tui.panes.documents.pane import DocumentsPane
from attestrum_tui.panes.documents.table import DocumentTable
from attestrum_tui.panes.tabs import Pane, tabs_for
from attestrum_tui.screens.explorer.export_dialog import ExportDialog
from attestrum_tui.screens.explorer.keys import KEYS
from attestrum_tui.screens.explorer.masthead import COUNTED_WORDS, Masthead, Totals
from attestrum_tui.screens.explorer.sample_dialog import SampleDialog
from attestrum_tui.screens.explorer.search_bar import SearchBar
from attestrum_tui.screens.reader.kept_reader import KeptReader
from attestrum_tui.session import Session
from attestrum_tui.versions import Returned, Versions, Visit
from attestrum_tui.widgets.boxes import FullScreen, VerticalBox
from attestrum_tui.widgets.key_bar import KeyBar
from attestrum_tui.widgets.review_line import ReviewLine
from attestrum_tui.wording import worded

if TYPE_CHECKING:
    from attestrum_tui.panes.checks.pane import Checks

FIRST_LOOK_SECONDS = 0.25
"""The count starts once the first rows are painted, or after this long."""
_NEXT_COUNTED: dict[Counted, Counted] = {
    "included": "all",
    "all": "excluded",
    "excluded": "included",
}


class Explorer(FullScreen[None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = KEYS

    @dataclass
    class Loaded(Message):
        """The count has ended, and every tab is there."""

        session: Session

    @dataclass
    class Failed(Message):
        error: AttestrumError

    session: var[Session] = var(Session(), init=False)
    place: var[Place] = var(Place(), init=False, always_update=True)
    """Keys change it during the first count too, and it is shown when that ends."""

    def __init__(self, visit: Visit, versions: Versions) -> None:
        super().__init__()
        self.launch = launch = visit.launch
        self._versions = versions
        self.masthead, self.body = Masthead(), VerticalBox(id="body")
        view = View(Scope.whole(is_comparison=launch.is_comparison))
        self.set_reactive(Explorer.session, Session(launch))
        start = Place(view, "changes" if launch.is_comparison else "overview")
        self.set_reactive(Explorer.place, visit.place or start)
        self.search_bar: SearchBar | None = None
        self.review_line = ReviewLine(self._latest_session, warns=True)
        self.counted: asyncio.Future[Audit] = asyncio.get_running_loop().create_future()
        """Done when the first pass has ended. Dialogs that open earlier wait for it."""
        self.panes: dict[str, Pane] = {}
        self._reader = KeptReader(self.app, self._latest_session)
        self._back_stack = list(visit.back_stack)
        self._has_begun_loading = False

    @property
    def view(self) -> View:
        return self.place.view

    @property
    def tab(self) -> str:
        return self.place.tab

    @property
    def visit(self) -> Visit:
        return Visit(self.launch, self.place, self._back_stack)

    @property
    def is_ready(self) -> bool:
        return self.counted.done()

    @property
    def _is_typing(self) -> bool:
        return self.search_bar is not None and self.search_bar.display

    def compose(self) -> ComposeResult:
        yield self.masthead.data_bind(Explorer.session, Explorer.place)
        yield from (self.review_line, self.body, KeyBar())

    def on_mount(self) -> None:
        self.masthead.totals = "Opening…"
        work = partial(Session.open, self.launch, self._versions.opened)
        jobs.start(self, "open", work, self._set_session, self._fail)

    def _latest_session(self) -> Session:
        """The session as it is now. Screens above this one ask again, since checks go on meanwhile."""
        return self.session

    def _set_session(self, session: Session) -> None:
        self.session = session

    def _fail(self, error: AttestrumError) -> None:
        self.post_message(self.Failed(error))

    def watch_session(self, before: Session, session: Session) -> None:
        if not before.manifests:
            self._show_first_rows()
        elif session.is_loaded and not before.is_loaded:
            self.run_worker(self._add_panes(self._counted_panes()))

    def _show_first_rows(self) -> None:
        """List the newest file's rows as they are stored, before the first pass has run."""
        documents = DocumentsPane(self.session).data_bind(Explorer.session)
        self.panes["documents"] = documents
        self.body.mount(documents)
        self.call_after_refresh(self._focus)
        self.masthead.totals = "The file's first rows, while all are counted"
        self.set_timer(FIRST_LOOK_SECONDS, self._load)

    def on_document_table_filled(self) -> None:
        self.call_after_refresh(self._load)

    def _load(self) -> None:
        if not self._has_begun_loading:
            self._has_begun_loading = True
            jobs.start(self, "load", self.session.load, self._set_session, self._fail)

    def _counted_panes(self) -> list[Widget]:
        """Make the tabs that need the first pass: all but Documents."""
        # At the top of the file, these would hold up the first rows.
        from attestrum_tui.panes.changes.pane import Changes
        from attestrum_tui.panes.checks.pane import Checks
        from attestrum_tui.panes.findings.pane import Findings
        from attestrum_tui.panes.overview import Overview
        from attestrum_tui.scanning import Scan
        from attestrum_tui.screens.explorer.attention_banner import AttentionBanner

        audit = self.session.audit
        panes: list[Widget] = [Overview(audit), Checks(self.session).data_bind(Explorer.session)]
        scan = Scan(self.session, self.masthead.show_scan)
        self.body.mount(scan, AttentionBanner(scan).data_bind(Explorer.place), before=0)
        panes.append(Findings(scan))
        if audit.is_comparison:
            panes.append(Changes(scan))
        if self.launch.has_history:
            from attestrum_tui.panes.history.pane import HistoryPane

            panes.append(HistoryPane(self.session, self._versions))
        return panes

    async def _add_panes(self, panes: list[Widget]) -> None:
        for pane in panes:
            pane.display = False
        await self.body.mount(*panes)
        self.panes |= {str(pane.id): cast(Pane, pane) for pane in panes}
        self.counted.set_result(self.session.audit)
        self._count_scope()
        self._show_pane()
        self.post_message(self.Loaded(self.session))

    def on_checks_ended(self, message: "Checks.Ended") -> None:
        self.session = self.session.with_verdict(message.kind, message.verdict)

    def on_checks_measured(self, message: "Checks.Measured") -> None:
        self.session = replace(self.session, gate=message.gate)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "tab":
            return parameters[0] in tabs_for(self.launch)
        if action == "version":
            return self.launch.is_comparison
        if action == "sample":
            return self.is_ready
        return not (action == "search" and self._is_typing)  # A slash is then part of the text.

    def on_key(self, event: events.Key) -> None:
        is_unused = event.key not in self.active_bindings and not self._is_typing
        if is_unused and not self.is_ready:
            jobs.tell(self, f"The key {event.key} has nothing to act on until the count ends.")

    def _say_if_postponed(self, what: str) -> None:
        """During the first pass, tell the user what their key will do when that ends."""
        if not self.is_ready:
            jobs.tell(self, f"After the count: {what}.")

    def _go(self, scope: Scope, tab: str) -> None:
        self._close_search()
        self.place = Place(replace(self.view, scope=scope), tab)

    def watch_place(self, before: Place, place: Place) -> None:
        if self.is_ready:
            self._show_pane()
            if place.view.scope != before.view.scope:
                self._count_scope()

    def on_review_line_changed(self, message: ReviewLine.Changed) -> None:
        self.place = Place(replace(self.view, marks=message.marks), self.tab)
        if self.is_ready and self.session.audit.columns.need_marks(self.view.scope.where.columns):
            self._count_scope()

    def on_screen_resume(self, _: events.ScreenResume) -> None:
        self.review_line.look_again()

    def _count_scope(self) -> None:
        audit, scope = self.session.audit, self.view.scope

        def count(progress: Progress) -> Totals:
            return Totals(audit.total(scope, progress), audit.total(scope.corpus))

        def show(totals: Totals | str) -> None:
            self.masthead.totals = totals

        show("Counting…")
        self.review_line.show(scope)
        jobs.start(self, "totals", count, show, lambda error: show(worded(error)))

    def _show_pane(self) -> None:
        for name, pane in self.panes.items():
            pane.display = name == self.tab
            if not pane.display:
                pane.hide()
        self.panes[self.tab].show(self.view)
        self._focus()

    def _focus(self) -> None:
        pane = self.panes.get(self.tab if self.is_ready else "documents")
        if pane and not self._is_typing:
            pane.take_focus()

    def _close_search(self) -> None:
        if self.search_bar and self._is_typing:
            self.search_bar.action_close()

    def on_narrow(self, message: Narrow) -> None:
        tab = self.tab
        # Checks shows no scope, and History answers a search itself.
        if tab == "checks" or (message.to_documents and tab != "history"):
            tab = "documents"
        if (message.scope, tab) != (self.view.scope, self.tab):
            if not message.replaces:
                self._back_stack.append((self.view.scope, self.tab))
            self._go(message.scope, tab)

    def action_back(self) -> None:
        if self._back_stack:
            self._go(*self._back_stack.pop())
        else:
            self.post_message(Returned())

    def action_widen(self, depth: int) -> None:
        self.on_narrow(Narrow(self.view.scope.widened(depth)))

    def action_tab(self, tab: str) -> None:
        self._go(self.view.scope, tab)
        self._say_if_postponed(f"the {tab.title()} tab")

    def on_documents_pane_sort_waits(self) -> None:
        self.place = Place(self.view, "documents")
        self._say_if_postponed("the rows are sorted")

    def action_measure(self) -> None:
        measure: Measure = "documents" if self.view.measure == "bytes" else "bytes"
        self.place = Place(replace(self.view, measure=measure), self.tab)
        self._say_if_postponed(f"figures by {self.view.measure}")

    def action_count(self) -> None:
        self._go(self.view.scope.counting(_NEXT_COUNTED[self.view.scope.counted]), self.tab)
        self._say_if_postponed(COUNTED_WORDS[self.view.scope.counted])

    def action_version(self) -> None:
        self._go(self.view.scope.of_version(old=not self.view.scope.old), self.tab)
        self._say_if_postponed("the old version" if self.view.scope.old else "the new version")

    async def action_search(self) -> None:
        if self.search_bar is None:
            self.search_bar = SearchBar(self.counted)
            await self.body.mount(self.search_bar)
        self.search_bar.open(self.view.scope)

    def on_search_bar_closed(self) -> None:
        self._focus()

    def action_sample(self) -> None:
        def drawn(scope: Scope | None) -> None:
            if scope:
                self.on_narrow(Narrow(scope, to_documents=True))

        dialog = SampleDialog(self.session.audit, self.view.scope, self.view.marks)
        self.app.push_screen(dialog, drawn)

    def action_export(self) -> None:
        self.app.push_screen(ExportDialog(self._latest_session, self.view.scope, self.counted))

    def on_unmount(self) -> None:
        self._reader.discard()

    def on_document_table_opened(self, message: DocumentTable.Opened) -> None:
        table = self.query_one(DocumentTable)

        def closed(outcome: int | Scope | None) -> None:
            if isinstance(outcome, Scope):
                self._back_stack.append((self.view.scope, self.tab))
                self._go(outcome, "documents" if "cluster" in outcome.where.columns else "overview")
            elif isinstance(outcome, int) and self._reader.selection is not None:
                table.move_to_same_row(self._reader.selection, outcome)

        self._reader.open(message.selection, message.position, self.view.scope, closed)

    def on_documents_pane_sorted(self, message: DocumentsPane.Sorted) -> None:
        self._reader.lengthen(message.first_rows, message.selection)
