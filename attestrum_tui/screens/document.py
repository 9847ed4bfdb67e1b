"""One document: every column, its copies, and its content from the store."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.reactive import var
from textual.screen import Screen

from attestrum_engine.base import AttestrumError, Progress, VerificationError, byte_size
from attestrum_engine.query import Document, Preview, Selection, document_at, preview, same_url
from attestrum_engine.store import NotStored
from attestrum_tui import jobs
from attestrum_tui.display import safe
from attestrum_tui.screens.compare import CompareScreen
from attestrum_tui.session import Session
from attestrum_tui.widgets.fields import Fields
from attestrum_tui.widgets.heading import Heading
from attestrum_tui.widgets.key_bar import KeyBar
from attestrum_tui.widgets.text_view import TextView
from attestrum_tui.wording import worded

HEX_BYTES = 512
UNCOUNTED = "Copies and changes come from the count. When it has ended, open this row again."


class DocumentScreen(Screen[int | str]):
    """Closes with the position that was reached, or with an id whose copies are wanted."""

    AUTO_FOCUS = "#content"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close", "Back", id="leave.document"),
        Binding("n", "step(1)", "Next", id="step.next"),
        Binding("p", "step(-1)", "Previous", id="step.previous"),
        Binding("d", "compare", "Old and new", id="compare"),
        Binding("c", "copies", "Copies", id="copies"),
        Binding("tab", "app.focus_next", "Labels or text", id="side"),
    ]

    position = var(0, init=False, always_update=True)
    document: var[Document | None] = var(None, init=False, always_update=True, bindings=True)
    counterparts: var[list[tuple[str, int]]] = var(list, init=False, bindings=True)
    """The id and size of each document with this one's URL that is only in the other version."""

    def __init__(self, session: Callable[[], Session], selection: Selection, position: int) -> None:
        super().__init__()
        self.session, self.selection = session, selection
        self.set_reactive(DocumentScreen.position, position)
        self.heading = Heading(session())
        self.fields, self.text = Fields(id="fields"), TextView("content")

    def compose(self) -> ComposeResult:
        yield self.heading
        yield Container(self.fields, self.text, id="document")
        yield KeyBar()

    def on_mount(self) -> None:
        self.fields.border_title = "Labels"
        self.watch_position(self.position)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "copies":
            return bool(self.document and self.document.derived.get("copies", 0) > 1)
        return bool(self.counterparts) if action == "compare" else True

    def on_key(self, event: events.Key) -> None:
        if event.key in ("c", "d") and self.document and not self.document.derived:
            jobs.tell(self, UNCOUNTED)

    def action_step(self, by: int) -> None:
        self.position = max(0, min(self.position + by, len(self.selection) - 1))

    def watch_position(self, position: int) -> None:
        def found(document: Document) -> None:
            self.document = document

        self.document, self.counterparts = None, []
        jobs.start(self, "row", lambda _: document_at(self.selection, position), found)

    def watch_document(self, document: Document | None) -> None:
        self.fields.show(document)
        self._update_heading()
        if document is None:
            self._clear_content()
        else:
            self._look_up(document)

    def watch_counterparts(self) -> None:
        self._update_heading()

    def _clear_content(self) -> None:
        for job in "content", "pair":
            jobs.stop(self, job)
        self.text.set_content(None)
        self.text.border_title, self.text.border_subtitle = "Content", ""

    def _look_up(self, document: Document) -> None:
        session = self.session()

        def read(progress: Progress) -> Preview:
            return preview(session.stores(), document.id, document.fields["size_bytes"], progress)

        def paired(counterparts: list[tuple[str, int]]) -> None:
            self.counterparts = counterparts

        jobs.start(self, "content", read, self._read, partial(self._unread, document))
        if document.derived:
            jobs.start(self, "pair", partial(same_url, session.audit, document), paired)

    def _read(self, found: Preview) -> None:
        self.text.border_title = safe("Content · ") + safe("✓ matches its id", "$text-success")
        head = found.head[:HEX_BYTES]
        if found.text is None:
            self.text.border_subtitle = f"not text; first {byte_size(len(head))} in hex"
        elif not found.is_whole:
            self.text.border_subtitle = (
                f"first {byte_size(len(found.head))}; attestrum show prints all"
            )
        self.text.set_content(head.hex(" ") if found.text is None else found.text)

    def _unread(self, document: Document, error: AttestrumError) -> None:
        if isinstance(error, VerificationError):
            state = safe("✗ DAMAGED", "bold $text-error")
        else:
            state = safe("not at hand")
        self.text.border_title = safe("Content · ") + state
        is_excluded = not document.fields["included"] and isinstance(error, NotStored)
        self.text.set_content(
            None, "Excluded documents are not stored." if is_excluded else worded(error)
        )

    def _update_heading(self) -> None:
        heading = safe(f"Document {self.position + 1:,} of {len(self.selection):,}", "bold")
        if self.document and (copies := self.document.derived.get("copies", 0)) > 1:
            heading += safe(f" · {copies:,} copies")
        if self.document and self.counterparts:
            other = "added" if self.document.derived["removed"] else "removed"
            heading += safe(f" · same URL {other}: d compares", "$text-warning")
        self.heading.title.update(heading, layout=False)

    def action_compare(self) -> None:
        if self.document:
            self.app.push_screen(CompareScreen(self.session(), self.document, self.counterparts))

    def action_copies(self) -> None:
        if self.document:
            self.dismiss(self.document.id)

    def action_close(self) -> None:
        self.dismiss(self.position)
