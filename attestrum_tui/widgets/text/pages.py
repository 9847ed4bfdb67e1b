"""A document of any length. Only the page under the cursor and its neighbours are held."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from textual.message import Message

from attestrum_engine import query
from attestrum_engine.base import AttestrumError, Progress
from attestrum_tui import jobs
from attestrum_tui.widgets.row_list import Piece
from attestrum_tui.widgets.text.rows import HIT_START, Rows, shown_rows
from attestrum_tui.widgets.text.view import TextRows
from attestrum_tui.wording import worded


class Page(NamedTuple):
    rows: Rows
    hits: list[tuple[int, int]]
    """The row of each hit, and its place among that row's pieces."""
    values: int
    """How many found values, such as e-mail addresses, it holds."""


class TextPosition(NamedTuple):
    page: int
    share: float = 0
    """How far down the page it is."""
    hit: int | None = None
    """Which of the page's hits it is. -1 is the last."""


@dataclass(frozen=True)
class PageLayout:
    """All that decides a page's rows."""

    pages: "query.Pages"
    hits: "query.HitCounts | None" = None
    unmasked: bool = False
    width: int = 0

    def page(self, number: int) -> Page:
        finder = self.hits.finder if self.hits else None
        shown = self.pages.page(number, finder, unmasked=self.unmasked)
        rows = shown_rows(shown, self.width)
        hits = [
            (index, at)
            for index, row in enumerate(rows if shown.hit_starts else [])
            for at, piece in enumerate(row)
            if piece == HIT_START
        ]
        return Page(rows, hits, shown.value_count)


