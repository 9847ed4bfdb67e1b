"""How the shares of one lens moved: for each, a column for each version, and the ends in figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message

from attestrum_engine.filters import Lens
from attestrum_engine.query import Trend
from attestrum_tui.display import cells, fitted, percent, safe
from attestrum_tui.widgets.row_list import Piece, RowList

LABEL_WIDTH, SHORTEST_LABEL = 18, 12
_LEVELS = "▁▂▃▄▅▆▇"  # A full block would run into the line above.
_ROUGH_WIDTH, _EXACT_WIDTH = len(" 100% → 100%"), len(" >99.9% → >99.9% ▲ 100.0")


def least_width(versions: int) -> int:
    """The narrowest chart of so many versions, with its border and the cursor."""
    return LABEL_WIDTH + versions + _ROUGH_WIDTH + 4


def sparkline(fractions: Sequence[float | None], width: int) -> str:
    """A bar for each version, from zero to the highest. None is a gap, and zero a dot.

    With too little room, it skips some versions.
    """
    count, highest = len(fractions), max(filter(None, fractions), default=1)
    if count > width:
        fractions = [fractions[place * (count - 1) // max(1, width - 1)] for place in range(width)]

    def column(fraction: float | None) -> str:
        if not fraction:
            return " " if fraction is None else "."
        return _LEVELS[max(0, round(len(_LEVELS) * fraction / highest) - 1)]

    return "".join(column(one) * max(1, min(3, width // count)) for one in fractions)


@dataclass
class Drilled(Message):
    lens: Lens
    key: object


class TrendChart(RowList):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Drill in", id="open.trend")
    ]

    class Pointed(Message):
        """The cursor is on another share."""

    def __init__(self, lens: Lens) -> None:
        super().__init__(id=f"trend-{lens.name}")
        self.lens = lens
        self.trends: Sequence[Trend] = ()

    def show(self, trends: Sequence[Trend], labels: Sequence[str]) -> None:
        self.trends = trends
        # Versions in which the scope is empty, or the lens unknown, have no shares.
        places = [n for one in trends for n, share in enumerate(one.fractions) if share is not None]
        self._ends = min(places, default=0), max(places, default=0)
        self._label_width = max((cells(one.label) for one in trends), default=0)
        self._rough_widths = [
            max((len(_rough(one, end)) for one in trends), default=0) for end in self._ends
        ]
        ends = " → ".join(dict.fromkeys(labels[place] for place in self._ends))
        self.border_title = safe(self.lens.title, "bold") + safe(f" · {ends}")
        self.set_count(len(trends), cursor=self.cursor)

    def cursor_moved(self) -> None:
        self.post_message(self.Pointed())
        self.on_resize()

    def on_resize(self) -> None:
        self.border_subtitle = self.out_of_sight()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.on_resize()

    def row(self, index: int, width: int) -> list[Piece]:
        trend = self.trends[index]
        count = len(trend.shares)
        old, new = self._ends
        if width > LABEL_WIDTH + count + _EXACT_WIDTH:
            figures = [
                (f" {exact_share(trend, old):>6} → {exact_share(trend, new):>6}", "strong"),
                _points(trend),
            ]
        else:
            before, after = self._rough_widths
            figures = [
                (f" {_rough(trend, old):>{before}} → {_rough(trend, new):>{after}}", "strong")
            ]
        room = width - sum(len(text) for text, _ in figures) - 1
        # A label is cut before a version is skipped.
        for_line = max(
            room - max(self._label_width, LABEL_WIDTH), min(count, room - SHORTEST_LABEL)
        )
        line = sparkline(trend.fractions, max(2, for_line))
        return [
            (fitted(trend.label, room - len(line)) + " ", "note" if trend.key is None else ""),
            (line, "bar"),
            *figures,
        ]

    def choose(self, index: int) -> None:
        self.post_message(Drilled(self.lens, self.trends[index].key))

    def value(self, index: int) -> str:
        return self.trends[index].label


def exact_share(trend: Trend, position: int) -> str:
    if position in trend.tiny:
        return "<0.1%"
    share = trend.shares[position]
    return percent(*share) if share else "?"


def _rough(trend: Trend, position: int) -> str:
    """A share in whole percent. Rounding never makes some look like none, or most look like all."""
    share = trend.shares[position]
    if share is None:
        return "?"
    text = f"{share.fraction:.0%}"
    if 0 < share.part < share.whole or position in trend.tiny:
        return {"0%": "<1%", "100%": ">99%"}.get(text, text)
    return text


def _points(trend: Trend) -> Piece:
    points = trend.movement.points if trend.movement else 0
    if not points:
        return "steady".rjust(8), "muted"
    return f"{'▲' if points > 0 else '▼'} {abs(points):.1f}".rjust(8), ""
