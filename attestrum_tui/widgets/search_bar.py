"""The line that `/` opens. Completions and errors appear under it."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.message import Message
from textual.widgets import Input, Static

from attestrum_engine.progress import Progress
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.scope import Scope
from attestrum_engine.query.search import completions, is_sql, searched
from attestrum_tui import jobs
from attestrum_tui.display import safe
from attestrum_tui.widgets.line_input import LineInput
from attestrum_tui.widgets.panel import Narrow

HINT = "Part of a URL, the start of an id, a file's path, or SQL: language = 'de'"


class SearchBar(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete", "Complete"),
        Binding("escape", "close", "Cancel"),
    ]

    class Closed(Message):
        pass

    def __init__(self, audit: Audit) -> None:
        super().__init__()
        self.audit, self._scope = audit, audit.whole
        self.input, self.hint = LineInput(placeholder="Find or filter"), Static(HINT, id="hint")

    def compose(self) -> ComposeResult:
        yield from (self.input, self.hint)

    def open(self, scope: Scope) -> None:
        self._scope, self.display, self.input.value = scope, True, ""
        self.screen.set_focus(self.input)

    def action_close(self) -> None:
        jobs.stop(self, "search")
        self.display = False
        self.post_message(self.Closed())

    def on_input_changed(self, event: Input.Changed) -> None:
        found = completions(event.value, self.audit.columns, self.audit.labels)
        start = max(event.value.rfind(mark) for mark in " ('") + 1
        words = "  ".join(text[start:] for text in found[:12])
        self.hint.update(safe(f"tab: {words}" if words else HINT, "$text-muted"))

    def action_complete(self) -> None:
        found = completions(self.input.value, self.audit.columns, self.audit.labels)
        if found:
            self.input.value = found[0]
            self.input.action_end()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if not event.value.strip():
            self.action_close()
            return
        before = self._scope

        def search(progress: Progress) -> Scope:
            scope = searched(before, event.value, self.audit.columns, progress)
            self.audit.total(scope, progress)  # So that any error comes while the text is at hand.
            return scope

        def found(scope: Scope) -> None:
            self.action_close()
            self.post_message(
                Narrow(scope, to_documents=not is_sql(event.value, self.audit.columns))
            )

        self.hint.update(safe("Searching…", "$text-muted"))
        jobs.start(
            self,
            "search",
            search,
            found,
            lambda error: self.hint.update(safe(f"✗ {error}", "$text-error")),
        )
