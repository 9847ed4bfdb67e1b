"""A selection as a table. It asks the engine only for the pages of rows that are in sight."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.reactive import reactive

from attestrum_engine.base import Progress, with_newest
from attestrum_engine.query import Selection
from attestrum_tui import jobs
from attestrum_tui.display import fitted, value_text
from attestrum_tui.panes.documents.columns import URL, Row, TableColumn, laid_out, widest
from attestrum_tui.widgets.row_list import Piece, RowList
from attestrum_tui.widgets.url_cutting import UrlCutter

PAGE_ROWS = 64
KEPT_PAGES = 64


class Page(NamedTuple):
    rows: list[Row]
    urls: UrlCutter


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
        self.also_reads: Sequence[str] = ()
        """Columns that each `record` has, whether they are shown or not."""
        self._chosen: list[TableColumn] = []
        self.room = 0
        """The width that the columns share."""
        self._needed: dict[str, int] = {}
        """Each column's widest value so far. It only grows, so that scrolling moves little."""
        self._pages: dict[int, Page] = {}
        self._is_fetching = False

    def set_selection(self, selection: Selection | None, notice: str, cursor: int = 0) -> None:
        self.selection, self._needed = selection, {}
        jobs.stop(self, "place")
        self._forget()
        self.set_count(0 if selection is None else len(selection), notice, cursor)

    def replace_selection(self, selection: Selection, notice: str) -> None:
        """Show the same rows and more, in another order. A cursor that was moved keeps its row."""
        before, cursor = self.selection, self.cursor
        self.set_selection(selection, notice)
        if before and cursor:
            self.move_to_same_row(before, cursor)

    def move_to_same_row(self, selection: Selection, position: int) -> None:
        """Go to a row of this selection, or of an earlier one that had its rows in another order."""
        if selection is self.selection:
            self.move_to(position)
        elif self.selection is not None:
            row = int(selection.numbers(position, position + 1)[0])
            work = partial(self.selection.position_of, row)
            jobs.start(self, "place", work, lambda found: self.move_to(found or 0))

    def take_new_rows(self) -> None:
        """Show the rows that a running search has added to the selection."""
        self.count = len(self.selection or ())
        self.virtual_size = Size(0, self.count)
        self.refresh()
        self.cursor_moved()

    def set_columns(self, columns: list[TableColumn], width: int) -> None:
        is_enough = {column.name for column in columns} <= {column.name for column in self._chosen}
        self._chosen, self.room = columns, width
        self.columns = laid_out(columns, self._needed, width)
        if not is_enough:
            self._forget()
            self.call_later(self._fetch)
        self.refresh()

    def _forget(self) -> None:
        jobs.stop(self, "rows")
        self._pages, self._is_fetching = {}, False

    def record(self, index: int) -> Row | None:
        """The row's values, or None until its page has been read."""
        page, offset = divmod(index, PAGE_ROWS)
        rows = self._pages[page].rows if page in self._pages else []
        return rows[offset] if offset < len(rows) else None

    def _fetch(self) -> None:
        """Read one page that is in sight. One at a time, so that a held key piles up no requests."""
        top, selection = self.scroll_offset.y, self.selection
        in_sight = range(top, min(self.count, top + max(1, self.size.height)))
        page = next((index // PAGE_ROWS for index in in_sight if not self.record(index)), None)
        if self._is_fetching or selection is None or page is None or not self._chosen:
            return
        self._is_fetching = True
        columns = self._chosen
        shown = (name for column in columns for name in column.reads)
        names = list(dict.fromkeys([URL, *shown, *self.also_reads]))

        def fetch(_: Progress) -> tuple[Page, dict[str, int]]:
            start = page * PAGE_ROWS
            rows: list[Row] = list(selection.window(start, start + PAGE_ROWS, names).to_dicts())
            urls = (one.text_of(row) for one in columns if one.name == URL for row in rows)
            return Page(rows, UrlCutter(urls)), widest(columns, rows)

        def fetched(result: tuple[Page, dict[str, int]]) -> None:
            self._pages = with_newest(self._pages, page, result[0], KEPT_PAGES)
            for name, cells in result[1].items():
                self._needed[name] = max(cells, self._needed.get(name, 0))
            self.columns = laid_out(self._chosen, self._needed, self.room)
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
            text = column.text_of(record)
            if column.name == URL:
                text = self._pages[index // PAGE_ROWS].urls.cut(text, column.width)
            text = fitted(text, column.width, right=column.right)
            pieces += [(text, "cell" if is_current else column.tone(record)), (" ", "")]
        return pieces

    def column_at(self, x: int) -> TableColumn | None:
        for column in self.columns:
            x -= column.width + 1
            if x <= 0:
                return column
        return None

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if column := self.column_at(event.x):
            self.current_column = column.name

    def action_column(self, by: int) -> None:
        names = [column.name for column in self.columns]
        at = names.index(self.current_column) if self.current_column in names else 0
        self.current_column = names[(at + by) % len(names)]

    def on_resize(self) -> None:
        self.move_to(self.cursor)  # A line above may have grown.

    def cursor_moved(self) -> None:
        self.call_later(self._fetch)  # Once its columns are chosen, and ahead of the paint.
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
        return column.text_of(record) if column.cell.also_reads else value_text(record[column.name])
