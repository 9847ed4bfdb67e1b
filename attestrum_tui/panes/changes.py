"""Changes: the kinds of change, the relabels, and how each share moved."""

from collections.abc import Sequence
from typing import NamedTuple

from attestrum_engine.base import Progress
from attestrum_engine.composing import Weight
from attestrum_engine.diffing import Movement
from attestrum_engine.filters import label_text
from attestrum_engine.query import MOST_BUCKETS, Audit, Relabel, movements
from attestrum_tui.display import amount, bar, cells, fitted, percent
from attestrum_tui.widgets.panel import Narrow, Panel, PanelGrid, View
from attestrum_tui.widgets.row_list import Piece
from attestrum_tui.widgets.table_columns import MARKS

COMPARED = ("source_type", "license_spdx", "language", "source_dataset_id", "modality")
MEANINGS = {
    "added": "only in the new version",
    "removed": "only in the old version",
    "relabelled": "another label or opt-out",
    "shifted": "another number of copies",
    "moved": "another URL or domain",
}


class Kinds(Panel[dict[str, Weight]]):
    def __init__(self, audit: Audit) -> None:
        super().__init__(audit, "Changes", "kinds")
        self.kinds: list[tuple[str, int]] = []

    def ask(self, view: View, progress: Progress) -> dict[str, Weight]:
        return self.audit.changes(view.scope, progress)

    def present(self, answer: dict[str, Weight]) -> tuple[int, str, str]:
        self.kinds = [(kind, getattr(weight, self.view.measure)) for kind, weight in answer.items()]
        return len(self.kinds), "distinct documents", ""

    def gloss(self, index: int) -> str:
        return MEANINGS[self.kinds[index][0]]

    def row(self, index: int, width: int) -> list[Piece]:
        (kind, weight), largest = self.kinds[index], max(weight for _, weight in self.kinds)
        mark, tone = MARKS[kind]
        return [
            (f"{mark} ", tone),
            (fitted(kind, 11), ""),
            (bar(weight, largest, width - 25), tone),
            (fitted(amount(weight, self.view.measure), 12, right=True), "strong"),
        ]

    def choose(self, index: int) -> None:
        self.post_message(Narrow(self.view.scope.changed(self.kinds[index][0]), to_documents=True))

    def value(self, index: int) -> str:
        return str(self.kinds[index][1])


class Relabels(Panel[list[Relabel]]):
    def __init__(self, audit: Audit) -> None:
        super().__init__(audit, "Relabelled", "relabels")
        self.relabels: list[Relabel] = []

    def ask(self, view: View, progress: Progress) -> list[Relabel]:
        return self.audit.relabels(view.scope, progress)

    def present(self, answer: list[Relabel]) -> tuple[int, str, str]:
        self.relabels = answer
        is_cut = len(answer) == MOST_BUCKETS
        return len(answer), f"the first {MOST_BUCKETS:,}" if is_cut else "from → to", ""

    def _title(self, column: str) -> str:
        return self.audit.columns[column].title.lower()

    def gloss(self, index: int) -> str:
        return f"column: {self._title(self.relabels[index].column)}"

    def row(self, index: int, width: int) -> list[Piece]:
        column, *sides, weight = self.relabels[index]
        before, after = (label_text(column, label) for label in sides)
        total = f" {amount(getattr(weight, self.view.measure), self.view.measure)}"
        name = ""
        if width >= 44:
            name = fitted(self._title(column), 12 if width >= 56 else 9)
        room = width - len(total) - len(name) - 3
        first = min(cells(before), max(room // 2, room - cells(after)))
        return [
            (name, "muted"),
            (fitted(before, first), ""),
            (" → ", "note"),
            (fitted(after, room - first), ""),
            (total, "strong"),
        ]

    def choose(self, index: int) -> None:
        column, before, after, _ = self.relabels[index]
        scope = self.view.scope.relabelled(column, before, after)
        self.post_message(Narrow(scope, to_documents=True))

    def value(self, index: int) -> str:
        column, before, after, _ = self.relabels[index]
        return f"{label_text(column, before)} → {label_text(column, after)}"


class Moved(NamedTuple):
    rows: Sequence[Movement]
    old: Weight
    new: Weight


class Shares(Panel[Moved]):
    columns = 2
    is_slow = False

    def __init__(self, audit: Audit, lens: str) -> None:
        super().__init__(audit, audit.columns[lens].title, f"moved-{lens}")
        self.lens = lens
        self.moved = Moved((), Weight(), Weight())

    def ask(self, view: View, progress: Progress) -> Moved:
        old, new = (
            self.audit.breakdown(self.lens, view.scope.of_version(old=old), progress)
            for old in (True, False)
        )
        return Moved(movements(old, new, view.measure), old.total, new.total)

    def present(self, answer: Moved) -> tuple[int, str, str]:
        self.moved, measure = answer, self.view.measure
        self._label_width = max((cells(row.label) for row in answer.rows[:100]), default=0)
        old, new = (amount(getattr(whole, measure), measure) for whole in (answer.old, answer.new))
        return len(answer.rows), f"old {old} │ new {new}", "movement in points of share"

    def row(self, index: int, width: int) -> list[Piece]:
        moved = self.moved.rows[index]
        label_width, is_blank = min(max(self._label_width, 18), width // 4), moved.key is None
        amount_width = 12 if width > 90 else 0
        bar_width = (width - label_width - 9) // 2 - 10 - amount_width
        pieces = [(fitted(moved.label, label_width), "note" if is_blank else "")]
        for (part, whole), divider, tone in (moved.old, "   ", "old"), (moved.new, " │ ", "bar"):
            pieces += [
                (divider, "muted"),
                (bar(part, whole, bar_width, hatched=is_blank), tone),
                (fitted(percent(part, whole), 7, right=True), "strong"),
                (fitted(amount(part, self.view.measure), amount_width, right=True), "muted"),
            ]
        return [*pieces, _points(moved.points)]

    def choose(self, index: int) -> None:
        lens, key = self.audit.columns.lens(self.lens), self.moved.rows[index].key
        self.post_message(Narrow(self.view.scope.in_bucket(lens, key)))

    def value(self, index: int) -> str:
        return self.moved.rows[index].label


def _points(points: float) -> Piece:
    figure = f"{abs(points):5.1f}"
    if points > 0:
        return f"  ▲ {figure}", "good"
    if points < 0:
        return f"  ▼ {figure}", "bad"
    return f"  = {figure}", "muted"


class Changes(PanelGrid):
    COLUMN_COUNTS = (2, 4)

    def __init__(self, audit: Audit) -> None:
        super().__init__(
            [Kinds(audit), Relabels(audit), *(Shares(audit, lens) for lens in COMPARED)], "changes"
        )
