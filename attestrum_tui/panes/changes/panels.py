"""The panels that count changed documents: by kind, by relabel and by move."""

from attestrum_engine.base import AttestrumError, Progress, without_credentials
from attestrum_engine.composing import Weight
from attestrum_engine.filters import label_text
from attestrum_engine.query import MOST_BUCKETS, Audit, Move, Relabel, moves_in
from attestrum_tui.display import amount, cells, fitted
from attestrum_tui.navigation import Narrow, View
from attestrum_tui.panes.changes.shares import NARROWEST
from attestrum_tui.widgets.panels.bars import explained_row
from attestrum_tui.widgets.panels.edits import WITH_MEANINGS
from attestrum_tui.widgets.panels.folded import NONE, Fold
from attestrum_tui.widgets.panels.panel import OPEN, Panel
from attestrum_tui.widgets.row_list import Piece
from attestrum_tui.widgets.tones import CHANGE_TONES

MEANINGS = {
    "added": ("only in new", "only in the new version"),
    "removed": ("only in old", "only in the old version"),
    "relabelled": ("other labels", "same text, other labels"),
    "shifted": ("copies differ", "more copies, or fewer"),
    "moved": ("other URL", "same text, other URL or path"),
}
"""Of each kind of change, in short and in full."""


class Kinds(Panel[dict[str, Weight]]):
    BINDINGS = OPEN
    min_rows = len(MEANINGS)

    def __init__(self, audit: Audit) -> None:
        super().__init__(audit, "Changes", "kinds")
        self.kinds: list[str] = []

    def ask(self, view: View, progress: Progress) -> dict[str, Weight]:
        return self.audit.changes(view.scope, progress)

    def present(self, answer: dict[str, Weight]) -> tuple[int, str, str]:
        self.kinds = list(answer)
        self._weights = [int(getattr(weight, self.view.measure)) for weight in answer.values()]
        return len(self.kinds), "distinct documents", ""

    def row_note(self, index: int) -> str:
        return MEANINGS[self.kinds[index]][1] if self.size.width <= WITH_MEANINGS else ""

    def row(self, index: int, width: int) -> list[Piece]:
        kind = self.kinds[index]
        tone, (short, full) = CHANGE_TONES[kind], MEANINGS[kind]
        meaning = full.ljust(28) if width >= WITH_MEANINGS else short.ljust(13)
        return explained_row(kind.ljust(10), meaning, tone, self._weights, index, self.view, width)

    def choose(self, index: int) -> None:
        self.post_message(Narrow(self.view.scope.changed(self.kinds[index]), to_documents=True))

    def value(self, index: int) -> str:
        return str(self._weights[index])


class Relabels(Panel[list[Relabel]]):
    BINDINGS = OPEN

    def __init__(self, audit: Audit) -> None:
        super().__init__(audit, "Relabelled", "relabels")
        self.relabels: list[Relabel] = []

    def ask(self, view: View, progress: Progress) -> list[Relabel]:
        return self.audit.relabels(view.scope, progress)

    def present(self, answer: list[Relabel]) -> tuple[int, str, str]:
        self.relabels = answer
        is_cut = len(answer) == MOST_BUCKETS
        return len(answer), f"the first {MOST_BUCKETS:,}" if is_cut else "from → to", ""

    def folded(self, answer: list[Relabel] | AttestrumError) -> Fold | None:
        return None if answer else NONE

    def _title(self, column: str) -> str:
        return "training" if column == "included" else self.audit.columns[column].title.lower()

    def row_note(self, index: int) -> str:
        column = self.relabels[index].column
        return self._title(column) if self.size.width <= WITH_MEANINGS else ""

    def row(self, index: int, width: int) -> list[Piece]:
        column, *sides, weight = self.relabels[index]
        before, after = (label_text(column, label) for label in sides)
        total = f" {amount(getattr(weight, self.view.measure), self.view.measure)}"
        name, room = f"{self._title(column)}: ", width - len(total)
        if width >= WITH_MEANINGS:
            name = name.ljust(13)
        elif column == "included" or cells(f"{name}{before} → {after}") > room:
            name = ""
        return [(name, "muted"), *_from_to(before, after, room - len(name)), (total, "strong")]

    def choose(self, index: int) -> None:
        column, before, after, _ = self.relabels[index]
        scope = self.view.scope.relabelled(column, before, after)
        self.post_message(Narrow(scope, to_documents=True))

    def value(self, index: int) -> str:
        column, before, after, _ = self.relabels[index]
        return f"{label_text(column, before)} → {label_text(column, after)}"


class Moves(Panel[list[Move]]):
    BINDINGS = OPEN

    def __init__(self, audit: Audit) -> None:
        super().__init__(audit, "Moved", "moves")
        self.moves: list[Move] = []

    def span(self, column_width: int) -> int:
        return 1 if column_width >= NARROWEST else 2

    def ask(self, view: View, progress: Progress) -> list[Move]:
        return moves_in(self.audit, view.scope, progress)

    def present(self, answer: list[Move]) -> tuple[int, str, str]:
        self.moves = answer
        is_cut = len(answer) == MOST_BUCKETS
        return len(answer), f"the first {MOST_BUCKETS:,}" if is_cut else "from → to", ""

    def folded(self, answer: list[Move] | AttestrumError) -> Fold | None:
        return None if answer else NONE

    def row_note(self, index: int) -> str:
        before, after, _ = self.moves[index]
        if before is None or after is None:
            return "it gained a URL, and lost none" if after else "it lost a URL, and gained none"
        return "* is the part that stayed" if before.endswith("*") else ""

    def row(self, index: int, width: int) -> list[Piece]:
        move = self.moves[index]
        total = f" {amount(getattr(move.weight, self.view.measure), self.view.measure)}"
        room = width - len(total)
        if move.before is None or move.after is None:
            return [(fitted(move.title, room), ""), (total, "strong")]
        return [*_from_to(*_shortened(move.before, move.after, room), room), (total, "strong")]

    def choose(self, index: int) -> None:
        self.post_message(Narrow(self.moves[index].within(self.view.scope), to_documents=True))

    def value(self, index: int) -> str:
        return self.moves[index].title


def _shortened(before: str, after: str, room: int) -> tuple[str, str]:
    """Two URLs that fit the room. Their shared start is cut from the second, then from both."""
    before, after = without_credentials(before), without_credentials(after)
    if before.startswith("https://") and after.startswith("https://"):
        before, after = before.removeprefix("https://"), after.removeprefix("https://")
    slashes = (place for place, character in enumerate(before[:300]) if character == "/")
    shared = max((place for place in slashes if after.startswith(before[: place + 1])), default=0)
    if shared > 0 and cells(f"{before} → {after}") > room:
        after = f"…{after[shared:]}"
        if cells(f"{before} → {after}") > room:
            before = f"…{before[shared:]}"
    return before, after


def _from_to(before: str, after: str, width: int) -> list[Piece]:
    room = width - 3
    first = min(cells(before), max(room // 2, room - cells(after)))
    return [(fitted(before, first), ""), (" → ", "note"), (fitted(after, room - first), "")]
