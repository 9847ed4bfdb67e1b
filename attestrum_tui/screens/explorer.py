"""The main screen. It owns the one scope that every tab shows, and the way back from it."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import ClassVar, Protocol, cast

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.message import Message
from textual.screen import Screen

from attestrum_engine.base import AttestrumError
from attestrum_engine.query import Audit, Counted, Scope
from attestrum_tui import jobs
from attestrum_tui.launch import Launch
from attestrum_tui.panes.changes import Changes
from attestrum_tui.panes.checks import Checks
from attestrum_tui.panes.documents import Documents
from attestrum_tui.panes.overview import Overview
from attestrum_tui.screens.export import ExportDialog
from attestrum_tui.session import Session
from attestrum_tui.widgets.document_table import DocumentTable
from attestrum_tui.widgets.key_bar import KeyBar
from attestrum_tui.widgets.masthead import COUNTED, Masthead
from attestrum_tui.widgets.panel import Narrow, View
from attestrum_tui.widgets.search_bar import SearchBar

FIRST_LOOK_SECONDS = 0.25
_NEXT_COUNTED: dict[Counted, Counted] = {
    "included": "all",
    "all": "excluded",
    "excluded": "included",
}


class Pane(Protocol):
    display: bool

    def show(self, view: View) -> None: ...
    def hide(self) -> None: ...
    def take_focus(self) -> None: ...


class Explorer(Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back", "Back"),
        # With priority, the box is open before the keys that follow are given to anything.
        Binding(
            "slash",
            "search",
            "Find",
            tooltip="Find a URL, an id or a file, or filter with SQL",
            priority=True,
        ),
        Binding("b", "measure", "Bytes", tooltip="Weigh by bytes or by documents"),
        Binding("x", "count", "Count included, all or excluded rows", show=False),
        Binding("v", "version", "Look at the other version", show=False),
        Binding("e", "export", "Export", tooltip="Export the reports, these rows or a disclosure"),
        Binding("1", "tab('overview')", "Overview", show=False),
        Binding("2", "tab('documents')", "Documents", show=False),
        Binding("3", "tab('changes')", "Changes", show=False),
        Binding("4", "tab('checks')", "Checks", show=False),
    ]

    class Failed(Message):
        def __init__(self, error: AttestrumError) -> None:
            super().__init__()
            self.error = error

    session: Session

    def __init__(self, launch: Launch) -> None:
        super().__init__()
        self.launch, self.masthead, self.body = launch, Masthead(), Container(id="body")
        self.is_comparison = len(launch.manifests) > 1
        self.view = View(Scope.whole(is_comparison=self.is_comparison))
        """Keys change it during the first count too, and it is shown when that ends."""
        self.tab = "changes" if self.is_comparison else "overview"
        self.search_bar: SearchBar | None = None
        self.counted: asyncio.Future[Session] = asyncio.get_running_loop().create_future()
        self.panes: dict[str, Pane] = {}
        self._history: list[tuple[Scope, str]] = []
        self._has_begun_loading = False

    @property
    def is_ready(self) -> bool:
        return self.counted.done()

    @property
    def _is_typing(self) -> bool:
        return self.search_bar is not None and self.search_bar.display

    def compose(self) -> ComposeResult:
        yield from (self.masthead, self.body, KeyBar())

    def on_mount(self) -> None:
        self.masthead.show_session(self.launch.manifests, None)
        self.masthead.show_message("Opening…")
        self._show()
        jobs.start(self, "open", partial(Session.open, self.launch), self._opened, self._fail)

    def _fail(self, error: AttestrumError) -> None:
        self.post_message(self.Failed(error))

    def _opened(self, session: Session) -> None:
        """Rows first: the first pass would only hold them up."""
        self.session = session
        self.panes["documents"] = documents = Documents(session)
        self.body.mount(documents)
        self.call_after_refresh(self._focus)
        self.masthead.show_message("The file's first rows, while all are counted")
        self.set_timer(FIRST_LOOK_SECONDS, self._load)

    def on_document_table_filled(self) -> None:
        self.call_after_refresh(self._load)

    def _load(self) -> None:
        if not self._has_begun_loading:
            self._has_begun_loading = True
            jobs.start(
                self,
                "load",
                self.session.load,
                lambda audit: self.run_worker(self._loaded(audit)),
                self._fail,
            )

    async def _loaded(self, audit: Audit) -> None:
        session = self.session
        session.take(audit)
        added = [
            Overview(audit),
            Checks(session),
            *([Changes(audit)] if audit.is_comparison else []),
        ]
        for pane in added:
            pane.display = False
        await self.body.mount(*added)
        self.panes |= {str(pane.id): cast(Pane, pane) for pane in added}
        self.counted.set_result(session)
        self.on_checks_changed()
        self._count_scope()
        self._show()

    def on_checks_changed(self) -> None:
        self.masthead.show_session(self.launch.manifests, self.session)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if not self.is_comparison and (action == "version" or parameters == ("changes",)):
            return False
        return not (action == "search" and self._is_typing)  # A slash is then part of the text.

    def on_key(self, event: events.Key) -> None:
        is_unused = event.key not in self.active_bindings and not self._is_typing
        if is_unused and not self.is_ready:
            jobs.tell(self, f"The key {event.key} has nothing to act on until the count ends.")

    def _promise(self, what: str) -> None:
        if not self.is_ready:
            jobs.tell(self, f"After the count: {what}.")

    def _go(self, scope: Scope, tab: str) -> None:
        self.view, self.tab = replace(self.view, scope=scope), tab
        self._close_search()
        self._show()
        if self.is_ready:
            self._count_scope()

    def _count_scope(self) -> None:
        audit, scope = self.session.audit, self.view.scope
        self.masthead.show_message("Counting…")
        jobs.start(
            self,
            "totals",
            lambda progress: (audit.total(scope, progress), audit.total(scope.corpus)),
            lambda totals: self.masthead.show_totals(*totals),
            lambda error: self.masthead.show_message(str(error)),
        )

    def _show(self) -> None:
        if not self.is_ready:  # The rows on screen are still all those of the newest file.
            self.masthead.show_view(replace(self.view, scope=Scope()), self.tab, self.is_comparison)
            return
        self.masthead.show_view(self.view, self.tab, self.is_comparison)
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
        tab = "documents" if message.to_documents or self.tab == "checks" else self.tab
        if (message.scope, tab) != (self.view.scope, self.tab):
            self._history.append((self.view.scope, self.tab))
            self._go(message.scope, tab)

    def action_back(self) -> None:
        if self._history:
            self._go(*self._history.pop())

    def action_widen(self, depth: int) -> None:
        self.on_narrow(Narrow(self.view.scope.widened(depth)))

    def action_tab(self, tab: str) -> None:
        self.tab = tab
        self._close_search()
        self._show()
        self._promise(f"the {tab.title()} tab")

    def on_documents_sort_waits(self) -> None:
        self.tab = "documents"
        self._show()
        self._promise("the rows are sorted")

    def action_measure(self) -> None:
        self.view = replace(
            self.view, measure="documents" if self.view.measure == "bytes" else "bytes"
        )
        self._show()
        self._promise(f"figures by {self.view.measure}")

    def action_count(self) -> None:
        self._go(self.view.scope.counting(_NEXT_COUNTED[self.view.scope.counted]), self.tab)
        self._promise(COUNTED[self.view.scope.counted])

    def action_version(self) -> None:
        self._go(self.view.scope.of_version(old=not self.view.scope.old), self.tab)
        self._promise("the old version" if self.view.scope.old else "the new version")

    async def action_search(self) -> None:
        if self.search_bar is None:
            self.search_bar = SearchBar(self.counted)
            await self.body.mount(self.search_bar)
        self.search_bar.open(self.view.scope)

    def on_search_bar_closed(self) -> None:
        self._focus()

    def action_export(self) -> None:
        self.app.push_screen(ExportDialog(self.launch, self.view.scope, self.counted))

    def on_document_table_opened(self, message: DocumentTable.Opened) -> None:
        # Its tables of characters would hold up the first rows.
        from attestrum_tui.screens.document import DocumentScreen

        table = self.query_one(DocumentTable)

        def closed(outcome: int | str | None) -> None:
            if isinstance(outcome, str):
                self._history.append((self.view.scope, self.tab))
                self._go(self.view.scope.copies_of(outcome), "overview")
            elif isinstance(outcome, int) and table.selection is message.selection:
                table.move_to(outcome)

        self.app.push_screen(
            DocumentScreen(self.session, message.selection, message.position), closed
        )
