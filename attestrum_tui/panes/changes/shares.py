"""How the shares of one lens moved from the old version to the new."""

from attestrum_engine.base import MAIN_LABELS, AttestrumError, Progress
from attestrum_engine.diffing import Movement
from attestrum_engine.query import MOST_BUCKETS, Audit, MovedShares, moved_shares
from attestrum_tui.display import amount, bar, cells, fitted, percent
from attestrum_tui.navigation import Narrow, View
from attestrum_tui.widgets.panels.folded import NONE, NOT_RECORDED, Fold, only_value
from attestrum_tui.widgets.panels.panel import OPEN, Panel
from attestrum_tui.widgets.row_list import Piece

NARROWEST = 64
_POINTS_WIDTH = 12


class Shares(Panel[MovedShares]):
    BINDINGS = OPEN

    def __init__(self, audit: Audit, lens: str, *, by_change: bool = False) -> None:
        super().__init__(audit, audit.columns[lens].title, f"moved-{lens}")
        self.lens, self.by_change, self.is_slow = lens, by_change, lens not in MAIN_LABELS
        self.moved = MovedShares()

    def span(self, column_width: int) -> int:
        return 1 if column_width >= NARROWEST else 2

    def ask(self, view: View, progress: Progress) -> MovedShares:
        return moved_shares(
            self.audit, self.lens, view.scope, view.measure, progress, by_change=self.by_change
        )

    def present(self, answer: MovedShares) -> tuple[int, str, str]:
        self.moved, measure = answer, self.view.measure
        self.if_empty = Panel.if_empty
        if answer.unrecorded_in:
            self.if_empty = f"Not recorded in the {' or the '.join(answer.unrecorded_in)} version."
            return 0, "", ""
        self._label_width = max((cells(row.label) for row in answer.rows[:100]), default=0)
        largest = max((max(row.old.part, row.new.part) for row in answer.rows), default=0)
        shares = (share.fraction for row in answer.rows for share in (row.old, row.new))
        self._largest_share = max(shares, default=0)
        self._amount_width = 1 + (8 if measure == "bytes" else len(amount(largest, measure)))
        old, new = (amount(getattr(whole, measure), measure) for whole in (answer.old, answer.new))
        notes = ["largest change first"] if self.by_change else []
        if len(answer.rows) == MOST_BUCKETS:
            notes.insert(0, f"the first {MOST_BUCKETS:,}")
        return len(answer.rows), f"old {old} → new {new}", " · ".join(notes)

    def folded(self, answer: MovedShares | AttestrumError) -> Fold | None:
        if isinstance(answer, AttestrumError) or len(answer.rows) > 1:
            return None
        if len(answer.unrecorded_in) == 1:
            return Fold(f"not recorded in the {answer.unrecorded_in[0]} version", is_shared=True)
        if answer.unrecorded_in:
            return NOT_RECORDED
        return only_value(answer.rows[0].key, answer.rows[0].label) if answer.rows else NONE

    def row(self, index: int, width: int) -> list[Piece]:
        moved = self.moved.rows[index]
        room = width - _POINTS_WIDTH - 2 * (7 + self._amount_width) - 4
        label_width = min(max(self._label_width, 17), room if room < 36 else room * 2 // 3)
        bar_width, is_blank = (room - label_width) // 2, moved.key is None
        if bar_width < 3:
            bar_width = 0
        pieces = [(fitted(moved.label, room - 2 * bar_width), "note" if is_blank else "")]
        for (part, whole), divider, tone in (moved.old, " ", "old"), (moved.new, " → ", "bar"):
            pieces += [
                (divider, "muted"),
                (bar(part, whole * self._largest_share, bar_width, hatched=is_blank), tone),
                (fitted(percent(part, whole), 7, right=True), "strong"),
                (fitted(amount(part, self.view.measure), self._amount_width, right=True), "muted"),
            ]
        return [*pieces, _points(moved)]

    def choose(self, index: int) -> None:
        """A bucket that only one version has is opened in that one."""
        scope, moved = self.view.scope, self.moved.rows[index]
        if not (moved.old.part and moved.new.part):
            scope = scope.of_version(old=bool(moved.old.part))
        lens = self.audit.columns.lens(self.lens)
        self.post_message(Narrow(scope.in_bucket(lens, moved.key), to_documents=True))

    def value(self, index: int) -> str:
        return self.moved.rows[index].label


def _points(moved: Movement) -> Piece:
    old, new = moved.old, moved.new
    if not (old.whole and new.whole):  # One version has no shares to compare.
        return " " * _POINTS_WIDTH, ""
    if old.fraction == new.fraction:
        return "same share".rjust(_POINTS_WIDTH), "muted"
    arrow, tone = ("▲", "good") if new.fraction > old.fraction else ("▼", "bad")
    if not moved.points:
        return f"  {arrow} <0.1 pts", "muted"
    return f"  {arrow}{abs(moved.points):5.1f} pts", tone
