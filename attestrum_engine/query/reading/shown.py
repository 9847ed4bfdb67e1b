"""Text that is ready to be shown, with the places of all that is marked in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from attestrum_engine.content.personal.masking import with_masks
from attestrum_engine.query.reading.passage import Finder, Passage, clipped
from attestrum_engine.query.reading.shaping import Span

Mark = Literal["", "label", "heading", "value", "hit"]

HEX_ROW = 16
_HEX_AT, _LETTERS_AT, _ROW_LENGTH = 10, 10 + 3 * HEX_ROW, 10 + 4 * HEX_ROW + 1
_HIDDEN = "•"


@dataclass(frozen=True)
class ShownText:
    """Text with its marks. Spans are in characters, and in order. An invalid byte is a surrogate."""

    text: str
    shape: str = "text"
    """`text`, `chat`, `question and answer`, `JSON`, or `bytes` for a table in hex."""
    headings: Sequence[Span] = ()
    labels: Sequence[Span] = ()
    values: Sequence[Span] = ()
    """Of the masks, or of the found values themselves where they were asked for."""
    hits: Sequence[Span] = ()
    value_count: int = 0
    hit_starts: Sequence[int] = ()
    """These two leave out what started before this part of the document."""
    is_first: bool = True
    is_last: bool = True
    """Whether it has the document's start, and its end."""

    def pieces(self) -> Iterator[tuple[str, Mark]]:
        """All of the text, in pieces that each have one mark. A hit wins over any other."""
        marks: list[Mark] = ["", "label", "heading", "value", "hit"]
        codes, cuts = bytearray(len(self.text)), {0, len(self.text)}
        for code, spans in enumerate([self.labels, self.headings, self.values, self.hits], 1):
            for start, end in spans:
                codes[start:end] = bytes([code]) * (end - start)
                cuts.update((start, end))
        for start, end in pairwise(sorted(cuts)):
            yield self.text[start:end], marks[codes[start]]


def as_text(passage: Passage, finder: Finder | None, *, unmasked: bool) -> ShownText:
    start, end, values = passage.start, passage.end, passage.values()
    masked = with_masks(passage.text, [] if unmasked else values, start, end)

    def moved(spans: Sequence[Span]) -> list[Span]:
        return [masked.span(start + a, start + b) for a, b in clipped(spans, start, end)]

    hits = passage.hits(finder) if finder else []
    return ShownText(
        masked.text,
        headings=moved(passage.headings),
        labels=moved(passage.labels),
        values=moved([value[:2] for value in values]),
        hits=moved(hits),
        value_count=sum(value.start >= start for value in values),
        hit_starts=[masked.span(*hit)[0] for hit in hits if hit[0] >= start],
    )


def as_hex(passage: Passage, offset: int, finder: Finder | None, *, unmasked: bool) -> ShownText:
    """A hex dump of a passage that has a character for each byte, and starts at `offset`."""
    start, end, values = passage.start, passage.end, passage.values()
    hits = passage.hits(finder) if finder else []
    value_spans = clipped([value[:2] for value in values], start, end)
    digits = [f"{ord(one):02x}" for one in passage.text[start:end]]
    letters = [one if " " <= one <= "~" else "." for one in passage.text[start:end]]
    if not unmasked:
        for first, last in value_spans:
            digits[first:last] = [2 * _HIDDEN] * (last - first)
            letters[first:last] = _HIDDEN * (last - first)
    rows = [
        f"{offset + at:09x} {' '.join(digits[at : at + HEX_ROW]):{3 * HEX_ROW}}"
        f"{''.join(letters[at : at + HEX_ROW]):{HEX_ROW}}\n"
        for at in range(0, len(digits), HEX_ROW)
    ]
    return ShownText(
        "".join(rows),
        "bytes",
        labels=[(row * _ROW_LENGTH, row * _ROW_LENGTH + _HEX_AT) for row in range(len(rows))],
        values=_among_letters(value_spans),
        hits=_among_letters(clipped(hits, start, end)),
        value_count=sum(value.start >= start for value in values),
        hit_starts=[_letter(first - start) for first, _ in hits if first >= start],
    )


def _letter(byte: int) -> int:
    """Where a byte is in the dump, among the letters on the right."""
    return byte // HEX_ROW * _ROW_LENGTH + _LETTERS_AT + byte % HEX_ROW


def _among_letters(spans: Sequence[Span]) -> list[Span]:
    return [
        (_letter(max(start, row)), _letter(min(end, row + HEX_ROW) - 1) + 1)
        for start, end in spans
        for row in range(start - start % HEX_ROW, end, HEX_ROW)
    ]
