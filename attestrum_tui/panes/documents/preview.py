"""The document under the table's cursor: its labels, what is known of it, and some of its text."""

import asyncio
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

from textual.geometry import Size

from attestrum_engine import query
from attestrum_engine.base import AttestrumError, Progress, byte_size
from attestrum_engine.query import Audit, Finder, Scope, Selection, ShownText
from attestrum_engine.store import NotStored, Purged
from attestrum_tui import jobs
from attestrum_tui.display import cells, safe
from attestrum_tui.panes.documents.columns import Row
from attestrum_tui.panes.documents.table import DocumentTable
from attestrum_tui.scanning import Scan
from attestrum_tui.widgets.facts import notable_facts
from attestrum_tui.widgets.row_list import Piece, RowList
from attestrum_tui.widgets.text.rows import row_text, shown_rows, wrapped
from attestrum_tui.widgets.url_cutting import UrlCutter
from attestrum_tui.wording import worded

LABELS = (
    *("document_id", "source_url", "size_bytes", "license_spdx", "language", "copies"),
    *("modality", "mime_type", "included", "exclusion_reason"),
)
"""The columns that the preview needs of a row."""
REST_SECONDS = 0.06
"""While the cursor moves more often than this, as under a held key, no document is read."""
ROOMY = 14
"""With fewer lines than this, none is left blank."""
UNWRAPPED = 1 << 20
_ENDS_MID_SENTENCE = re.compile(r"[^\W\d_],?$")
_WITHOUT_TEXT = {"image": "An image", "audio": "A recording", "video": "A video", "pdf": "A PDF"}


@dataclass(frozen=True)
class PreviewedRow:
    selection: Selection
    position: int
    labels: Row


class Excerpt(NamedTuple):
    known: list[str]
    text: ShownText | str
    """A plain string says why there is no text."""


