"""A selection as a table. It asks the engine only for the pages of rows that are in sight."""

from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.reactive import reactive

from attestrum_engine.base import Progress, with_newest
from attestrum_engine.query import Selection
from attestrum_tui import jobs
from attestrum_tui.display import fitted, spelt
from attestrum_tui.widgets.row_list import Piece, RowList
from attestrum_tui.widgets.table_columns import Row, TableColumn

PAGE_ROWS = 64
KEPT_PAGES = 64


class DocumentTable(RowList):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Read", id="open.row"),
        Binding("left,h", "column(-1)", "Previous column", show=False, id="column.previous"),
        Binding("right,l", "column(1)", "Next column", show=False, id="column.next"),
    ]

    current_column = reactive("document_id", init=False)

    @dataclass
    class Opened(Message):
        selection: Selection
        position: int

    class Moved(Message):
        pass

    class Filled(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.selection: Selection | None = None
        self.columns: list[TableColumn] = []
        self._pages: dict[int, list[Row]] = {}
        self._is_fetching = False

    def set_selection(self, selection: Selection | None, notice: str, cursor: int = 0) -> None:
        self.selection = selection
        self._forget()
        self.set_count(0 if selection is None else len(selection), notice, cursor)

    def set_columns(self, columns: list[TableColumn]) -> None:
        is_enough = {column.name for column in columns} <= {column.name for column in self.columns}
        self.columns = columns
        if not is_enough:
            self._forget()
        self.refresh()

    def _forget(self) -> None:
        jobs.stop(self, "rows")
        self._pages, self._is_fetching = {}, False

    def record(self, index: int) -> Row | None:
        page, offset = divmod(index, PAGE_ROWS)
        return self._pages[page][offset] if page in self._pages else None

    def _fetch(self) -> None:
        """One page at a time, so that holding a key down never piles up requests."""
        top, selection = self.scroll_offset.y, self.selection
        in_sight = range(top, min(self.count, top + self.size.height))
        page = next((index // PAGE_ROWS for index in in_sight if not self.record(index)), None)
        if self._is_fetching or selection is None or page is None:
            return
        self._is_fetching = True
        needed = (
            name for column in self.columns for name in (column.name, *column.cell.also_reads)
        )
        names = list(dict.fromkeys(needed))

        def fetch(_: Progress) -> list[Row]:
            start = page * PAGE_ROWS
            return list(selection.window(start, start + PAGE_ROWS, names).to_dicts())

        def fetched(rows: list[Row]) -> None:
            self._pages = with_newest(self._pages, page, rows, KEPT_PAGES)
            self._is_fetching = False
            self.refresh()
            self.post_message(self.Filled())

        jobs.start(self, "rows", fetch, fetched)

    def row(self, index: int, width: int) -> list[Piece]:
        record = self.record(index)
        if record is None:
            self._fetch()
            return [("…", "muted")]
        pieces = []
        for column in self.columns:
            is_current = (
                index == self.cursor and column.name == self.current_column and self.has_focus
            )
            text = fitted(column.text_of(record), column.width, right=column.right)
            pieces += [(text, "cell" if is_current else column.tone(record)), (" ", "")]
        return pieces

    def column_at(self, x: int) -> TableColumn | None:
        for column in self.columns:
            if (x := x - column.width - 1) <= 0:
                return column
        return None

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if column := self.column_at(event.x):
            self.current_column = column.name

    def action_column(self, by: int) -> None:
        names = [column.name for column in self.columns]
        at = names.index(self.current_column) if self.current_column in names else 0
        self.current_column = names[(at + by) % len(names)]

    def cursor_moved(self) -> None:
        self.post_message(self.Moved())

    def choose(self, index: int) -> None:
        if self.selection is not None:
            self.post_message(self.Opened(self.selection, index))

    def value(self, index: int) -> str | None:
        record = self.record(index)
        column = next(
            (column for column in self.columns if column.name == self.current_column), None
        )
        if record is None or column is None:
            return None
        return column.text_of(record) if column.cell.also_reads else spelt(record[column.name])
