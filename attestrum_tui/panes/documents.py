"""Documents: the scope's rows."""

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from attestrum_engine.query.scope import Scope
from attestrum_engine.query.selection import Order, stored_rows
from attestrum_tui import jobs
from attestrum_tui.display import fitted
from attestrum_tui.session import Session
from attestrum_tui.widgets.document_table import DocumentTable
from attestrum_tui.widgets.panel import View
from attestrum_tui.widgets.table_columns import columns_for

ORDERS = (None, Order("size_bytes"), Order("fetched_at"), Order("copies"))


class Documents(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "sort", "Sort", tooltip="Sort by size, date, copies or id"),
        Binding("S", "reverse", "Reverse the order", show=False),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(id="documents")
        self.session, self.table = session, DocumentTable()
        self.order: Order | None = None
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
        scope, order = self._scope, self.order
        assert scope
        self.table.set_selection(None, "Sorting…" if order else "Finding the rows…")
        self.on_resize()
        jobs.start(
            self,
            "select",
            lambda progress: self.session.audit.select(scope, order, progress),
            lambda selection: self.table.set_selection(selection, self._nothing_in(scope)),
            lambda error: self.table.set_selection(None, str(error)),
        )

    def _nothing_in(self, scope: Scope) -> str:
        advice = ["Esc goes back."]
        advice += ["x also counts the other rows."] * (scope.counted != "all")
        advice += [
            f"v looks in the {'new' if scope.old else 'old'} version."
        ] * self.session.audit.is_comparison
        return " ".join(["No document matches.", *advice])

    def on_resize(self) -> None:
        is_loaded = self._scope is not None
        is_alike = self._scope and any(
            step.change in ("added", "removed") for step in self._scope.steps
        )
        without = ["copies"] * (not is_loaded)
        if is_alike or not is_loaded or not self.session.audit.is_comparison:
            without.append("added")
        columns = columns_for(
            (self.size.width or self.app.size.width) - 3, without, self.order and self.order.column
        )
        self.table.set_columns(columns)
        arrows: dict[str, str] = (
            {self.order.column: " ▼" if self.order.descending else " ▲"} if self.order else {}
        )
        titles = (
            fitted(column.title + arrows.get(column.name, ""), column.width, right=column.right)
            for column in columns
        )
        self._titles.update(Content(" " + " ".join(titles)), layout=False)

    def on_document_table_moved(self) -> None:
        table = self.table
        self._position.update(
            f"row {table.cursor + 1:,} of {table.count:,} " * bool(table.count), layout=False
        )

    def sort_by(self, order: Order | None) -> None:
        if self._scope is not None:
            self.order = order
            self._select()

    def action_sort(self) -> None:
        at = ORDERS.index(self.order and Order(self.order.column))
        self.sort_by(ORDERS[(at + 1) % len(ORDERS)])

    def action_reverse(self) -> None:
        if self.order:
            self.sort_by(self.order._replace(descending=not self.order.descending))

    def on_click(self, event: events.Click) -> None:
        column = self.table.column_at(event.x) if event.widget is self._titles else None
        if column and self.order and column.name == self.order.column:
            self.action_reverse()
        elif column:
            self.sort_by(
                next((order for order in ORDERS if order and order.column == column.name), None)
            )
