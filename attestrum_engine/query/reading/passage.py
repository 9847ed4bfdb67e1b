"""A passage of a document with the text around it, and what is found in it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from attestrum_engine.content.personal.finding import FoundValue, found_values
from attestrum_engine.query.reading.shaping import Span

_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPE = re.compile(r'\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]|"')
_UNESCAPED = {'"': "\n", r"\b": "\b", r"\f": "\f", r"\n": "\n", r"\r": "\r", r"\t": "\t"}


class Finder(Protocol):
    @property
    def reach(self) -> int:
        """How many characters around a passage are enough to find the hits in it."""

    def spans(self, text: str) -> list[Span]: ...


@dataclass(frozen=True)
class _View:
    """The text as an analysis reads it, which may be shorter than the original.

    From each of `places` on, the original is ahead by the matching one of `lags`.
    """

    text: str
    places: Sequence[int] = (0,)
    lags: Sequence[int] = (0,)

    def original(self, place: int) -> int:
        return place + self.lags[bisect_right(self.places, place) - 1]

    def own(self, original: int) -> int:
        return bisect_left(range(len(self.text)), original, key=self.original)


@dataclass(frozen=True)
class Passage:
    """The passage itself is `text[start:end]`. A value or a hit may reach beyond it."""

    text: str
    start: int
    end: int
    headings: Sequence[Span] = ()
    labels: Sequence[Span] = ()
    is_escaped: bool = False
    """Whether it is JSON as it was written."""

    def values(self) -> list[FoundValue]:
        """The personal data and secrets that touch the passage, in order. None overlap."""
        found = sorted(
            FoundValue(view.original(start), view.original(end), kind)
            for view in self._views()
            for start, end, kind in found_values(
                view.text, view.own(self.start), view.own(self.end)
            )
        )
        merged: list[FoundValue] = []
        for value in found:
            if merged and value.start < merged[-1].end:
                merged[-1] = merged[-1]._replace(end=max(value.end, merged[-1].end))
            else:
                merged.append(value)
        return merged

    def hits(self, finder: Finder) -> list[Span]:
        """The hits that touch the passage, in order. None overlap."""
        found: list[Span] = []
        for view in self._views():
            first = max(0, view.own(self.start) - finder.reach)
            spans = finder.spans(view.text[first : view.own(self.end) + finder.reach])
            spans = [(first + a, first + b) for a, b in spans]
            if len(view.lags) > 1:
                spans = [(view.original(a), view.original(b)) for a, b in spans]
            found += spans
        return [
            (start, end) for start, end in joined(found) if end > self.start and start < self.end
        ]

    def readings(self) -> list[str]:
        """All of the text, in each of the ways in which it is searched."""
        return [view.text for view in self._views()]

    def _views(self) -> Iterator[_View]:
        """The text as it is shown, and for JSON also as scans read it: a line for each string."""
        text = _valid(self.text)
        yield _View(text)
        if self.is_escaped:
            escapes = _ESCAPE.finditer(text)
            yield _replaced(text, ((*one.span(), _unescaped(one[0])) for one in escapes))
        elif self.headings or self.labels:
            added = sorted([*self.headings, *self.labels])
            yield _replaced(text, ((*span, "\n") for span in added))


def joined(spans: Iterable[Span]) -> list[Span]:
    """The spans in order, with those that overlap as one."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start < result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        else:
            result.append((start, end))
    return result


def clipped(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    """The parts of ordered spans that lie between two places, counted from the first."""
    first = bisect_right(spans, start, key=lambda span: span[1])
    last = bisect_left(spans, end, key=lambda span: span[0])
    return [(max(a, start) - start, min(b, end) - start) for a, b in spans[first:last]]


def _valid(text: str) -> str:
    try:
        text.encode()  # Far quicker than a search for surrogates.
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def _unescaped(escape: str) -> str:
    if escape.startswith(r"\u"):
        return _valid(chr(int(escape[2:], 16)))
    return _UNESCAPED.get(escape, escape[-1])


def _replaced(text: str, changes: Iterable[tuple[int, int, str]]) -> _View:
    """The text with one character in place of each changed span."""
    parts, places, lags, done = [], [0], [0], 0
    for start, end, character in changes:
        parts += [text[done:start], character]
        done = end
        if end - start != 1:
            places.append(start - lags[-1] + 1)
            lags.append(lags[-1] + end - start - 1)
    return _View("".join([*parts, text[done:]]), places, lags)
