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
    """The row of each, and its place among that row's pieces."""
    values: int


class Place(NamedTuple):
    page: int
    share: float = 0
    """How far down the page it is."""
    hit: int | None = None
    """Which of the page's hits it is. -1 is the last."""


@dataclass(frozen=True)
class Look:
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
        self.look: Look | None = None
        self.hit: Place | None = None
        """The one that was last stepped to."""
        self._current: dict[int, list[Piece]] = {}
        self._held: dict[int, Page] = {}
        self._held_look: Look | None = None
        self._tops = [0]
        """Each held page's first row, and the end of the last."""
        self._aim: Place | None = None
        """Where the cursor goes once the pages there are laid out."""
        self._wanted = range(0)

    def clear(self, notice: str = "") -> None:
        for job in "pages", "step":
            jobs.stop(self, job)
        self.look, self._held_look, self.hit, self._aim = None, None, None, None
        self._held, self._current, self._tops, self.rows = {}, {}, [0], []
        self.set_count(0, notice)

    def show(self, look: Look) -> None:
        """The place is kept, unless the pages are others."""
        if self.look is None or look.pages is not self.look.pages:
            self.clear()
            self._aim = Place(0)
        elif look.hits is not self.look.hits:
            jobs.stop(self, "step")
            self.hit = None
        self.look = replace(look, width=self.text_width)
        self._load((self._aim or self.place).page)

    def on_resize(self) -> None:
        if self.look and self.look.width != self.text_width:
            self.show(self.look)
        self.post_message(self.Moved())  # With another height, the text may no longer fit.

    @property
    def place(self) -> Place:
        if not self._held:
            return Place(0)
        at = min(bisect_right(self._tops, self.cursor), len(self._held)) - 1
        rows = self._tops[at + 1] - self._tops[at]
        return Place(min(self._held) + at, (self.cursor - self._tops[at] + 0.5) / rows)

    @property
    def _heading_for(self) -> Place:
        """A cursor that is on the current hit stays with it, however the rows change."""
        is_on_hit = self.hit and self._row_of(self.hit) == self.cursor
        return self._aim or (self.hit if is_on_hit else None) or self.place

    @property
    def share_read(self) -> float:
        """Of the document, down to the cursor."""
        if self.look is None or not self._held:
            return 0
        count, place = len(self.look.pages), self.place
        if place.page == count - 1 and self.cursor == self.count - 1:
            return 1
        return (place.page + place.share) / count if self.cursor or place.page else 0

    @property
    def values_near(self) -> int:
        return sum(page.values for page in self._held.values())

    def go(self, place: Place) -> None:
        self._aim = place
        self._load(place.page)

    def action_jump(self, to_end: bool) -> None:
        if self.look:
            jobs.stop(self, "step")
            self.go(Place(len(self.look.pages) - 1, 1) if to_end else Place(0))

    def on_mouse_scroll_down(self) -> None:
        self.call_after_refresh(self._follow_the_wheel)

    def on_mouse_scroll_up(self) -> None:
        self.call_after_refresh(self._follow_the_wheel)

    def _follow_the_wheel(self) -> None:
        """It is the cursor that brings in further pages."""
        top = self.scroll_offset.y
        self.move_to(max(top, min(self.cursor, top + self.size.height - 1)))

    def cursor_moved(self) -> None:
        if self._held and self._aim is None and self._around(self.place.page) != self._wanted:
            self._load(self.place.page)
        self.post_message(self.Moved())

    def step(self, direction: int, *, is_first: bool = False) -> None:
        """To the next hit or the one before, round the ends. `is_first` takes one under the cursor."""
        if self.look is None or (hits := self.look.hits) is None:
            return
        look, start = self.look, self._heading_for
        held = self._held.get(start.page) if look == self._held_look else None

        def find(progress: Progress) -> Place | None:
            page = held or look.page(start.page)
            numbers = range(len(page.hits))[::direction]
            if start.hit is None:
                here = int(start.share * len(page.rows)) - is_first
                beyond = [n for n in numbers if (page.hits[n][0] - here) * direction > 0]
            else:
                beyond = [n for n in numbers if (n - start.hit % len(numbers)) * direction > 0]
            if beyond:
                return Place(start.page, hit=beyond[0])
            number = hits.next_page(start.page, direction, progress)
            return None if number is None else Place(number, hit=0 if direction > 0 else -1)

        jobs.start(self, "step", find, lambda found: self.go(found) if found else None, self._fail)

    def row(self, index: int, width: int) -> list[Piece]:
        return self._current.get(index) or self.rows[index]

    def _current_rows(self) -> dict[int, list[Piece]]:
        """Those of the hit that was stepped to, with its own tone."""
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

    def _row_of(self, place: Place) -> int | None:
        if (page := self._held.get(place.page)) is None:
            return None
        top = self._tops[place.page - min(self._held)]
        if place.hit is not None and place.hit < len(page.hits) and page.hits:
            return top + page.hits[place.hit][0]
        return top + min(int(place.share * len(page.rows)), len(page.rows) - 1)

    def _around(self, number: int) -> range:
        assert self.look
        return range(max(0, number - 1), min(number + 2, len(self.look.pages)))

    def _load(self, number: int) -> None:
        look, self._wanted = self.look, self._around(number)
        assert look
        held, wanted = self._held if look == self._held_look else {}, self._wanted

        def lay_out(progress: Progress) -> dict[int, Page]:
            return {one: held.get(one) or look.page(one) for one in wanted}

        jobs.start(self, "pages", lay_out, lambda pages: self._take(look, pages), self._fail)

    def _take(self, look: Look, pages: dict[int, Page]) -> None:
        aim, place = self._aim, self._heading_for
        above = self.cursor - self.scroll_offset.y
        if aim:  # What is in sight already does not move.
            row = self._row_of(aim) if look == self._held_look else None
            above = -1 if row is None else row - self.scroll_offset.y
            if not 0 <= above < self.size.height - 2:
                above = self.size.height // 3
        self._held, self._held_look, self._aim = pages, look, None
        self._tops = [0, *accumulate(len(page.rows) for page in pages.values())]
        if aim and aim.hit is not None and pages[aim.page].hits:
            self.hit = aim._replace(hit=aim.hit % len(pages[aim.page].hits))
        rows = [row for page in pages.values() for row in page.rows]
        self.show_rows(rows, self._row_of(place) or 0, above)
        self._current = self._current_rows()
        self.set_class(len(pages) < len(look.pages), "-partial")

    def _fail(self, error: AttestrumError) -> None:
        self.clear(worded(error))
