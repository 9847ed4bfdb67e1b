"""Documents: the scope's rows."""

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.reactive import var
from textual.widgets import Static

from attestrum_engine.filters import columns_of
from attestrum_engine.query import Order, Scope, last_find, stored_rows
from attestrum_tui import jobs
from attestrum_tui.display import fitted
from attestrum_tui.session import Session
from attestrum_tui.widgets.document_table import DocumentTable
from attestrum_tui.widgets.panel import View
from attestrum_tui.widgets.table_columns import TableColumn, columns_for
from attestrum_tui.wording import worded

ORDERS = (None, Order("size_bytes"), Order("fetched_at"), Order("copies"))


class DocumentsPane(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "sort", "Sort", tooltip="Sort by size, date, copies or id", id="sort.next"),
        Binding("S", "reverse", "Reverse the order", show=False, id="sort.reverse"),
    ]

    session: var[Session] = var(Session(), init=False)
    order: var[Order | None] = var(None, init=False, always_update=True)

    class SortWaits(Message):
        """An order was chosen during the first count."""

    def __init__(self, session: Session) -> None:
        super().__init__(id="documents")
        self.set_reactive(DocumentsPane.session, session)
        self.table = DocumentTable()
        self._scope: Scope | None = None
        """None until the first pass has ended. Meanwhile the table shows the file as it is."""
        self._titles, self._position = Static(id="titles"), Static(id="position")

    def compose(self) -> ComposeResult:
        yield from (self._titles, self.table, self._position)

    def on_mount(self) -> None:
        self.table.set_selection(
            stored_rows(self.session.manifests[-1]), "This manifest has no rows."
        )

    def show(self, view: View) -> None:
        if view.scope != self._scope:
            self._scope = view.scope
            self._select()

    def hide(self) -> None:
        if self.table.selection is None:
            jobs.stop(self, "select")
            self._scope = None

    def take_focus(self) -> None:
        self.screen.set_focus(self.table)

    def _select(self) -> None:
        audit, scope, order = self.session.audit, self._scope, self.order
        assert scope
        self.table.set_selection(None, "Sorting…" if order else "Finding the rows…")
        self.on_resize()
        jobs.start(
            self,
            "select",
            lambda progress: audit.select(scope, order, progress),
            lambda selection: self.table.set_selection(selection, self._nothing_in(scope)),
            lambda error: self.table.set_selection(None, worded(error)),
        )

    def _nothing_in(self, scope: Scope) -> str:
        sentences = ["No document matches."]
        if find := last_find(scope):
            sentences = ["Nothing was found.", find.searched, find.advice]
            if len(scope.steps) > 1:
                sentences.append("Rows outside the other steps above were not searched.")
        sentences.append("Esc goes back.")
        if scope.counted != "all":
            sentences.append("x also counts the other rows.")
        if self.session.audit.is_comparison:
            sentences.append(f"v looks in the {'new' if scope.old else 'old'} version.")
        return " ".join(filter(None, sentences))

    def _columns(self, order: Order | None) -> list[TableColumn]:
        width = (self.size.width or self.app.size.width) - 3
        if self._scope is None:
            declared = columns_of(self.session.manifests[-1:])
            return columns_for(declared, width, without=["copies", "added"], first=None)
        audit = self.session.audit
        is_alike = any(step.change in ("added", "removed") for step in self._scope.steps)
        without = ["added"] if is_alike or not audit.is_comparison else []
        return columns_for(audit.columns, width, without, first=order.column if order else None)

    def on_resize(self) -> None:
        order = None if self._scope is None else self.order
        columns = self._columns(order)
        self.table.set_columns(columns)
        arrows: dict[str, str] = {order.column: " ▼" if order.descending else " ▲"} if order else {}
        titles = (
            fitted(column.title + arrows.get(column.name, ""), column.width, right=column.right)
            for column in columns
        )
        self._titles.update(Content(" " + " ".join(titles)), layout=False)
        self.on_document_table_moved()

    def on_document_table_moved(self) -> None:
        table = self.table
        line = f"row {table.cursor + 1:,} of {table.count:,} " if table.count else ""
        if line and self._scope and (find := last_find(self._scope)):
            line = fitted(f" {find.searched}", self.size.width - len(line)) + line
        self._position.update(Content(line), layout=False)

    def watch_order(self) -> None:
        if self._scope is None:
            self.post_message(self.SortWaits())
        else:
            self._select()

    def action_sort(self) -> None:
        at = ORDERS.index(self.order and Order(self.order.column))
        self.order = ORDERS[(at + 1) % len(ORDERS)]

    def action_reverse(self) -> None:
        if self.order:
            self.order = self.order._replace(descending=not self.order.descending)
        else:
            jobs.tell(self, "There is no order to reverse. s sorts.")

    def on_click(self, event: events.Click) -> None:
        column = self.table.column_at(event.x) if event.widget is self._titles else None
        if column and self.order and column.name == self.order.column:
            self.action_reverse()
        elif column:
            by_column: dict[str, Order] = {order.column: order for order in ORDERS if order}
            self.order = by_column.get(column.name)
