"""A document's text in a frame that says its form, its masks, its hits and the place in it."""

from dataclasses import replace

from attestrum_engine import query
from attestrum_engine.base import SHAPED_BYTES, byte_size, counted
from attestrum_tui import jobs
from attestrum_tui.display import safe, shortened
from attestrum_tui.widgets.facts import share
from attestrum_tui.widgets.text.pages import PagedText, PageLayout

COUNTED_PAGES = 64
"""In a longer document, only the found values around the cursor are counted."""


def masks_words(count: int, *, unmasked: bool, where: str = "") -> str:
    return f"{counted(count, 'found value')} {'shown' if unmasked else 'masked'}{where}"


class TextReader(PagedText):
    def __init__(self, id: str, name: str = "") -> None:
        super().__init__(id)
        self.called = name
        self.pages: query.Pages | None = None
        """The text as it was opened, even while its raw form is shown."""
        self.finder: query.Finder | None = None
        self.is_raw = self.unmasked = False
        self.total_hits: int | None = None
        self._total_values: int | None = None
        self._sought, self._noun = "", "hit"

    def on_mount(self) -> None:
        self.set_interval(0.5, self._show_count_so_far)

    def _show_count_so_far(self) -> None:
        if self.page_layout and self.page_layout.hits and self.total_hits is None:
            self.on_paged_text_moved()

    def close(self, state: str = "", notice: str = "", *, is_fault: bool = False) -> None:
        """Show a notice in place of the text. Masks are back for whatever is opened next."""
        for job in "hits", "values":
            jobs.stop(self, job)
        self.pages, self.unmasked = None, False
        self.clear(notice)
        style = "bold $text-error" if is_fault else ""
        self.border_title, self.border_subtitle = safe(state, style), ""

    def open(self, pages: "query.Pages") -> None:
        self.pages, self._total_values = pages, None
        shown = pages.raw() if self.is_raw else pages
        self.show(PageLayout(shown, unmasked=self.unmasked))
        if len(shown) <= COUNTED_PAGES:
            jobs.start(self, "values", shown.value_count, self._values_counted, self._fail)
        self.find(self.finder, self._sought, self._noun)
        form = shown.shape[0].upper() + shown.shape[1:]
        if pages.is_too_long_to_shape:
            form = f"Raw text, as it is over {byte_size(SHAPED_BYTES)}"
        elif not pages.is_text:
            form = "Not text; in hex"
        elif shown.is_shaped != pages.is_shaped:
            form = "Raw text"
        title = safe(f"{self.called or form} · ")
        self.border_title = title + safe("✓ matches its id", "$text-success")

    def find(self, finder: "query.Finder | None", sought: str = "", noun: str = "hit") -> None:
        """Mark its hits here and in what is opened later, and go to the first from the cursor."""
        jobs.stop(self, "hits")
        self.finder, self._sought, self._noun, self.total_hits = finder, sought, noun, None
        if self.page_layout:
            hits = query.HitCounts(self.page_layout.pages, finder) if finder else None
            self.show(replace(self.page_layout, hits=hits))
            if hits:
                self.step(1, is_first=True)
                jobs.start(self, "hits", hits.total, self._hits_counted, self._fail)

    def toggle_raw(self) -> None:
        if self.pages:
            self.is_raw = not self.is_raw
            self.open(self.pages)

    def toggle_masks(self) -> None:
        if self.page_layout:
            self.unmasked = not self.unmasked
            self.show(replace(self.page_layout, unmasked=self.unmasked))

    @property
    def values(self) -> int:
        return self.values_near if self._total_values is None else self._total_values

    def _values_counted(self, count: int) -> None:
        self._total_values = count
        self.post_message(self.Moved())

    def _hits_counted(self, count: int) -> None:
        self.total_hits = count
        self.post_message(self.Moved())

    def on_paged_text_moved(self) -> None:
        parts = []
        if self.page_layout and self.count:
            if self.page_layout.hits:
                parts.append(self._hits_words(self.page_layout.hits))
            if self.values:
                where = " nearby" if self._total_values is None else ""
                parts.append(masks_words(self.values, unmasked=self.unmasked, where=where))
            if self.count > self.size.height or len(self.page_layout.pages) > 1:
                at = self.share_read
                parts.append({0.0: "top", 1.0: "end"}.get(at) or share(at))
        self.border_subtitle = safe(" · ".join(parts))

    def _hits_words(self, hits: "query.HitCounts") -> str:
        sought = f"“{shortened(self._sought, 20)}”: " if self._sought else ""
        if self.total_hits is None:
            return f"{sought}{share(hits.share_counted)} searched…"
        before = hits.before(self.hit.page) if self.hit else None
        if self.hit is None or self.hit.hit is None or before is None:
            return sought + (
                counted(self.total_hits, self._noun) if self.total_hits else "not found"
            )
        return f"{sought}{self._noun} {before + self.hit.hit + 1:,} of {self.total_hits:,}"
