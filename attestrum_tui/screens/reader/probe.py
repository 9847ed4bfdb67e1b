"""A document and a probe that it overlaps, with the words that they share marked in both."""

from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from attestrum_engine import query
from attestrum_engine.base import AttestrumError, Progress
from attestrum_tui.display import safe
from attestrum_tui.screens.reader.dead_ends import NO_OVERLAP
from attestrum_tui.screens.reader.notice import Notice
from attestrum_tui.session import Session
from attestrum_tui.widgets.boxes import FullScreen, VerticalBox
from attestrum_tui.widgets.facts import share
from attestrum_tui.widgets.heading import Heading
from attestrum_tui.widgets.key_bar import KeyBar
from attestrum_tui.widgets.text.pages import TextPosition
from attestrum_tui.widgets.text.reader import TextReader, masks_words
from attestrum_tui.widgets.text.rows import HIT_START, shown_rows
from attestrum_tui.widgets.text.view import TextView
from attestrum_tui.wording import worded

if TYPE_CHECKING:
    from attestrum_engine.content import HeldProbe

MOST_PROBES = 100


class ProbeScreen(FullScreen[None]):
    AUTO_FOCUS = "#holder"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Back", id="leave.probe"),
        Binding("n", "probe(1)", "Next probe", key_display="n/p", id="probes.next"),
        Binding("p", "probe(-1)", "Previous probe", show=False, id="probes.previous"),
        Binding(
            "right_square_bracket",
            "passage(1)",
            "Passage",
            tooltip="Next shared passage",
            key_display="]/[",
            id="shared.next",
        ),
        Binding(
            "left_square_bracket", "passage(-1)", "Previous one", show=False, id="shared.previous"
        ),
        Binding("u", "unmask", "Unmask", tooltip="Show or mask found values", id="unmask.probe"),
        Binding("tab", "app.focus_next", "Probe or document", id="side.probe"),
    ]

    def __init__(self, session: Session, side: int, document: "query.Document") -> None:
        super().__init__()
        self.session, self.side, self.document = session, side, document
        self.probes: list[HeldProbe] = []
        self.number = self._values_in_probe = 0
        self.heading, self.notice = Heading(session, "Overlap"), Notice()
        self.probe, self.text = TextView("probe", HIT_START), TextReader("holder", "Document")

    def compose(self) -> ComposeResult:
        yield from (self.heading, VerticalBox(self.probe, self.text, id="overlap"))
        yield from (self.notice, KeyBar())

    def on_mount(self) -> None:
        session, document = self.session, self.document

        def read(progress: Progress) -> "tuple[query.Pages, list[HeldProbe] | None]":
            pages = query.opened(
                session.stores(), document.id, document.fields["size_bytes"], progress
            )
            return pages, session.audit.content.probes_held(self.side, document.id, progress)

        self.probe.set_content(None, "Looking…")
        self.notice.start(
            "probes", "Reading the probes", read, lambda found: self._take(*found), self._fail
        )

    def _fail(self, error: AttestrumError) -> None:
        self.probe.set_content(None, f"Its overlap is not known. {worded(error)}")

    def _take(self, pages: "query.Pages", probes: "list[HeldProbe] | None") -> None:
        self.text.open(pages)
        self.probes = probes or []
        self.refresh_bindings()
        if probes:
            self._show()
        else:
            unread = "Its overlap is not known, as it is excluded or has no text to be read."
            self.probe.set_content(None, unread if probes is None else NO_OVERLAP)

    def _show(self, *, is_new_probe: bool = True) -> None:
        probe, pages, unmasked = self.probes[self.number], self.text.pages, self.text.unmasked
        assert pages
        count = f"{len(self.probes):,}{' or more' if len(self.probes) >= MOST_PROBES else ''}"
        self.heading.title.update(
            safe(f"Probe {self.number + 1:,} of {count}", "bold")
            + safe(f" · {share(probe.share)} of its words are here")
        )

        def show(shown: "query.ShownProbe") -> None:
            notes = [] if shown.text.is_last else ["only its start"]
            if shown.text.value_count:
                notes.append(masks_words(shown.text.value_count, unmasked=unmasked))
            self.probe.border_title = safe(probe.probe)
            self.probe.border_subtitle = safe(" · ".join(notes))
            self.probe.set_content(partial(shown_rows, shown.text))
            self._values_in_probe = shown.text.value_count
            self.refresh_bindings()
            if is_new_probe:
                self.text.go(TextPosition(0))
                self.text.find(shown.runs, noun="shared passage")

        work = partial(query.shown_probe, probe, pages, unmasked=unmasked)
        self.notice.start("shared", "Marking the shared words", work, show, self._fail)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "unmask":
            return bool(self.probes and (self.text.values or self._values_in_probe))
        if action == "probe":
            return len(self.probes) > 1
        if action == "passage":
            return bool(self.probes)
        return True

    def action_probe(self, direction: int) -> None:
        self.number = (self.number + direction) % len(self.probes)
        self._show()

    def action_passage(self, direction: int) -> None:
        (self.probe if self.probe.has_focus else self.text).step(direction)

    def action_unmask(self) -> None:
        self.text.toggle_masks()
        self._show(is_new_probe=self.text.finder is None)
