"""The reader: one document's text, its labels, and what was found in it."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.reactive import var
from textual.widgets import Input, Static

from attestrum_engine import query
from attestrum_engine.base import AttestrumError, Progress, VerificationError
from attestrum_engine.query import Document, Scope, Selection
from attestrum_engine.store import NotStored, Purged
from attestrum_tui import jobs
from attestrum_tui.display import safe
from attestrum_tui.screens.reader.compare import CompareScreen
from attestrum_tui.screens.reader.dead_ends import dead_end
from attestrum_tui.screens.reader.fields import Fields
from attestrum_tui.screens.reader.notice import Notice
from attestrum_tui.screens.reader.probe import ProbeScreen
from attestrum_tui.screens.reader.read_ahead import RowsReadAhead
from attestrum_tui.screens.reader.url_lines import UrlLines
from attestrum_tui.session import Session
from attestrum_tui.widgets.boxes import FullScreen, HorizontalBox, VerticalBox
from attestrum_tui.widgets.facts import found_line, labels_line
from attestrum_tui.widgets.heading import Heading
from attestrum_tui.widgets.key_bar import KeyBar
from attestrum_tui.widgets.line_input import LineInput
from attestrum_tui.widgets.mark_bar import ask_for_mark
from attestrum_tui.widgets.review_line import ReviewLine, mark_words
from attestrum_tui.widgets.text.reader import TextReader
from attestrum_tui.wording import worded

LOOK_AGAIN_SECONDS = 0.5
_LEAD_KEYS = {"d": "compare", "c": "copies", "a": "near_copies", "o": "probe"}
"""The keys that lead to other documents. If one leads nowhere, the screen says why."""


class DocumentScreen(FullScreen[int | Scope]):
    """Closes with the position that was reached, or with a scope that the document leads to.

    `document` is the one that is shown, and `action_step(1)` goes to the next.
    """

    AUTO_FOCUS = "#content"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close", "Back", id="leave.document"),
        Binding("n", "step(1)", "Next", key_display="n/p", id="step.next"),
        Binding("p", "step(-1)", "Previous", show=False, id="step.previous"),
        Binding("m", "mark", "Mark", tooltip="Mark it, and go to the next", id="mark"),
        Binding("slash", "find", "Find", tooltip="Find words in it", priority=True, id="words"),
        Binding(
            "right_square_bracket",
            "hit(1)",
            "Hit",
            tooltip="Next hit",
            key_display="]/[",
            id="hit.next",
        ),
        Binding("left_square_bracket", "hit(-1)", "Previous hit", show=False, id="hit.previous"),
        Binding("u", "unmask", "Unmask", tooltip="Show or mask found values", id="unmask.document"),
        Binding("d", "compare", "Diff", tooltip="Compare it with its counterpart", id="compare"),
        Binding("c", "copies", "Copies", id="copies"),
        Binding("a", "near_copies", "Alike", tooltip="Its near copies", id="alike"),
        Binding("o", "probe", "Probe", tooltip="The probes that it overlaps", id="probe"),
        Binding("R", "raw", "Raw", tooltip="JSON as it was sealed, or laid out", id="raw"),
        Binding("tab", "side", "Labels", tooltip="Labels or text", id="side"),
    ]

    position = var(0, init=False, always_update=True)
    document: var[Document | None] = var(None, init=False, always_update=True, bindings=True)
    known: "var[query.Known | None]" = var(None, init=False, bindings=True)

    selection: Selection
    scope: Scope

    def __init__(self, session: Callable[[], Session]) -> None:
        """Mounting it takes as long as a key may, so it is kept, and used again through `read`."""
        super().__init__()
        self._made_for = session(), self.app.size, self.app.theme
        self.session = session
        self.heading, self.notice = Heading(session()), Notice()
        self.url = UrlLines(id="url")
        self.labels, self.facts = Static(id="labels"), Static(id="facts")
        self.fields, self.text = Fields(id="fields"), TextReader("content")
        self.find_box = LineInput(placeholder="Words to find in this document")
        self.review_line, self.mark = ReviewLine(session), Static(id="marked")
        self._rows = RowsReadAhead(self)
        self._known_columns: list[str] = []
        self._offered: list[bool | None] = []

    def compose(self) -> ComposeResult:
        self.find_box.display = False
        yield from (self.heading, HorizontalBox(self.url, self.labels, id="source"), self.facts)
        yield VerticalBox(self.text, self.fields, id="document")
        yield from (self.mark, self.review_line, self.notice, self.find_box, KeyBar())

    def on_mount(self) -> None:
        self.fields.border_title = "Labels"
        self._begin()
        self.set_interval(LOOK_AGAIN_SECONDS, self._load_new_findings)

    @property
    def is_outdated(self) -> bool:
        """Whether it must be made anew. Textual neither restyles nor resizes a screen that is put away."""
        return self._made_for != (self.session(), self.app.size, self.app.theme)

    def read(self, selection: Selection, position: int, scope: Scope) -> None:
        """Start at this position of a list. Call it before the screen is pushed."""
        self.selection, self.scope = selection, scope
        self.set_reactive(DocumentScreen.position, position)
        if self.is_mounted:
            self._begin()

    def _begin(self) -> None:
        self.review_line.show(self.scope)
        self.watch_position(self.position)
        jobs.start(self, "sought", lambda _: query.sought_in(self.scope), self._highlight)

    def _leave(self, outcome: int | Scope) -> None:
        """Close, and clear the screen, so that nothing of this visit shows in the next."""
        self.dismiss(outcome)
        self._rows.forget()
        jobs.stop(self, "sought")
        self._clear()
        self.text.find(None)
        self.text.is_raw, self.find_box.value = False, ""
        self._close_find()

    def _dead_end(self, action: str) -> str | None:
        return dead_end(action, self.document, self.known, self.session().launch)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        text = self.text
        if action in _LEAD_KEYS.values():
            return self._dead_end(action) is None
        return {
            "find": not self.find_box.display,  # A slash is then part of the text.
            "hit": text.finder is not None and text.total_hits != 0,
            "unmask": bool(text.values or text.unmasked),
            "raw": bool(text.pages and text.pages.is_shaped),
        }.get(action, True)

    def on_paged_text_moved(self) -> None:
        offered = [self.check_action(action, ()) for action in ("hit", "unmask", "raw")]
        if offered != self._offered:
            self._offered = offered
            self.refresh_bindings()

    def on_key(self, event: events.Key) -> None:
        if event.key in _LEAD_KEYS:
            self.notice.say(self._dead_end(_LEAD_KEYS[event.key]) or "")

    def action_step(self, by: int) -> None:
        if 0 <= self.position + by < len(self.selection):
            self.position += by
        else:
            self.notice.say(f"This is the {'last' if by > 0 else 'first'} document of the list.")

    def watch_position(self, position: int) -> None:
        def found(document: Document) -> None:
            self.document = document

        self._clear()
        self._rows.read(self.selection, position, found)

    def _clear(self) -> None:
        for job in "content", "known", "lead":
            jobs.stop(self, job)
        self.document, self.known = None, None
        self.notice.say("")
        self.text.close()

    def show_heading(self) -> None:
        heading = safe(f"Document {self.position + 1:,} of {len(self.selection):,}", "bold")
        if self.document and (copies := self.document.derived.get("copies", 0)) > 1:
            heading += safe(f" · {copies:,} copies")
        self.heading.title.update(heading, layout=False)

    def watch_document(self, document: Document | None) -> None:
        self.fields.show(document)
        self.on_review_line_changed()
        self.show_heading()
        if document is None:
            self.url.show()
            for line in self.labels, self.facts:
                line.update("", layout=False)
            return
        self.url.show((safe(""), document.fields["source_url"] or document.id))
        self.labels.update(labels_line(document))
        session, size = self.session(), document.fields["size_bytes"]

        def read(progress: Progress) -> "query.Pages":
            return query.opened(session.stores(), document.id, size, progress)

        doing = "Checking it against its id"
        self.notice.start(
            "content", doing, read, self.text.open, partial(self._show_read_error, document)
        )
        self._load_findings()

    def _show_read_error(self, document: Document, error: AttestrumError) -> None:
        if isinstance(error, Purged):
            self.text.close("Purged", worded(error))
            return
        if isinstance(error, VerificationError):
            self.text.close("✗ DAMAGED", worded(error), is_fault=True)
        elif isinstance(error, NotStored) and not document.fields["included"]:
            self.text.close("Text not at hand", "Excluded documents are not stored.")
        else:
            self.text.close("Text not at hand", worded(error))

    def _load_findings(self) -> None:
        def look(progress: Progress) -> "tuple[list[str], query.Known]":
            columns = query.known_columns(self.selection.table)
            return columns, query.known_about(self.selection, position, progress)

        def show(found: "tuple[list[str], query.Known]") -> None:
            self._known_columns, self.known = found

        position = self.position
        jobs.start(self, "known", look, show)

    def _load_new_findings(self) -> None:
        """Look again if a scan behind this screen has worked out more columns."""
        if self.known and query.known_columns(self.selection.table) != self._known_columns:
            self._known_columns = query.known_columns(self.selection.table)
            self._load_findings()

    def watch_known(self, known: "query.Known | None") -> None:
        if known and self.document:
            columns, width = self.selection.table.columns, self.app.size.width - 2
            self.facts.update(found_line(known, self.document, columns, width))

    def on_resize(self) -> None:
        self.watch_known(self.known)

    def on_review_line_changed(self) -> None:
        mark = self.document and self.review_line.marks.by_id.get(self.document.id)
        self.mark.display = bool(mark)
        self.mark.update(mark_words(mark) if mark else "", layout=bool(mark))

    async def action_mark(self) -> None:
        def move_to(position: int) -> None:
            self.position = position

        row = self.document.fields if self.document else None
        await ask_for_mark(self.review_line, self.selection, self.position, row, move_to)

    def action_find(self) -> None:
        self.find_box.display = True
        self.set_focus(self.find_box)
        self.find_box.select_all()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        phrase = event.value.strip()
        self._close_find()

        def refused(error: AttestrumError) -> None:
            self.notice.say("That has no words. Only words are compared, not what is between them.")

        jobs.start(
            self,
            "sought",
            lambda _: query.Sought(phrase) if phrase else None,
            self._highlight,
            refused,
        )

    def _close_find(self) -> None:
        self.find_box.display = False
        self.notice.say("")
        self.remove_class("-labels")
        self.set_focus(self.text)

    def _highlight(self, sought: "query.Sought | None") -> None:
        if sought or self.text.finder:
            self.text.find(sought, sought.phrase if sought else "")

    def action_hit(self, direction: int) -> None:
        self.text.step(direction)

    def action_unmask(self) -> None:
        self.text.toggle_masks()

    def action_raw(self) -> None:
        self.text.toggle_raw()

    def action_side(self) -> None:
        self.find_box.display = False
        self.set_class(self.focused is not self.fields, "-labels")
        self.set_focus(self.fields if self.has_class("-labels") else self.text)

    def action_compare(self) -> None:
        def closed(position: int | None) -> None:
            if position is not None and position != self.position:
                self.position = position

        screen = CompareScreen(self.session(), self.selection, self.position)
        self.app.push_screen(screen, closed)

    def action_copies(self) -> None:
        if self.document:
            self._leave(self.scope.copies_of(self.document.id))

    def action_near_copies(self) -> None:
        selection, position, document = self.selection, self.position, self.document

        def look(progress: Progress) -> "query.Known":
            selection.table.prepare(["cluster"], progress)
            return query.known_about(selection, position, progress)

        def go(known: "query.Known") -> None:
            self.known = known
            if reason := self._dead_end("near_copies"):
                self.notice.say(reason)
            elif document and self.is_active:
                self._leave(self.scope.cluster_of(document.id, known.values["cluster"]))

        self.notice.start("lead", "Near copies are not known yet", look, go)

    def action_probe(self) -> None:
        if self.document:
            self.app.push_screen(
                ProbeScreen(self.session(), self.selection.table.side, self.document)
            )

    def action_close(self) -> None:
        if self.find_box.display:
            self._close_find()
        else:
            self._leave(self.position)