class PagedText(TextRows):
    class Moved(Message):
        """The cursor has moved, or other rows are shown."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.page_layout: PageLayout | None = None
        self.hit: TextPosition | None = None
        """The hit that was last stepped to."""
        self._current: dict[int, list[Piece]] = {}
        """The rows of that hit, restyled, by their index."""
        self._held: dict[int, Page] = {}
        self._held_layout: PageLayout | None = None
        self._tops = [0]
        """Each held page's first row, and the end of the last."""
        self._target: TextPosition | None = None
        """Where the cursor goes once the pages there are laid out."""
        self._wanted = range(0)

    def clear(self, notice: str = "") -> None:
        for job in "pages", "step":
            jobs.stop(self, job)
        self.page_layout = self._held_layout = self.hit = self._target = None
        self._held, self._current, self._tops, self.rows = {}, {}, [0], []
        self.set_count(0, notice)

    def show(self, page_layout: PageLayout) -> None:
        """Lay the text out anew. The cursor keeps its place, unless it is another text."""
        if self.page_layout is None or page_layout.pages is not self.page_layout.pages:
            self.clear()
            self._target = TextPosition(0)
        elif page_layout.hits is not self.page_layout.hits:
            jobs.stop(self, "step")
            self.hit = None
        self.page_layout = replace(page_layout, width=self.text_width)
        self._load((self._target or self.place).page)

    def on_resize(self) -> None:
        if self.page_layout and self.page_layout.width != self.text_width:
            self.show(self.page_layout)
        self.post_message(self.Moved())  # With another height, the text may no longer fit.

    @property
    def place(self) -> TextPosition:
        if not self._held:
            return TextPosition(0)
        at = min(bisect_right(self._tops, self.cursor), len(self._held)) - 1
        rows = self._tops[at + 1] - self._tops[at]
        return TextPosition(min(self._held) + at, (self.cursor - self._tops[at] + 0.5) / rows)

    @property
    def _destination(self) -> TextPosition:
        """Where the cursor is, or is on its way to. On the current hit, it stays with that hit."""
        is_on_hit = self.hit and self._row_of(self.hit) == self.cursor
        return self._target or (self.hit if is_on_hit else None) or self.place

    @property
    def share_read(self) -> float:
        """The share of the document that lies above the cursor."""
        if self.page_layout is None or not self._held:
            return 0
        count, place = len(self.page_layout.pages), self.place
        if place.page == count - 1 and self.cursor == self.count - 1:
            return 1
        return (place.page + place.share) / count if self.cursor or place.page else 0

    @property
    def values_near(self) -> int:
        return sum(page.values for page in self._held.values())

    def go(self, place: TextPosition) -> None:
        self._target = place
        self._load(place.page)

    def action_jump(self, to_end: bool) -> None:
        if self.page_layout:
            jobs.stop(self, "step")
            self.go(TextPosition(len(self.page_layout.pages) - 1, 1) if to_end else TextPosition(0))

    def on_mouse_scroll_down(self) -> None:
        self.call_after_refresh(self._follow_the_wheel)

    def on_mouse_scroll_up(self) -> None:
        self.call_after_refresh(self._follow_the_wheel)

    def _follow_the_wheel(self) -> None:
        """Keep the cursor in sight, since it is the cursor that brings in further pages."""
        top = self.scroll_offset.y
        self.move_to(max(top, min(self.cursor, top + self.size.height - 1)))

    def cursor_moved(self) -> None:
        if self._held and self._target is None and self._around(self.place.page) != self._wanted:
            self._load(self.place.page)
        self.post_message(self.Moved())

    def step(self, direction: int, *, is_first: bool = False) -> None:
        """Go to the next hit or the one before, round the ends. `is_first` takes one under the cursor."""
        if self.page_layout is None or (hits := self.page_layout.hits) is None:
            return
        page_layout, start = self.page_layout, self._destination
        held = self._held.get(start.page) if page_layout == self._held_layout else None

        def find(progress: Progress) -> TextPosition | None:
            page = held or page_layout.page(start.page)
            numbers = range(len(page.hits))[::direction]
            if start.hit is None:
                here = int(start.share * len(page.rows))
                if is_first:
                    here -= 1
                beyond = [n for n in numbers if (page.hits[n][0] - here) * direction > 0]
            else:
                beyond = [n for n in numbers if (n - start.hit % len(numbers)) * direction > 0]
            if beyond:
                return TextPosition(start.page, hit=beyond[0])
            number = hits.next_page(start.page, direction, progress)
            return None if number is None else TextPosition(number, hit=0 if direction > 0 else -1)

        jobs.start(self, "step", find, lambda found: self.go(found) if found else None, self._fail)

    def row(self, index: int, width: int) -> list[Piece]:
        return self._current.get(index) or self.rows[index]

    def _current_rows(self) -> dict[int, list[Piece]]:
        """The rows of the hit that was stepped to, with its own tone."""
        hit = self.hit
        if hit is None or hit.hit is None or (first := self._row_of(hit)) is None:
            return {}
        rows, start = {}, self._held[hit.page].hits[hit.hit][1] + 1
        for index in range(first, len(self.rows)):
            row, end = self.rows[index], start
            while end < len(row) and row[end][1] == "hit" and row[end] != HIT_START:
                end += 1
            rows[index] = [
                *row[:start],
                *((text, "current") for text, _ in row[start:end]),
                *row[end:],
            ]
            if end < len(row):
                break
            start = 0
        return rows

    def _row_of(self, place: TextPosition) -> int | None:
        if (page := self._held.get(place.page)) is None:
            return None
        top = self._tops[place.page - min(self._held)]
        if place.hit is not None and place.hit < len(page.hits) and page.hits:
            return top + page.hits[place.hit][0]
        return top + min(int(place.share * len(page.rows)), len(page.rows) - 1)

    def _around(self, number: int) -> range:
        assert self.page_layout
        return range(max(0, number - 1), min(number + 2, len(self.page_layout.pages)))

    def _load(self, number: int) -> None:
        page_layout, self._wanted = self.page_layout, self._around(number)
        assert page_layout
        held, wanted = self._held if page_layout == self._held_layout else {}, self._wanted

        def lay_out(progress: Progress) -> dict[int, Page]:
            return {one: held.get(one) or page_layout.page(one) for one in wanted}

        jobs.start(self, "pages", lay_out, lambda pages: self._take(page_layout, pages), self._fail)

    def _take(self, page_layout: PageLayout, pages: dict[int, Page]) -> None:
        target, place = self._target, self._destination
        above = self.cursor - self.scroll_offset.y
        if target:  # What is in sight already does not move.
            row = self._row_of(target) if page_layout == self._held_layout else None
            above = -1 if row is None else row - self.scroll_offset.y
            if not 0 <= above < self.size.height - 2:
                above = self.size.height // 3
        self._held, self._held_layout, self._target = pages, page_layout, None
        self._tops = [0, *accumulate(len(page.rows) for page in pages.values())]
        if target and target.hit is not None and pages[target.page].hits:
            self.hit = target._replace(hit=target.hit % len(pages[target.page].hits))
        rows = [row for page in pages.values() for row in page.rows]
        self.show_rows(rows, self._row_of(place) or 0, above)
        self._current = self._current_rows()
        self.set_class(len(pages) < len(page_layout.pages), "-partial")

    def _fail(self, error: AttestrumError) -> None:
        self.clear(worded(error))
