"""The edits by kind. They are found in the texts, so the panel says what was not read."""

from attestrum_engine.base import AttestrumError, Progress
from attestrum_engine.composing import Weight
from attestrum_engine.query import OF_WORDS, Audit, Edits, edits_in
from attestrum_tui.display import amount, fitted
from attestrum_tui.widgets.bars import explained_row
from attestrum_tui.widgets.folded import NONE, Fold
from attestrum_tui.widgets.panel import OPEN, Narrow, Panel, View
from attestrum_tui.widgets.row_list import Piece

WITH_MEANINGS = 60
"""The width from which each row has room for its meaning."""
MEANINGS = {
    "formatting": "spaces, case or Unicode form",
    "punctuation": "the same words",
    "words": "the kinds below it, together",
    "shortened": "text was cut",
    "extended": "text was added",
    "revised": "at least half is alike",
    "replaced": "same name, under half alike",
    "none": "nothing like it was found",
}


class EditPanel(Panel[Edits]):
    BINDINGS = OPEN
    reads_store = True
    sure_rows = 11
    if_waiting = "Reading the changed texts…"
    if_empty = (
        "No store was found, so the texts can't be compared. Name one with --store, or seal again."
    )

    def __init__(self, audit: Audit) -> None:
        super().__init__(audit, "Edits", "edits")
        self.edits = Edits("removed", Weight())
        self._unread: list[str] = []

    def ask(self, view: View, progress: Progress) -> Edits:
        return edits_in(self.audit, view.scope, progress)

    def present(self, answer: Edits) -> tuple[int, str, str]:
        self.edits, measure = answer, self.view.measure
        self.if_empty = EditPanel.if_empty
        if not answer.total.documents:
            self.if_empty = f"Nothing in this scope was {answer.change}."
        self._weights = [int(getattr(edit.weight, measure)) for edit in answer.kinds]
        self._unread = [
            f"{weight.documents:,} {change} {why.reason}"
            for change, coverage in zip(("removed", "added"), answer.coverages, strict=False)
            for why, weight in coverage.unread.items()
        ]
        total = amount(getattr(answer.total, measure), measure)
        return len(answer.kinds) + len(self._unread), f"{total} {answer.change}", ""

    def folded(self, answer: Edits | AttestrumError) -> Fold | None:
        return NONE if isinstance(answer, Edits) and not answer.total.documents else None

    def gloss(self, index: int) -> str:
        if index >= len(self.edits.kinds):
            return "of all changed documents"
        return self._meaning(index) if self.size.width <= WITH_MEANINGS else ""

    def _meaning(self, index: int) -> str:
        kind = self.edits.kinds[index].kind
        return MEANINGS[kind] if kind else "it or its match went unread"

    def row(self, index: int, width: int) -> list[Piece]:
        kinds = self.edits.kinds
        if index >= len(kinds):
            return [(fitted(f"unread: {self._unread[index - len(kinds)]}", width), "note")]
        kind, title = kinds[index].kind, kinds[index].title
        name = f"  {title}" if kind in OF_WORDS else title
        tone = "old" if kind in OF_WORDS else "bar"
        meaning = self._meaning(index).ljust(28) if width >= WITH_MEANINGS else ""
        return explained_row(name.ljust(16), meaning, tone, self._weights, index, self.view, width)

    def choose(self, index: int) -> None:
        if index < len(self.edits.kinds):
            self.post_message(Narrow(self.edits.kinds[index].scope, to_documents=True))

    def value(self, index: int) -> str | None:
        return str(self._weights[index]) if index < len(self._weights) else None
