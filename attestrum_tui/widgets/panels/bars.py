"""One lens as bars."""

from collections.abc import Sequence
from typing import NamedTuple

from attestrum_engine.base import MAIN_LABELS, AttestrumError, NotRecordedError, Progress, counted
from attestrum_engine.composing import Weight
from attestrum_engine.query import Audit, Bucket, Scope
from attestrum_tui.display import amount, bar, cells, fitted, percent
from attestrum_tui.navigation import Narrow, View
from attestrum_tui.widgets.panels.folded import NONE, NOT_RECORDED, Fold, only_value
from attestrum_tui.widgets.panels.panel import Panel
from attestrum_tui.widgets.row_list import Piece


class Split(NamedTuple):
    buckets: Sequence[Bucket]
    values: int
    total: Weight
    unspecified: Weight


class BarPanel(Panel[Split]):
    def __init__(self, audit: Audit, lens: str) -> None:
        self.lens, self.is_slow = audit.columns.lens(lens), lens not in MAIN_LABELS
        # A kept field can have any name, which a widget's id can't.
        name = lens if lens.isidentifier() else f"lens-{list(audit.columns).index(lens)}"
        super().__init__(audit, self.lens.title, name)
        self.split = Split((), 0, Weight(), Weight())

    def reads(self, scope: Scope) -> set[str]:
        return super().reads(scope) | {self.lens.name}

    def ask(self, view: View, progress: Progress) -> Split:
        found = self.audit.breakdown(self.lens.name, view.scope, progress)
        return Split(found.buckets(view.measure), len(found.frame), found.total, found.unspecified)

    def present(self, answer: Split) -> tuple[int, str, str]:
        self.split, measure = answer, self.view.measure
        total, blank = self._weight(answer.total), self._weight(answer.unspecified)
        self._largest = max((self._weight(bucket.weight) for bucket in answer.buckets), default=0)
        self._amount_width = len(amount(self._largest, measure))
        if measure == "bytes":  # A smaller size can be the longer text.
            self._amount_width = max(self._amount_width, 8)
        self._label_width = max((cells(bucket.label) for bucket in answer.buckets[:100]), default=0)

        above = ""
        if self.lens.buckets.are_of_excluded_rows:
            above = "excluded rows"
        elif total and self.lens.column.unknown:
            above = f"{percent(total - blank, total)} {self.lens.column.known}"
        return len(answer.buckets), above, self._note_below(answer)

    def folded(self, answer: Split | AttestrumError) -> Fold | None:
        if isinstance(answer, AttestrumError):
            return NOT_RECORDED if isinstance(answer, NotRecordedError) else None
        if len(answer.buckets) != 1:
            return None if answer.buckets else NONE
        ((key, label, _),) = answer.buckets
        buckets = self.view.scope.focused(self.lens).buckets
        # Enter on it still leads somewhere: to the excluded rows, or from a year to its months.
        if buckets.are_of_excluded_rows or (buckets.finer and key is not None):
            return None
        return only_value(key, label)

    def _note_below(self, split: Split) -> str:
        shown = len(split.buckets)
        if shown <= self.min_rows:
            return ""
        if shown < split.values:
            note = f"first {shown:,} of {split.values:,}"
        else:
            note = counted(shown, "value")
        if split.unspecified.documents:
            blank = amount(self._weight(split.unspecified), self.view.measure)
            note += f" · {self.lens.column.unknown} {blank}"
        return note

    def _weight(self, weight: Weight) -> int:
        return int(getattr(weight, self.view.measure))

    def row(self, index: int, width: int) -> list[Piece]:
        bucket = self.split.buckets[index]
        weight, is_blank = self._weight(bucket.weight), bucket.key is None
        room = width - self._amount_width - 9
        label_width = min(self._label_width, max(room - 3, 1) if room < 28 else room * 2 // 3)
        if self._label_width <= room + 1:  # The bar gives way, if no label is then cut.
            label_width = self._label_width
        label = fitted(bucket.label, label_width)
        if label_width <= room:
            label += " "
        bar_width = max(room - label_width, 0)
        filled = " " * bar_width
        if bar_width > 1:
            filled = bar(weight, self._largest, bar_width, hatched=is_blank)
        share = percent(weight, self._weight(self.split.total))
        figure = amount(weight, self.view.measure)
        return [
            (label, "note" if is_blank else ""),
            (filled, "note" if is_blank else "bar"),
            (fitted(share, 7, right=True), "strong"),
            (fitted(figure, self._amount_width + 1, right=True), "muted"),
        ]

    def choose(self, index: int) -> None:
        scope, key = self.view.scope, self.split.buckets[index].key
        self.post_message(Narrow(scope.in_bucket(scope.focused(self.lens), key)))

    def value(self, index: int) -> str:
        return self.split.buckets[index].label


def explained_row(
    name: str, meaning: str, tone: str, weights: Sequence[int], index: int, view: View, width: int
) -> list[Piece]:
    """A name, what it means, a bar if there is room for one, and a figure."""
    figures = [amount(weight, view.measure) for weight in weights]
    figure = figures[index].rjust(max(map(len, figures)) + 1)
    room = width - len(name) - 1 - len(figure)
    gap = 1 if meaning else 0
    bar_width = room - len(meaning) - gap
    if bar_width < 3:
        bar_width = 0
    return [
        (f"{name} ", ""),
        (fitted(meaning, room - bar_width), "muted"),
        (bar(weights[index], max(weights), bar_width), tone),
        (figure, "strong"),
    ]
