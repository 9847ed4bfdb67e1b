"""The line that `/` opens. Completions and errors appear under it.

The search is named through `query`, so that its SQL parser loads only when the line is used.
"""

import asyncio
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Input, Static

from attestrum_engine import query
from attestrum_engine.base import FILTER_CHARACTERS, AttestrumError, Progress
from attestrum_engine.filters import columns_of
from attestrum_engine.query import Audit, Scope
from attestrum_tui import jobs
from attestrum_tui.display import LONGEST, safe
from attestrum_tui.navigation import Narrow
from attestrum_tui.widgets.line_input import LineInput
from attestrum_tui.wording import worded

HINT = (
    "Words or a pasted paragraph, part of a URL, an id, or a file's or list's path\n"
    "url:PART only in URLs · re:PATTERN for a regex · SQL, as in language = 'de'"
)
LINE_END = "↵"
"""Stands in the box for a line end that was pasted."""
AS_TEXT = "To find it as text, put it in double quotes."


class SearchInput(LineInput):
    def _on_paste(self, event: events.Paste) -> None:
        """Keep every line of what is pasted. Textual would keep only the first."""
        event.stop().prevent_default()
        # Enough for the engine to see that it is too long.
        text = event.text.strip()[: FILTER_CHARACTERS + 1].replace("\t", " ")
        self.replace(LINE_END.join(text.splitlines()), *self.selection)


class SearchBar(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete", "Complete", id="search.complete"),
        Binding("escape", "close", "Cancel", id="search.cancel"),
    ]

    class Closed(Message):
        pass

    def __init__(self, counted: asyncio.Future[Audit]) -> None:
        super().__init__()
        self.counted, self._scope = counted, Scope()
        self.input, self.hint = SearchInput(placeholder="Find or filter"), Static(HINT, id="hint")

    def compose(self) -> ComposeResult:
        yield from (self.input, self.hint)

    def open(self, scope: Scope) -> None:
        self._scope, self.display, self.input.value = scope, True, ""
        self.screen.set_focus(self.input)

    def action_close(self) -> None:
        jobs.stop(self, "search")
        self.display = False
        self.post_message(self.Closed())

    def _completions(self) -> list[str]:
        if len(self.input.value) > LONGEST:
            return []
        if not self.counted.done():
            return query.completions(self.input.value, columns_of([]), {})
        audit = self.counted.result()
        return query.completions(self.input.value, audit.columns, audit.labels)

    def on_input_changed(self, event: Input.Changed) -> None:
        jobs.stop(self, "search")  # It was for other text.
        start = max(event.value.rfind(mark) for mark in " ('") + 1
        words = "  ".join(text[start:] for text in self._completions()[:12])
        first, second = HINT.splitlines()
        if words:
            first = f"tab: {words}"
        self.hint.update(Content("\n").join(safe(line, "$text-muted") for line in (first, second)))

    def action_complete(self) -> None:
        if found := self._completions():
            self.input.value = found[0]
            self.input.action_end()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if not event.value.strip():
            self.action_close()
            return
        self.hint.update(safe("The search starts when the count ends.", "$text-muted"))
        typed = event.value.replace(LINE_END, "\n")
        jobs.after(self, "search", self.counted, lambda audit: self._search(audit, typed))

    def _search(self, audit: Audit, typed: str) -> None:
        before = self._scope

        def search(progress: Progress) -> tuple[Scope, bool]:
            scope, is_filter = query.searched(audit, before, typed, progress)
            if is_filter:  # So that any error comes while the text is at hand.
                audit.total(scope, progress)
            return scope, is_filter

        def found(result: tuple[Scope, bool]) -> None:
            scope, is_filter = result
            replaces = not set(before.steps) <= set(scope.steps)
            self.action_close()
            self.post_message(Narrow(scope, to_documents=not is_filter, replaces=replaces))

        def failed(error: AttestrumError) -> None:
            message = safe(f"✗ {worded(error)}", "$text-error")
            if len(typed) <= LONGEST and query.is_sql(typed, audit.columns.types):
                message += safe(f" {AS_TEXT}", "$text-muted")
            self.hint.update(message)

        self.hint.update(safe("Searching…", "$text-muted"))
        jobs.start(self, "search", search, found, failed)
