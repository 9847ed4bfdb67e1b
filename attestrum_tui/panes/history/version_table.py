"""A row for each version. While a chart has the focus, the rows give its share in figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType
from textual.message import Message

from attestrum_engine.base import CHANGES, byte_size
from attestrum_engine.query import Measure, Trend, Version
from attestrum_tui.display import amount, bar, cells, fitted
from attestrum_tui.panes.history.trend_chart import exact_share
from attestrum_tui.widgets.row_list import Piece, RowList

UNKNOWN = "unknown"
_SIDES = {1: ("open",), 2: ("old", "new")}
_SIDE_WIDTH, _LEAST_LABEL, _LEAST_BAR = 5, 7, 8


class Figures(NamedTuple):
    """One column of the table, with a text for each version."""

    heading: str
    texts: Sequence[str]
    tone: str = ""

    @property
    def width(self) -> int:
        return max(map(len, [self.heading, *self.texts])) + 2


@dataclass
class Chosen(Message):
    positions: tuple[int, ...]
    """Of one version, or of two in their order."""


class VersionTable(RowList):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "enter",
            "choose",
            "Compare",
            tooltip="Choose a version, then another to compare it with",
            id="open.versions",
        ),
        Binding("escape", "unchoose", "Cancel", tooltip="Drop the choice", id="back.choice"),
    ]

    class Changed(Message):
        """Its headings or its hint have changed."""

    def __init__(self, labels: Sequence[str], opened: Sequence[int]) -> None:
        super().__init__(id="versions")
        self.labels, self.cursor = labels, opened[-1]
        self.pending = "counting…"
        """Said of the versions that have no figures."""
        self.chosen: int | None = None
        self._sides = dict(zip(opened, _SIDES[len(opened)], strict=True))
        self._versions: list[Version | None] = []
        self._figures: list[Figures] = []
        self._trend: Trend | None = None
        self._measure: Measure = "documents"

    def show(self, versions: Mapping[int, Version], measure: Measure, trend: Trend | None) -> None:
        """Show these versions, by position. Those that are missing are still being counted."""
        self._versions = [versions.get(position) for position in range(len(self.labels))]
        self._trend, self._measure = trend, measure
        self._figures = (
            _trend_figures(trend, measure) if trend else _size_figures(self._versions, measure)
        )
        self.set_count(len(self.labels), cursor=self.cursor)
        self.post_message(self.Changed())

    def on_resize(self) -> None:
        self.move_to(self.cursor)
        self.post_message(self.Changed())

    def cursor_moved(self) -> None:
        self.post_message(self.Changed())

    def _layout(self, width: int) -> tuple[int, list[Figures], int]:
        """The width of the labels, the figures that there is room for, and the width of the bar."""
        label = min(max(_LEAST_LABEL, *map(cells, self.labels)), width // 3)
        figures = list(self._figures)

        def spare() -> int:
            return width - _SIDE_WIDTH - label - sum(one.width for one in figures)

        # What goes first where room is short. The hint then gives the current row's changes.
        other_size = "documents" if self._measure == "bytes" else "size"
        for heading in "root", other_size, *reversed(CHANGES):
            if spare() < 0:
                figures = [one for one in figures if one.heading != heading]
        bar_width = spare() - 2
        return label, figures, bar_width if bar_width >= _LEAST_BAR else 0

    def headings(self) -> str:
        label, figures, _ = self._layout(self.scrollable_content_region.width - 1)
        line = " " + fitted("version", label + _SIDE_WIDTH)
        return line + "".join(one.heading.rjust(one.width) for one in figures)

    def hint(self) -> str:
        if self.chosen is not None:
            return (
                f"⏎ on another compares it with {self.labels[self.chosen]}; ⏎ again opens it alone"
            )
        version = self._versions[self.cursor] if self._versions else None
        if version is None or self._trend:
            return ""
        if version.coverage and version.note == version.coverage.summary:
            return f"unread in {version.label}: {version.coverage.reasons}"
        if version.note:
            return f"{version.label}: {version.note}"
        shown = {one.heading for one in self._layout(self.scrollable_content_region.width - 1)[1]}
        left_out = [
            f"{one.heading} {one.texts[self.cursor]}"
            for one in self._figures
            if one.heading in CHANGES and one.heading not in shown and self.cursor
        ]
        return " · ".join(left_out) or "changes from the version before, in distinct documents"

    def row(self, index: int, width: int) -> list[Piece]:
        label, figures, bar_width = self._layout(width)
        side = "●" if index == self.chosen else self._sides.get(index, "")
        pieces = [(fitted(self.labels[index], label), "strong"), (f" {side:<4}", "note")]
        if self._versions[index] is None:
            return [*pieces, (f"  {self.pending}", "muted")]
        for one in figures:
            text = one.texts[index]
            tone = {UNKNOWN: "note", "0": "muted"}.get(text, one.tone)
            pieces.append((text.rjust(one.width), tone))
        sizes = self._sizes()
        return [*pieces, ("  " + bar(sizes[index], max(sizes), bar_width), "bar")]

    def _sizes(self) -> list[float]:
        if self._trend:
            return [one or 0 for one in self._trend.fractions]
        name = "bytes" if self._measure == "bytes" else "rows"
        return [getattr(one, name, None) or 0 for one in self._versions]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "unchoose" or self.chosen is not None

    def choose(self, index: int) -> None:
        if self.chosen is None:
            self._set_chosen(index)
        else:
            self.post_message(Chosen(tuple(sorted({self.chosen, index}))))
            self._set_chosen(None)

    def action_unchoose(self) -> None:
        self._set_chosen(None)

    def _set_chosen(self, index: int | None) -> None:
        self.chosen = index
        self.refresh()
        self.refresh_bindings()
        self.post_message(self.Changed())

    def value(self, index: int) -> str | None:
        version = self._versions[index]
        return version.root if version else None


def _size_figures(versions: Sequence[Version | None], measure: Measure) -> list[Figures]:
    rows = [_texts(one, measure) if one else {} for one in versions]
    headings = ["root", "documents", "size", "unread", *CHANGES]
    if not any(one and one.coverage for one in versions):
        headings.remove("unread")
    tones = {"root": "muted", "documents": "strong", "added": "good", "removed": "bad"}
    for kind in CHANGES:
        rows[0][kind] = ""  # It has no version before it.
    return [
        Figures(heading, [row.get(heading, "") for row in rows], tones.get(heading, ""))
        for heading in headings
    ]


def _texts(version: Version, measure: Measure) -> dict[str, str]:
    texts = {
        "root": version.root[:8],
        "documents": UNKNOWN if version.rows is None else f"{version.rows:,}",
        "size": "" if version.bytes is None else byte_size(version.bytes),
        "unread": f"{version.unread:,}" if version.coverage else "",
    }
    for kind, weight in version.changes.items():
        texts[kind] = UNKNOWN if weight is None else amount(getattr(weight, measure), measure)
    return texts


def _trend_figures(trend: Trend, measure: Measure) -> list[Figures]:
    parts, wholes, shares = [], [], []
    for position, share in enumerate(trend.shares):
        if share is None:
            part, whole, text = "", "", UNKNOWN
        else:
            part = "" if position in trend.tiny else amount(share.part, measure)
            whole = amount(share.whole, measure)
            text = exact_share(trend, position) if share.whole else ""
        parts.append(part)
        wholes.append(whole)
        shares.append(text)
    return [
        Figures(measure, parts),
        Figures("out of", wholes, "muted"),
        Figures("share", shares, "strong"),
    ]
