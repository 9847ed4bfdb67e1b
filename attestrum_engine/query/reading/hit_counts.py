"""Where a document's hits are. It holds a count for each page, and never the hits themselves."""

from itertools import chain
from threading import Lock

from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.query.reading.pages import PAGE, Pages
from attestrum_engine.query.reading.passage import Finder

PAGES_AT_ONCE = 32


class HitCounts:
    """The hits on each page, counted when it is first asked about. Any thread may ask."""

    def __init__(self, pages: Pages, finder: Finder) -> None:
        self.pages, self.finder = pages, finder
        self._counts: list[int | None] = [None] * len(pages)
        self._locks = [Lock() for _ in range(0, len(pages), PAGES_AT_ONCE)]

    def total(self, progress: Progress) -> int:
        return sum(self._count(number, progress) for number in range(len(self.pages)))

    @property
    def share_counted(self) -> float:
        return 1 - self._counts.count(None) / len(self._counts)

    def before(self, page: int) -> int | None:
        """How many hits lie before a page. None until all those pages have been counted."""
        counts = self._counts[:page]
        return None if None in counts else sum(filter(None, counts))

    def next_page(self, page: int, direction: int, progress: Progress) -> int | None:
        """The nearest page with a hit, going round the document's end and back to this page."""
        forward = chain(range(page + 1, len(self.pages)), range(page + 1))
        back = chain(range(page - 1, -1, -1), range(len(self.pages) - 1, page - 1, -1))
        order = forward if direction > 0 else back
        return next((number for number in order if self._count(number, progress)), None)

    def _count(self, page: int, progress: Progress) -> int:
        if self._counts[page] is None:
            progress(Status("Finding", page * PAGE, len(self.pages) * PAGE, "bytes"))
            with self._locks[page // PAGES_AT_ONCE]:
                if self._counts[page] is None:
                    self._work_out(page)
        return self._counts[page] or 0

    def _work_out(self, page: int) -> None:
        """Count a page's hits. Its whole block is tried first, since most blocks have none."""
        first = page - page % PAGES_AT_ONCE
        block = self._counts[first : first + PAGES_AT_ONCE]
        last, is_untouched = first + len(block), all(count is None for count in block)
        if len(block) > 1 and is_untouched and not self._hits(first, last):
            self._counts[first:last] = [0] * len(block)
        else:
            self._counts[page] = self._hits(page, page + 1)

    def _hits(self, first: int, last: int) -> int:
        pages = self.pages
        passage = pages.passage(pages.start_of(first), pages.start_of(last), 4 * self.finder.reach)
        return sum(start >= passage.start for start, _ in passage.hits(self.finder))
