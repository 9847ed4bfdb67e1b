"""The edits by kind. They are found in the texts, so the panel says what was not read."""

from attestrum_engine.base import AttestrumError, Progress
from attestrum_engine.composing import Weight
from attestrum_engine.query import OF_WORDS, Edits, edits_in
from attestrum_tui.display import amount, fitted
from attestrum_tui.navigation import Narrow, View
from attestrum_tui.scanning import Scan
from attestrum_tui.widgets.panels.bars import explained_row
from attestrum_tui.widgets.panels.folded import NONE, Fold
from attestrum_tui.widgets.panels.panel import OPEN, RenewablePanel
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


class EditPanel(RenewablePanel[Edits]):
    BINDINGS = OPEN
    min_rows = 11

    def __init__(self, scan: Scan, id: str) -> None:
        super().__init__(scan.audit, "Edits", id)
        self.scan, self.edits = scan, Edits("removed", Weight())
        self._unread: list[str] = []

    @property
    def is_waiting(self) -> bool:
        return bool(self.edits.total.documents and self.edits.has_store and not self.edits.kinds)

    def ask(self, view: View, progress: Progress) -> Edits:
        return edits_in(self.audit, view.scope, progress)

    def expects_rows(self) -> bool:
        return self.is_waiting and self.scan.is_pairing

    def _notice(self) -> str:
        if not self.edits.total.documents:
            return f"Nothing in this scope was {self.edits.change}."
        if not self.edits.has_store:
            return "No store was found, so the texts can't be compared. Name one with --store."
        if self.scan.is_pairing:
            return "Comparing the changed texts…"
        if self.scan.pairing_failure:
            return f"{self.scan.pairing_failure} Enter tries again."
        return "The changed texts have not been compared yet. Enter reads them from the store."

    def action_choose(self) -> None:
        if self.is_answered and self.is_waiting:
            self.scan.pair(is_asked_for=True)
            self.answered(self.edits)
        else:
            super().action_choose()

    def present(self, answer: Edits) -> tuple[int, str, str]:
        self.edits, measure = answer, self.view.measure
        if self.is_waiting:
            self.scan.pair(is_asked_for=False)
        self.if_empty = self._notice()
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

    def row_note(self, index: int) -> str:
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
