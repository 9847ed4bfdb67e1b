"""Documents: the scope's rows, and a preview of the one under the cursor."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.reactive import var
from textual.widgets import Static

from attestrum_engine import query
from attestrum_engine.base import AttestrumError, Progress, counted
from attestrum_engine.filters import columns_of
from attestrum_engine.query import Order, Scope, Selection, last_find, stored_rows
from attestrum_tui import jobs
from attestrum_tui.display import fitted, safe
from attestrum_tui.navigation import Narrow, View
from attestrum_tui.panes.documents.columns import (
    SORTED_BY,
    TableColumn,
    columns_for,
    mark_column,
    scope_columns,
)
from attestrum_tui.panes.documents.table import DocumentTable
from attestrum_tui.session import Session
from attestrum_tui.widgets.boxes import VerticalBox
from attestrum_tui.widgets.mark_bar import ask_for_mark
from attestrum_tui.widgets.review_line import ReviewLine
from attestrum_tui.wording import worded

if TYPE_CHECKING:
    from attestrum_tui.panes.documents.preview import Preview

SIDE_BY_SIDE = 130
"""From this width on, the preview is beside the list."""
FEWEST_LINES = 14
"""Below this height, the list needs all of it."""


class DocumentsPane(VerticalBox):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("m", "mark", "Mark", tooltip="Mark it, and go to the next", id="mark-row"),
        Binding("a", "in_part", "Partial", tooltip="Also find parts of a long text", id="partial"),
        Binding("u", "unmask", "Unmask", tooltip="Show or mask found values", id="unmask"),
        Binding("s", "sort", "Sort", tooltip="Sort by the next column", id="sort.next"),
        Binding("S", "reverse", "Reverse the order", show=False, id="sort.reverse"),
        Binding("p", "preview", "Preview", tooltip="Turn the preview off or on", id="preview"),
    ]

    session: var[Session] = var(Session(), init=False)
    order: var[Order | None] = var(None, init=False, always_update=True)

    class SortWaits(Message):
        """An order was chosen during the first count."""

    @dataclass
    class Sorted(Message):
        """A sort whose first rows were shown has ended."""

        first_rows: Selection
        selection: Selection

    @dataclass
    class FoundSoFar(Message, bubble=False):
        search: object
        selection: Selection

    def __init__(self, session: Session) -> None:
        super().__init__(id="documents")
        self.set_reactive(DocumentsPane.session, session)
        self.table = DocumentTable()
        self._scope: Scope | None = None
        """None until the first pass has ended. Meanwhile the table shows the file as it is."""
        self._search: object = None
        """A token for the job that is finding the rows, by which its messages are known."""
        self._scope_columns: list[TableColumn] = []
        self._marks = query.NO_MARKS
        self._widened_unasked: Scope | None = None
        """The search for parts that took the place of an exact one with no hit."""
        self._titles, self._position = Static(id="titles"), Static(id="position")
        self._status = Static(id="searched")
        self._list = VerticalBox(self._titles, self.table, self._position, id="list")
        self._list_and_preview = VerticalBox(self._list)
        self._preview: Preview | None = None
        """Only where there is a store."""
        self._wants_preview = True
        self._arranged_at: Size | None = None

    def compose(self) -> ComposeResult:
        yield from (self._status, self._list_and_preview)

    def on_mount(self) -> None:
        self.table.set_selection(
            stored_rows(self.session.manifests[-1]), "This manifest has no rows."
        )

    def show(self, view: View) -> None:
        before, self._marks = self._marks, view.marks
        if view.scope != self._scope:
            earlier, self._scope = self._find, view.scope
            if self._find and self._find.words and self._find != earlier:
                self.set_reactive(DocumentsPane.order, None)
            self._select()
        elif view.marks is not before:  # The rows stay as they are under the cursor.
            self.table.set_columns(self._columns(self.table.room), self.table.room)
            self.on_document_table_filled()
        else:
            self._show_preview()

    def hide(self) -> None:
        if self._preview:
            self._preview.show_row(None)
        is_by_marks = self._scope and self.session.audit.columns.need_marks(self._scope.reads)
        if self.table.selection is None or self._search or is_by_marks:
            jobs.stop(self, "select")
            self._scope = self._search = None

    def take_focus(self) -> None:
        self.screen.set_focus(self.table)

    @property
    def _find(self) -> "query.Find | None":
        """The scope's last search, if it has one."""
        return last_find(self._scope) if self._scope else None

    @property
    def _order(self) -> Order | None:
        """The order in force: the chosen one if the scope has its column, or partial matches best first."""
        if self._scope is None:
            return None
        if self.order and self.order.column in self._sorted_by:
            return self.order
        if self._find and self._find.words:
            (words_found,) = self._find.condition.columns
            return Order(words_found)
        return None

    @property
    def _sorted_by(self) -> list[str]:
        asked = scope_columns(self.session.audit.columns, self._scope) if self._scope else []
        return [*(column.name for column in asked if column.can_sort), *SORTED_BY]

    def _select(self) -> None:
        audit, scope, order, search = self.session.audit, self._scope, self._order, object()
        assert scope
        self._search, self._scope_columns = search, []
        self._add_preview(scope)
        self.table.set_selection(None, "Sorting…" if self.order else "Finding the rows…")
        self._say(self._count_words(0, " so far") + " · searching…" if self._find else "")
        self._arrange()
        self.refresh_bindings()

        def select(progress: Progress) -> "query.ScopeRows":
            def so_far(selection: Selection) -> None:
                self.post_message(self.FoundSoFar(search, selection))

            return query.scope_rows(audit, scope, order, progress, so_far)

        jobs.start(self, "select", select, partial(self._selected, scope), self._failed)

    def on_documents_pane_found_so_far(self, message: FoundSoFar) -> None:
        if message.search is not self._search:
            return
        if self.table.selection is message.selection:
            self.table.take_new_rows()
        else:
            self.table.set_selection(message.selection, "Nothing so far. Esc stops the search.")
        doing = "searching the text" if self._find else "sorting the rest"
        self._say(f"{self._count_words(self.table.count, ' so far')} · {doing}…")

    def _selected(self, scope: Scope, rows: "query.ScopeRows") -> None:
        self._search = None
        find, count = self._find, len(rows.selection)
        if not count and (wider := scope.in_part()):
            self._widened_unasked = wider
            self.post_message(Narrow(wider, to_documents=True, replaces=True))
            return
        self._scope_columns = scope_columns(self.session.audit.columns, scope)
        if self.table.selection and not find:
            self.post_message(self.Sorted(self.table.selection, rows.selection))
        self.table.replace_selection(rows.selection, self._empty_notice(scope))
        self._say(f"{self._count_words(count)} · {rows.read}" if find else rows.read)
        self._arrange()

    def _failed(self, error: AttestrumError) -> None:
        self._search = None
        self.table.set_selection(None, worded(error))
        self._say("")

    def _count_words(self, count: int, when: str = "") -> str:
        if not (self._find and self._find.words):
            return counted(count, "document") + when
        if self._scope == self._widened_unasked:
            return f"No exact match. A part is in {counted(count, 'document')}{when}"
        return f"All or a part is in {counted(count, 'document')}{when}"

    def _say(self, status: str) -> None:
        first, dot, rest = status.partition(" · ")
        self._status.display = bool(status)
        line = safe(first, "bold" if self._find else "$text-muted")
        self._status.update(line + safe(dot + rest, "$text-muted"))

    def _empty_notice(self, scope: Scope) -> str:
        sentences = ["No document matches."]
        if find := last_find(scope):
            sentences = ["Nothing was found.", find.advice]
            if len(scope.steps) > 1:
                sentences.append("Rows outside the other steps above were not searched.")
        sentences.append("Esc goes back.")
        if scope.counted != "all":
            sentences.append("x also counts the other rows.")
        if self.session.audit.is_comparison:
            sentences.append(f"v looks in the {'new' if scope.old else 'old'} version.")
        return " ".join(filter(None, sentences))

    def _add_preview(self, scope: Scope) -> None:
        if self._preview is None and self.session.has_store:
            # Its tables of characters would hold up the first rows.
            from attestrum_tui.panes.documents.preview import LABELS, Preview

            self._preview, self.table.also_reads = Preview(), LABELS
            self._list_and_preview.mount(self._preview)
        if self._preview:
            self._preview.set_scope(self.session.audit, scope)

    def _show_preview(self) -> None:
        if self._preview and self.display:
            self._preview.show_row(self.table if self._preview.display else None)

    def _columns(self, width: int) -> list[TableColumn]:
        if self._scope is None:
            declared = columns_of(self.session.manifests[-1:])
            return columns_for(declared, width, without=["copies", "added"], first=None)
        audit, order = self.session.audit, self._order
        is_alike = any(step.change in ("added", "removed") for step in self._scope.steps)
        without = ["added"] if is_alike or not audit.is_comparison else []
        asked = self._scope_columns
        if self._marks.by_id or self._scope.sample:
            asked = [mark_column(audit.columns, self._marks), *asked]
        return columns_for(audit.columns, width, without, order and order.column, asked)

    def on_resize(self) -> None:
        if self.outer_size != self._arranged_at:  # It is also told when it is shown again.
            self._arrange()

    def _arrange(self) -> None:
        self._arranged_at = self.outer_size
        width = self.outer_size.width or self.app.size.width
        if self._preview:
            width -= self._place_preview(self._preview, width)
        self.table.set_columns(self._columns(width - 3), width - 3)
        self.on_document_table_filled()

    def _place_preview(self, preview: "Preview", width: int) -> int:
        """Put the preview beside or below the list. Returns the width that it takes from the list."""
        height = self.outer_size.height or self.app.size.height - 5
        is_beside = width >= SIDE_BY_SIDE
        is_empty = not (self.table.count or self._search)
        preview.display = self._wants_preview and height >= FEWEST_LINES and not is_empty
        self._list_and_preview.set_class(is_beside, "-beside")
        beside = min(100, 2 * width // 5)
        lines = 11 * height // 20
        if not self._search:
            lines = min(lines, self.table.count + 2)
        self._list.styles.height = lines if preview.display and not is_beside else "100%"
        preview.styles.width = beside if is_beside else "100%"
        return beside if preview.display and is_beside else 0

    def on_document_table_filled(self) -> None:
        order = self._order
        arrows = {order.column: " ▼" if order.descending else " ▲"} if order else {}
        titles = (
            fitted(column.title + arrows.get(column.name, ""), column.width, right=column.right)
            for column in self.table.columns
        )
        self._titles.update(Content(" " + " ".join(titles)), layout=False)
        self.on_document_table_moved()

    def on_document_table_moved(self) -> None:
        table, more = self.table, " so far" if self._search else ""
        line = f"row {table.cursor + 1:,} of {table.count:,}{more} " if table.count else ""
        row = table.record(table.cursor)
        if row and (mark := self._marks.by_id.get(row["document_id"])) and mark.note:
            line = fitted(f" Note: {mark.note}", table.size.width - len(line) - 1) + f" {line}"
        self._position.update(Content(line), layout=False)
        self._show_preview()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "in_part":
            return bool(self._scope and self._scope.in_part())
        if action == "mark":
            return self._scope is not None
        return action not in ("preview", "unmask") or self._preview is not None

    def action_in_part(self) -> None:
        if self._scope and (wider := self._scope.in_part()):
            self._widened_unasked = None
            self.post_message(Narrow(wider, to_documents=True))

    async def action_mark(self) -> None:
        table, line = self.table, self.screen.query_one(ReviewLine)
        if table.selection is not None and table.count:
            row = table.record(table.cursor)
            await ask_for_mark(line, table.selection, table.cursor, row, table.move_to)

    def action_unmask(self) -> None:
        if self._preview:
            self._preview.set_unmasked(not self._preview.is_unmasked)

    def action_preview(self) -> None:
        self._wants_preview = not self._wants_preview
        self._arrange()

    def watch_order(self) -> None:
        if self._scope is None:
            self.post_message(self.SortWaits())
        else:
            self._select()

    def action_sort(self) -> None:
        names, order = self._sorted_by, self._order or self.order
        at = names.index(order.column) + 1 if order and order.column in names else 0
        self.order = Order(names[at]) if at < len(names) else None

    def action_reverse(self) -> None:
        order = self._order if self._scope else self.order
        if order:
            self.order = order._replace(descending=not order.descending)
        else:
            jobs.tell(self, "There is no order to reverse. s sorts.")

    def on_click(self, event: events.Click) -> None:
        column = self.table.column_at(event.x) if event.widget is self._titles else None
        if column and self._order and column.name == self._order.column:
            self.action_reverse()
        elif column:
            self.order = Order(column.name) if column.can_sort else None
