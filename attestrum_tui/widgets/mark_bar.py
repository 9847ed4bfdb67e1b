"""The bar that `m` opens, under the document that it is about."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.reactive import var
from textual.screen import ModalScreen
from textual.widgets import Static

from attestrum_engine import claims
from attestrum_engine.base import MARKS, AttestrumError
from attestrum_engine.query import Mark, Scope, Selection
from attestrum_tui import jobs
from attestrum_tui.display import safe
from attestrum_tui.painting import HeldScreen
from attestrum_tui.session import Session
from attestrum_tui.widgets.key_bar import KeyBar
from attestrum_tui.widgets.line_input import LineInput
from attestrum_tui.widgets.review_line import ReviewLine, mark_words
from attestrum_tui.wording import worded

T = TypeVar("T")

_THREAD = ThreadPoolExecutor(1, "attestrum-review")


async def _in_review_thread(work: Callable[[], T]) -> T:
    """Run work that no key may cancel, unlike a job. The next key waits, so no mark is lost."""
    return await asyncio.get_running_loop().run_in_executor(_THREAD, work)


async def ask_for_mark(
    line: ReviewLine,
    selection: Selection,
    position: int,
    row: Mapping[str, Any] | None,
    move_to: Callable[[int], object],
) -> None:
    """Open the bar for the document at `position`. `row` is its row, if that has been read yet."""
    session, scope = line.session(), line.scope

    def look() -> tuple[Mapping[str, Any], Mark | None, int | None]:
        found = row
        if found is None:
            window = selection.window(position, position + 1, ["document_id", "source_url"])
            found = window.row(0, named=True)
        mark = session.review.marks.by_id.get(found["document_id"])
        return found, mark, claims.next_position(selection, position)

    try:
        found, before, following = await _in_review_thread(look)
    except AttestrumError as error:
        jobs.tell(line, worded(error), is_error=True)
        return

    def saved(mark: str | None) -> None:
        line.look_again()
        if mark and following is not None:
            move_to(following)

    line.app.push_screen(MarkBar(session, scope, found, before, saved))


class MarkBar(ModalScreen[None], HeldScreen[None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,p", "mark('problem')", "Problem", id="mark.problem"),
        Binding("f", "mark('fine')", "Fine", id="mark.fine"),
        Binding("u", "mark('unsure')", "Unsure", id="mark.unsure"),
        Binding("n", "note", "Note", tooltip="Write a note first", id="note"),
        Binding("c", "mark(None)", "Clear", tooltip="Clear the mark and its note", id="clear"),
        Binding("enter", "save", "Save", tooltip="Save the note", priority=True, id="noted.save"),
        Binding(
            "tab,down", "choose(1)", "Other mark", key_display="tab", priority=True, id="noted.next"
        ),
        Binding(
            "shift+tab,up",
            "choose(-1)",
            "Other mark",
            show=False,
            priority=True,
            id="noted.previous",
        ),
        Binding("escape", "dismiss", "Cancel", id="unmarked"),
    ]

    chosen: var[str | None] = var(None, init=False, bindings=True)
    """The mark that goes with the note, while that is written."""

    def __init__(
        self,
        session: Session,
        scope: Scope,
        row: Mapping[str, Any],
        before: Mark | None,
        saved: Callable[[str | None], None],
    ) -> None:
        super().__init__()
        self._session, self._scope, self._row = session, scope, row
        self._before, self._saved = before, saved
        self._old_note = (before and before.note) or ""
        self.state, self.note = Static(id="mark-state"), LineInput(self._old_note, "Note")
        self._old_note_shown = self.note.validate_value(self._old_note)

    def compose(self) -> ComposeResult:
        self.note.display = False
        with Vertical(id="mark-bar") as bar:
            about = f"Mark {self._row['document_id'][:8]}  {self._row['source_url'] or ''}"
            bar.border_title = safe(f" {about.rstrip()} ", "bold")
            self._say(
                safe("Now ", "$text-muted") + mark_words(self._before) if self._before else None
            )
            yield from (self.state, self.note)
        yield KeyBar()

    def _say(self, words: Content | None) -> None:
        self.state.display = words is not None
        self.state.update(words or "")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("save", "choose"):
            return self.chosen is not None
        if parameters == (None,) and not self._before:
            return False
        return action == "dismiss" or self.chosen is None

    def action_note(self) -> None:
        self.chosen = self._before.mark if self._before else "problem"
        self.note.display = True
        self.set_focus(self.note)

    def action_choose(self, by: int) -> None:
        self.chosen = MARKS[(MARKS.index(self.chosen) + by) % len(MARKS)]

    def watch_chosen(self, chosen: str) -> None:
        choices = (
            safe(f"● {one}", "bold") if one == chosen else safe(f"○ {one}", "$text-muted")
            for one in MARKS
        )
        self._say(Content("   ").join(choices))

    async def action_save(self) -> None:
        await self.action_mark(self.chosen)

    async def action_mark(self, mark: str | None) -> None:
        session, typed = self._session, self.note.value
        # The box shows hidden characters as escapes, which must not take their place unasked.
        note = self._old_note if typed == self._old_note_shown else typed.strip()

        def save() -> None:
            sample = (
                claims.recorded_sample(session.audit, self._scope) if session.is_loaded else None
            )
            session.review.mark(self._row["document_id"], mark, note if mark else "", sample=sample)

        try:
            await _in_review_thread(save)
        except AttestrumError as error:
            self._say(safe(f"✗ Not saved. {worded(error)}", "$text-error"))
        else:
            self._saved(mark)
            self.dismiss()