class Preview(RowList, can_focus=False):
    def __init__(self) -> None:
        super().__init__(id="preview")
        self.is_unmasked = False
        self._audit: Audit | None = None
        self._sought: Callable[[], Finder | None] = lambda: None
        self._row: PreviewedRow | None = None
        self._excerpt: Excerpt | None = None
        self._rows: list[list[Piece]] = []
        self._moved_at, self._drawn_at = 0.0, Size()

    def set_scope(self, audit: Audit, scope: Scope) -> None:
        self._audit, self._sought = audit, cache(partial(query.finder_for, scope))
        self.show_row(None)

    def show_row(self, table: DocumentTable | None) -> None:
        """Preview the table's current row. The last text goes at once, never to stand under another."""
        shown = None
        if table and table.selection and (labels := table.record(table.cursor)):
            shown = PreviewedRow(table.selection, table.cursor, labels)
        if shown != self._row:
            self._row = shown
            self._ask()

    def set_unmasked(self, is_unmasked: bool) -> None:
        self.is_unmasked = is_unmasked
        self._ask()

    def on_mount(self) -> None:
        for scan in self.screen.query(Scan):
            scan.advanced.subscribe(self, self._learn_more)

    def _learn_more(self, _: None) -> None:
        if self._row:
            self._read()

    def on_resize(self) -> None:
        if self.container_size != self._drawn_at:
            self._draw()

    def _ask(self) -> None:
        jobs.stop(self, "text")
        self._take(None)
        if self._row is None:
            return
        before, self._moved_at = self._moved_at, time.monotonic()
        if self._moved_at - before > 2 * REST_SECONDS:
            self._read()
            return
        rested = asyncio.Future[None]()
        asyncio.get_running_loop().call_later(REST_SECONDS, rested.set_result, None)
        jobs.after(self, "text", rested, lambda _: self._read())

    def _read(self) -> None:
        assert self._audit and self._row
        width, height = self.app.size
        most = width * height // 2
        work = partial(_read_excerpt, self._audit, self._row, self._sought, self.is_unmasked, most)
        jobs.start(self, "text", work, self._take)

    def _take(self, excerpt: Excerpt | None) -> None:
        self._excerpt = excerpt
        self._draw()

    def _draw(self) -> None:
        self._drawn_at = self.container_size
        width, height = self._drawn_at.width - 2, self._drawn_at.height
        title, below, self._rows = "", "", []
        if self._row and width > 0:
            title = self._add_labels(self._row.labels, width, height)
            below = self._add_text(width, height)
        self.border_title, self.border_subtitle = safe(title, "bold"), safe(below)
        self.count = len(self._rows)
        self.refresh()

    def _add_labels(self, labels: Row, width: int, height: int) -> str:
        """Returns the title: the URL, or the id where a long URL gets rows of its own."""
        title = url = safe(labels["source_url"] or labels["document_id"]).plain
        if cells(url) > width - 4 and height < ROOMY:
            title = UrlCutter([url]).cut(url, width - 4)
        elif cells(url) > width - 4:
            title = labels["document_id"][:8]
            self._rows += _at_most(wrapped([(url, "strong")], width), 1 + height // 6)
        known = self._excerpt.known if self._excerpt else []
        self._rows += wrapped(_label_line(labels, known), width)
        if height >= ROOMY:
            self._rows.append([])
        return title

    def _add_text(self, width: int, height: int) -> str:
        """Returns the note for the lower border."""
        text = self._excerpt.text if self._excerpt else "Reading…"
        if isinstance(text, str):
            self._rows += wrapped([(safe(text).plain, "muted")], width)
            return ""
        self._rows += _around_hit(text, width, height - len(self._rows), height >= ROOMY)
        return _footnote(text, is_unmasked=self.is_unmasked)

    def row(self, index: int, width: int) -> list[Piece]:
        return self._rows[index]


def _read_excerpt(
    audit: Audit,
    shown: PreviewedRow,
    sought: Callable[[], Finder | None],
    unmasked: bool,
    most: int,
    progress: Progress,
) -> Excerpt:
    labels, found = shown.labels, query.known_about(shown.selection, shown.position, progress)
    known = notable_facts(found, labels, audit.columns)
    kind = f" ({labels['mime_type']})" if labels["mime_type"] else ""
    if labels["modality"] in _WITHOUT_TEXT:
        what = _WITHOUT_TEXT[labels["modality"]]
        return Excerpt(known, f"{what}{kind}. It has no text to show or search.")
    try:
        text = query.shown_text(
            audit.stores(),
            labels["document_id"],
            labels["size_bytes"],
            progress,
            sought=sought(),
            unmasked=unmasked,
            most=most,
            before_hit=most // 4,
        )
    except Purged:
        return Excerpt(known, "It was purged, so its text can't be shown or searched.")
    except NotStored:
        if not labels["included"]:
            return Excerpt(
                known, "It is excluded, so its text was not stored, and is not searched."
            )
        return Excerpt(known, "No store here has it, so its text can't be shown or searched.")
    except AttestrumError as error:
        return Excerpt(known, worded(error))
    if text.shape == "bytes":
        return Excerpt(known, f"Binary data{kind}, and not text. Enter shows its bytes.")
    return Excerpt(known, text if labels["size_bytes"] else "It is empty.")


def _label_line(labels: Row, known: list[str]) -> list[Piece]:
    plain = [labels["license_spdx"] or "no licence given", labels["language"]]
    plain.append(byte_size(labels["size_bytes"]))
    if labels["copies"] > 1:
        plain.append(f"{labels['copies']:,} copies")
    items = [(text, "muted") for text in plain if text]
    if not labels["included"]:
        items.append((": ".join(filter(None, ["excluded", labels["exclusion_reason"]])), "bad"))
    items += [(text, "note") for text in known]
    pieces = [(safe(text[:100]).plain, tone) for text, tone in items]
    return [piece for one in pieces for piece in ((" · ", "muted"), one)][1:]


def _at_most(rows: list[list[Piece]], count: int) -> list[list[Piece]]:
    return rows if len(rows) <= count else [*rows[: count - 1], [*rows[count - 1], ("…", "")]]


def _around_hit(text: ShownText, width: int, room: int, keeps_blanks: bool) -> list[list[Piece]]:
    """The rows of the text that fit the room, with the first hit in the upper third."""
    if not text.is_last:
        text = replace(text, text=f"{text.text}…")
    rows: list[list[Piece]] = []
    for row in (row for line in _reflowed(text, width) for row in wrapped(line, width)):
        is_blank = not any(piece.strip() for piece, _ in row)
        if not is_blank or (keeps_blanks and rows and rows[-1]):
            rows.append([] if is_blank else row)
    hit = next((at for at, row in enumerate(rows) if any(tone == "hit" for _, tone in row)), 0)
    first = max(0, min(hit - room // 3, len(rows) - room))
    rows = _at_most(rows[first:], max(1, room))
    if rows and (first or not text.is_first):
        rows[0] = [("…", "muted"), *rows[0]]
    return rows


def _reflowed(text: ShownText, width: int) -> list[list[Piece]]:
    """The text's lines. Prose wrapped for a wider page is joined, or every other row has one word."""
    lines: list[list[Piece]] = []
    last, is_flowing = "", False
    for line in shown_rows(text, UNWRAPPED):
        own = row_text(line)
        goes_on = _ENDS_MID_SENTENCE.search(last) and own.lstrip()[:1].islower()
        is_flowing = bool(goes_on) and (is_flowing or cells(last) > width)
        if is_flowing:
            first = next(at for at, (piece, _) in enumerate(line) if not piece.isspace())
            word, tone = lines[-1].pop()
            lines[-1] += [(f"{word} ", tone), *line[first:]]
        else:
            lines.append(line)
        last = own
    return lines


def _footnote(text: ShownText, *, is_unmasked: bool) -> str:
    if is_unmasked:
        return "nothing is masked · u masks again"
    return "u shows the masked values" if text.values else ""
