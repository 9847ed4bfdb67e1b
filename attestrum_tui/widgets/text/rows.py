"""Text laid out in rows of a given width. Every character is drawn, or written as its escape."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from rich.cells import cell_len, chop_cells

from attestrum_engine.base import UNSEEN, escape, is_plain
from attestrum_tui.widgets.row_list import Piece

if TYPE_CHECKING:
    from attestrum_engine.query import ShownText

Rows = list[list[Piece]]

HIT_START: Piece = ("", "hit")
"""It takes no room, and stands in a row where each hit starts."""

_WORDS = re.compile(r"[^ ]+ *| +")
_LINE_END = re.compile(r"\r?\n")
_TONES = {"": "", "label": "muted", "heading": "heading", "value": "mask", "hit": "hit"}


def shown_rows(shown: "ShownText", width: int) -> Rows:
    lines: Rows = [[]]
    starts, done = Counter(shown.hit_starts), 0
    for text, mark in shown.pieces():
        lines[-1] += [HIT_START] * starts[done]
        done += len(text)
        for number, part in enumerate(_LINE_END.split(text)):
            if number:
                lines.append([])
            lines[-1] += [(piece, tone or _TONES[mark]) for piece, tone in plain(part) if piece]
    if len(lines) > 1 and not lines[-1]:
        lines.pop()
    return [row for line in lines for row in wrapped(line, width)]


def plain(text: str) -> Iterator[Piece]:
    """The text as pieces, with hidden characters as escapes in a tone that no real text has."""
    text, done = text.replace("\t", "    "), 0
    if not is_plain(text):
        for match in UNSEEN.finditer(text):
            yield text[done : match.start()], ""
            yield escape(match[0]), "note"
            done = match.end()
    yield text[done:], ""


def wrapped(pieces: Iterable[Piece], width: int) -> Rows:
    rows: Rows = [[]]
    room, waiting = width, list[Piece]()
    for text, tone in pieces:
        if (text, tone) == HIT_START:
            waiting.append(HIT_START)
        for word in _WORDS.findall(text):
            for part in chop_cells(word, width) if cell_len(word) > width else [word]:
                cells = cell_len(part)
                if cells > room:
                    rows.append([])
                    room = width
                row = rows[-1]
                if row and not waiting and row[-1][1] == tone:
                    row[-1] = row[-1][0] + part, tone
                else:
                    row += [*waiting, (part, tone)]
                room, waiting = room - cells, []
    rows[-1] += waiting
    return rows


def row_text(row: Iterable[Piece]) -> str:
    return "".join(text for text, _ in row)
