"""A difference in rows: old above new where room is short, and side by side where it is not."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

import regex
from rich.cells import cell_len

from attestrum_engine.base import BLANK, SUBTLE, counted, escape, look_alike, visible
from attestrum_tui.widgets.row_list import Piece
from attestrum_tui.widgets.text.rows import Rows, plain, row_text, wrapped

if TYPE_CHECKING:
    from attestrum_engine.query import Hunk, Marked

SIDE_BY_SIDE_FROM = 120
CONTEXT_ROWS = 3
CHANGE_START: Piece = ("", "cut")
"""It takes no room, and stands in the first row of each change."""
_SIDES = ((("− ", "bad"), "cut"), (("+ ", "good"), "put"))
"""For the old side and the new: the margin's sign, and the tone of what differs."""


def difference_rows(hunks: Sequence["Hunk"], width: int, *, folds: bool = True) -> Rows:
    rows: Rows = []
    for number, hunk in enumerate(hunks):
        if width >= SIDE_BY_SIDE_FROM:
            own = _beside(hunk, (width - 5) // 2)
        else:
            own = _above(hunk, width - 2)
        if hunk.differs:
            own[0].append(CHANGE_START)
        if folds and not hunk.differs and len(hunks) > 1:
            own = _folded(own, is_first=not number, is_last=number == len(hunks) - 1)
        rows += own
    return rows


def _folded(rows: Rows, *, is_first: bool, is_last: bool) -> Rows:
    start, end = 0 if is_first else CONTEXT_ROWS, len(rows) - (0 if is_last else CONTEXT_ROWS)
    if end - start <= CONTEXT_ROWS:
        return rows
    fold = f"  ┄┄ {counted(end - start, 'unchanged line')} ┄┄"
    return [*rows[:start], [(fold, "muted")], *rows[end:]]


def _above(hunk: "Hunk", width: int) -> Rows:
    old = _side(hunk, 0, width) if hunk.differs else []
    return old + _side(hunk, 1, width)


def _beside(hunk: "Hunk", half: int) -> Rows:
    pairs = zip_longest(_side(hunk, 0, half), _side(hunk, 1, half), fillvalue=list[Piece]())
    return [
        [*old, (" " * (half + 2 - cell_len(row_text(old))) + "│", "muted"), *new]
        for old, new in pairs
    ]


def _side(hunk: "Hunk", side: int, width: int) -> Rows:
    sign, tone = _SIDES[side]
    margin = sign if hunk.differs else ("  ", "")
    is_subtle = hunk.differs and look_alike(_what_differs(hunk.old), _what_differs(hunk.new))
    return [
        [margin, *row]
        for line in _lines((hunk.old, hunk.new)[side])
        for row in wrapped(_compared(line, tone, SUBTLE if is_subtle else BLANK), width)
    ]


def _lines(marked: "Marked") -> "list[Marked]":
    lines: list[Marked] = [[]]
    for text, differs in marked:
        if not differs:  # Where it differs, the carriage return may be the difference.
            text = text.replace("\r\n", "\n")
        for number, part in enumerate(text.split("\n")):
            if number:
                lines.append([])
            if part:
                lines[-1].append((part, differs))
    return lines if lines[-1] else lines[:-1]


def _what_differs(marked: "Marked") -> str:
    return "".join(text for text, differs in marked if differs)


def _compared(line: "Marked", tone: str, also_escaped: regex.Pattern[str]) -> Iterator[Piece]:
    """A line as pieces. Blanks are spelt out where they differ, or the difference would not show."""
    for number, (text, differs) in enumerate(line, 1):
        if not differs:
            is_heading = number == 1 and text.startswith("▌")
            yield from (
                (piece, own or ("heading" if is_heading else "")) for piece, own in plain(text)
            )
            continue
        kept = text.rstrip(" ") if number == len(line) or not text.strip(" ") else text
        yield also_escaped.sub(lambda match: escape(match[0]), visible(kept)), tone
        yield "·" * (len(text) - len(kept)), tone
