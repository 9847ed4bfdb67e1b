"""Text laid out in rows of a given width. Every character is drawn, or written as its escape."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import regex
from rich.cells import cell_len, chop_cells

from attestrum_engine.base import BLANK, SUBTLE, UNSEEN, escape, is_plain, look_alike, visible
from attestrum_engine.query import Line, LinePair, ShownText
from attestrum_tui.widgets.row_list import Piece

_WORDS = re.compile(r"[^ ]+ *| +")
_LINE_END = re.compile(r"\r?\n")
_SIDES = (("−", "cut"), ("+", "put"))


def rows_of(content: str | Sequence[LinePair], width: int) -> list[list[Piece]]:
    if isinstance(content, str):
        return [row for line in _LINE_END.split(content) for row in _wrapped(_plain(line), width)]
    return [row for pair in content for row in _side_by_side(pair, (width - 5) // 2)]


def shown_rows(shown: ShownText, width: int) -> list[list[Piece]]:
    tones = {"": "", "label": "muted", "heading": "heading", "value": "mask", "hit": "hit"}
    lines: list[list[Piece]] = [[]]
    for text, mark in shown.pieces():
        for number, part in enumerate(_LINE_END.split(text)):
            if number:
                lines.append([])
            lines[-1] += [(piece, tone or tones[mark]) for piece, tone in _plain(part)]
    return [row for line in lines for row in _wrapped(line, width)]


def _side_by_side(pair: LinePair, half: int) -> Iterator[list[Piece]]:
    lines = pair.old, pair.new
    is_subtle = pair.differs and look_alike(*map(_what_differs, lines))
    sides = []
    for line, (mark, tone) in zip(lines, _SIDES, strict=True):
        margin = [(mark, tone) if pair.differs else (" ", ""), (" ", "")]
        pieces = _compared(line or [], tone, SUBTLE if is_subtle else BLANK)
        sides.append([] if line is None else [margin + row for row in _wrapped(pieces, half)])
    for old, new in zip_longest(*sides, fillvalue=[]):
        gap = half + 2 - sum(cell_len(text) for text, _ in old)
        yield [*old, (" " * gap + "│", "muted"), *new]


def _what_differs(line: Line | None) -> str:
    return "".join(text for text, differs in line or [] if differs)


def _plain(text: str) -> Iterator[Piece]:
    """Escapes have a tone, which tells them from text that only reads like one."""
    text, done = text.replace("\t", "    "), 0
    if not is_plain(text):
        for match in UNSEEN.finditer(text):
            yield text[done : match.start()], ""
            yield escape(match[0]), "note"
            done = match.end()
    yield text[done:], ""


def _compared(line: Line, tone: str, also_escaped: regex.Pattern[str]) -> Iterator[Piece]:
    """A difference must be seen even if it lies in blanks, so there they are spelt out too."""
    pieces = [piece for piece in line if piece[0]]
    for number, (text, differs) in enumerate(pieces, 1):
        if not differs:
            yield from _plain(text)
            continue
        kept = text.rstrip(" ") if number == len(pieces) else text
        yield also_escaped.sub(lambda match: escape(match[0]), visible(kept)), tone
        yield "·" * (len(text) - len(kept)), tone


def _wrapped(pieces: Iterable[Piece], width: int) -> list[list[Piece]]:
    rows: list[list[Piece]] = [[]]
    room = width
    for text, tone in pieces:
        for word in _WORDS.findall(text):
            for part in chop_cells(word, width) if cell_len(word) > width else [word]:
                cells = cell_len(part)
                if cells > room:
                    rows.append([])
                    room = width
                rows[-1].append((part, tone))
                room -= cells
    return rows
