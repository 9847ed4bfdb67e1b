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
"""What it needs of a row."""
REST_SECONDS = 0.06
"""While the cursor moves more often than this, as under a held key, no document is read."""
ROOMY = 14
"""With fewer lines than this, none is left blank."""
UNWRAPPED = 1 << 20
_OPEN_END = re.compile(r"[^\W\d_],?$")
_WITHOUT_TEXT = {"image": "An image", "audio": "A recording", "video": "A video", "pdf": "A PDF"}


@dataclass(frozen=True)
class Subject:
    selection: Selection
    position: int
    labels: Row


class Glimpse(NamedTuple):
    known: list[str]
    text: ShownText | str
    """Or why there is none."""


class Preview(RowList, can_focus=False):
    def __init__(self) -> None:
        super().__init__(id="preview")
        self.is_unmasked = False
        self._audit: Audit | None = None
        self._sought: Callable[[], Finder | None] = lambda: None
        self._subject: Subject | None = None
        self._glimpse: Glimpse | None = None
        self._rows: list[list[Piece]] = []
        self._moved_at, self._drawn_at = 0.0, Size()

    def set_scope(self, audit: Audit, scope: Scope) -> None:
        self._audit, self._sought = audit, cache(partial(query.finder_for, scope))
        self.show_row(None)

    def show_row(self, table: DocumentTable | None) -> None:
        """The last one's text goes at once, so that it never stands under another row."""
        subject = None
        if table and table.selection and (labels := table.record(table.cursor)):
            subject = Subject(table.selection, table.cursor, labels)
        if subject != self._subject:
            self._subject = subject
            self._ask()

    def set_unmasked(self, is_unmasked: bool) -> None:
        self.is_unmasked = is_unmasked
        self._ask()

    def on_mount(self) -> None:
        for scan in self.screen.query(Scan):
            scan.advanced.subscribe(self, self._learn_more)

    def _learn_more(self, _: None) -> None:
        if self._subject:
            self._read()

    def on_resize(self) -> None:
        if self.container_size != self._drawn_at:
            self._draw()

    def _ask(self) -> None:
        jobs.stop(self, "text")
        self._take(None)
        if self._subject is None:
            return
        before, self._moved_at = self._moved_at, time.monotonic()
        rested, loop = asyncio.Future[None](), asyncio.get_running_loop()
        if self._moved_at - before > 2 * REST_SECONDS:
            rested.set_result(None)
        else:
            loop.call_later(REST_SECONDS, rested.set_result, None)
        jobs.after(self, "text", rested, lambda _: self._read())

    def _read(self) -> None:
        assert self._audit and self._subject
        width, height = self.app.size
        most = width * height // 2
        work = partial(_glimpse, self._audit, self._subject, self._sought, self.is_unmasked, most)
        jobs.start(self, "text", work, self._take)

    def _take(self, glimpse: Glimpse | None) -> None:
        self._glimpse = glimpse
        self._draw()

    def _draw(self) -> None:
        self._drawn_at = self.container_size
        width, height = self._drawn_at.width - 2, self._drawn_at.height
        title, below, self._rows = "", "", []
        if self._subject and width > 0:
            labels, glimpse = self._subject.labels, self._glimpse
            url = safe(labels["source_url"] or labels["document_id"]).plain
            if cells(url) <= width - 4:
                title = url
            elif height < ROOMY:
                title = UrlCutter([url]).cut(url, width - 4)
            else:
                title = labels["document_id"][:8]
                self._rows += _at_most(wrapped([(url, "strong")], width), 1 + height // 6)
            self._rows += wrapped(_label_line(labels, glimpse.known if glimpse else []), width)
            if height >= ROOMY:
                self._rows.append([])
            text = glimpse.text if glimpse else "Reading…"
            if isinstance(text, str):
                self._rows += wrapped([(safe(text).plain, "muted")], width)
            else:
                self._rows += _around_hit(text, width, height - len(self._rows), height >= ROOMY)
                below = _footnote(text, is_unmasked=self.is_unmasked)
        self.border_title, self.border_subtitle = safe(title, "bold"), safe(below)
        self.count = len(self._rows)
        self.refresh()

    def row(self, index: int, width: int) -> list[Piece]:
        return self._rows[index]


def _glimpse(
    audit: Audit,
    subject: Subject,
    sought: Callable[[], Finder | None],
    unmasked: bool,
    most: int,
    progress: Progress,
) -> Glimpse:
    labels, found = subject.labels, query.known_about(subject.selection, subject.position, progress)
    known = notable_facts(found, labels, audit.columns)
    kind = f" ({labels['mime_type']})" if labels["mime_type"] else ""
    if labels["modality"] in _WITHOUT_TEXT:
        what = _WITHOUT_TEXT[labels["modality"]]
        return Glimpse(known, f"{what}{kind}. It has no text to show or search.")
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
        return Glimpse(known, "It was purged, so its text can't be shown or searched.")
    except NotStored:
        if not labels["included"]:
            return Glimpse(
                known, "It is excluded, so its text was not stored, and is not searched."
            )
        return Glimpse(known, "No store here has it, so its text can't be shown or searched.")
    except AttestrumError as error:
        return Glimpse(known, worded(error))
    if text.shape == "bytes":
        return Glimpse(known, f"Binary data{kind}, and not text. Enter shows its bytes.")
    return Glimpse(known, text if labels["size_bytes"] else "It is empty.")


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
    """The first hit is in the upper third."""
    if not text.is_last:
        text = replace(text, text=f"{text.text}…")
    rows: list[list[Piece]] = []
    for row in (row for line in _lines(text, width) for row in wrapped(line, width)):
        is_blank = not any(piece.strip() for piece, _ in row)
        if not is_blank or (keeps_blanks and rows and rows[-1]):
            rows.append([] if is_blank else row)
    hit = next((at for at, row in enumerate(rows) if any(tone == "hit" for _, tone in row)), 0)
    first = max(0, min(hit - room // 3, len(rows) - room))
    rows = _at_most(rows[first:], max(1, room))
    if rows and (first or not text.is_first):
        rows[0] = [("…", "muted"), *rows[0]]
    return rows


def _lines(text: ShownText, width: int) -> list[list[Piece]]:
    """Prose that was wrapped for a wider page flows on, or every other row would have one word."""
    lines: list[list[Piece]] = []
    last, is_flowing = "", False
    for line in shown_rows(text, UNWRAPPED):
        own = row_text(line)
        goes_on = _OPEN_END.search(last) and own.lstrip()[:1].islower()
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
