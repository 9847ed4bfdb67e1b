"""The dialog that draws a sample of the scope."""

import secrets
from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.reactive import var
from textual.widgets import Static

from attestrum_engine import claims
from attestrum_engine.base import AttestrumError, Progress, UsageError
from attestrum_engine.query import Audit, Marks, Scope
from attestrum_tui import jobs
from attestrum_tui.display import safe, shortened
from attestrum_tui.widgets.boxes import HorizontalBox
from attestrum_tui.widgets.dialog import Dialog
from attestrum_tui.widgets.line_input import LineInput
from attestrum_tui.wording import worded

USUAL_SIZE = 20
BY_MARKS = (
    "This scope depends on marks, so marking would change the sample. Draw first and filter then: "
    "a larger sample with the same seed holds the smaller one."
)


class LensChoice(Static, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step(-1)", "Previous lens", id="lens.previous"),
        Binding("right,space", "step(1)", "Next lens", id="lens.next"),
    ]

    lens: var[str | None] = var(None)

    def __init__(self, audit: Audit, lens: str | None) -> None:
        super().__init__()
        columns = audit.columns
        self._titles: dict[str | None, str] = {None: "the whole scope"}
        for name, one in columns.lenses.items():
            if not columns.need_marks([name]):
                self._titles[name] = f"each bucket of {one.title}"
        self.set_reactive(LensChoice.lens, lens if lens in self._titles else None)

    def on_mount(self) -> None:
        self.watch_lens()

    def action_step(self, by: int) -> None:
        names = list(self._titles)
        self.lens = names[(names.index(self.lens) + by) % len(names)]

    def watch_lens(self) -> None:
        self.update(safe(f"← {self._titles[self.lens]} →"), layout=False)


class SampleDialog(Dialog[Scope]):
    AUTO_FOCUS = "LineInput"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "draw", "Draw", priority=True, id="sample.draw"),
        Binding("up", "app.focus_previous", "Previous", priority=True, id="sample.previous"),
        Binding("down", "app.focus_next", "Next", priority=True, id="sample.next"),
        Binding("ctrl+r", "resume", "Draw the last one again", id="sample.resume"),
        Binding("escape", "dismiss", "Cancel", id="sample.cancel"),
    ]

    def __init__(self, audit: Audit, scope: Scope, marks: Marks) -> None:
        """The fields start as the scope's sample, or else as the one that was last marked in."""
        super().__init__()
        self.audit, self.scope = audit, scope
        self.last = marks.samples[-1] if marks.samples else None
        size, seed, by = USUAL_SIZE, secrets.token_hex(4), None
        if scope.sample:
            size, seed, by = scope.sample.size, scope.sample.seed, scope.sample.by
        elif self.last:
            size, seed, by = self.last.sample, self.last.seed, self.last.by
        self.amount, self.seed = LineInput(str(size)), LineInput(seed)
        self.by, self.outcome = LensChoice(audit, by), Static(id="outcome")

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog", can_focus=False) as dialog:
            dialog.border_title = "Draw a random sample"
            for label, field in ("Documents", self.amount), ("From", self.by), ("Seed", self.seed):
                yield HorizontalBox(Static(label, classes="label"), field, classes="field")
            yield Static(safe(" ".join(self._notes())), classes="aside")
            yield self.outcome
            resume = " · ctrl+r that last sample again" if self.last else ""
            yield Static(f"↑↓ field · enter draw{resume} · esc cancel", classes="aside")

    def _notes(self) -> Sequence[str]:
        notes = ["The same seed draws the same documents, and most of them in a later version."]
        if self.scope.sample:
            notes.append("This replaces the scope's sample.")
        if last := self.last:
            each = f" per {last.by}" if last.by else ""
            rows = f"where {shortened(last.where, 120)}" if last.where else "of all rows"
            notes.append(f"Last marked: {last.sample:,}{each} {rows}, seed {last.seed}.")
        return notes

    def action_draw(self) -> None:
        size = self.amount.value.strip().replace(",", "")
        seed, by = self.seed.value.strip(), self.by.lens

        def sampled() -> Scope:
            if not (size.isdecimal() and len(size) < 19):
                raise UsageError("Give the number of documents, such as 200.")
            if not seed:
                raise UsageError("Give a seed. Any text will do.")
            return self.scope.sampled(int(size), seed, by)

        self._draw(sampled)

    def action_resume(self) -> None:
        if last := self.last:
            self._draw(lambda: claims.scope_of(self.audit, last))

    def _draw(self, sampled: Callable[[], Scope]) -> None:
        def draw(progress: Progress) -> Scope:
            scope = sampled()
            if self.audit.columns.need_marks(scope.where.columns):
                raise UsageError(BY_MARKS)
            self.audit.total(scope, progress)  # So that any error comes while the dialog is open.
            return scope

        def failed(error: AttestrumError) -> None:
            self.outcome.update(safe(f"✗ {worded(error)}", "$text-error"))

        self.outcome.update(safe("Drawing…", "$text-muted"))
        jobs.start(self, "draw", draw, self.dismiss, failed)
