"""A short part of a document, for a preview or a report."""

from collections.abc import Sequence
from dataclasses import replace

from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.query.reading.hit_counts import HitCounts
from attestrum_engine.query.reading.pages import PAGE, opened, reach_for
from attestrum_engine.query.reading.passage import Finder
from attestrum_engine.query.reading.shown import HEX_ROW, ShownText
from attestrum_engine.store.reading import Store


def shown_text(
    stores: Sequence[Store],
    document_id: str,
    size: int,
    progress: Progress = unwatched,
    *,
    sought: Finder | None = None,
    unmasked: bool = False,
    most: int = 4000,
    before_hit: int | None = None,
) -> ShownText:
    """About `most` characters of a document, from its start.

    With `before_hit`, they start at most that many characters before the first hit, if there is one.
    """
    pages = opened(stores, document_id, size, progress)
    number, is_at_hit = 0, False
    if sought and before_hit is not None:
        with_hit = HitCounts(pages, sought).next_page(-1, 1, progress)
        number, is_at_hit = with_hit or 0, with_hit is not None
    offset = pages.start_of(number)
    last = min(number + 2 + 4 * most // PAGE, len(pages))
    passage = pages.passage(offset, pages.start_of(last), reach_for(sought))
    start = passage.start
    if sought and before_hit is not None and is_at_hit:
        hit = next((at for at, _ in passage.hits(sought) if at >= start), start)
        start = _lead_in(passage.text, hit, before_hit)
    if not pages.is_text:
        start, most = start - (start - passage.start) % HEX_ROW, most // 4
    part = replace(passage, start=max(0, start), end=min(start + most, passage.end))
    return replace(
        pages.shown(part, offset + part.start - passage.start, sought, unmasked=unmasked),
        is_first=number == 0 and part.start == 0,
        is_last=last == len(pages) and part.end == passage.end,
    )


def _lead_in(text: str, hit: int, most: int) -> int:
    """Where to start, at most `most` characters before a hit: at a line, or else at a word."""
    if hit <= most:
        return 0
    first = hit - most
    return text.find("\n", first, hit) + 1 or text.find(" ", first, hit) + 1 or first
