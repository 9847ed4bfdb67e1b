"""URLs that are too long for their column, cut where they are alike."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from os.path import commonprefix

from rich.cells import cell_len

from attestrum_tui.display import safe

SHARED, OWN, LAST, HOST, TELLING = range(5)
"""Each character's level, from the first to be cut to the last: a part that other URLs have too, one
that only this URL has, its last part, its host, and where it starts to differ from a neighbour."""
TELLING_CHARACTERS = 8
LONG_START = 12
"""A part of a path that opens with this much of its neighbour's has that in common with it."""

_PART = re.compile(r"^(?:\w+://)?[^/?&#]+|[/?&#][^/?&#]*")
_WORD_START = re.compile(r"[\W_]?[^\W_]*$")


class UrlCutter:
    """Cuts the URLs of some rows, each the same way whichever of them are in sight."""

    def __init__(self, urls: Iterable[str]) -> None:
        self._shown = {url: safe(url).plain for url in urls}
        self._sorted = sorted(set(self._shown.values()))
        self._counts = Counter(part for url in self._sorted for part in set(_PART.findall(url)))
        self._cut: dict[tuple[str, int], str] = {}

    def cut(self, url: str, width: int) -> str:
        """Harmless text of at most `width` cells."""
        shown = self._shown[url]
        if cell_len(shown) <= width:
            return shown
        if (url, width) not in self._cut:
            self._cut[url, width] = _cut(shown, self._levels(shown), width)
        return self._cut[url, width]

    def _levels(self, url: str) -> bytearray:
        levels, parts = bytearray(len(url)), list(_PART.finditer(url))
        for part in parts:
            count = self._counts[part[0]]
            if part.start() == 0:
                level = SHARED if count == len(self._sorted) > 1 else HOST
            elif count > 1:
                level = SHARED
            else:
                level = LAST if part is parts[-1] else OWN
            levels[part.start() : part.end()] = bytes([level]) * len(part[0])
        self._keep_what_tells_it_apart(url, parts, levels)
        return levels

    def _keep_what_tells_it_apart(
        self, url: str, parts: list[re.Match[str]], levels: bytearray
    ) -> None:
        """Raise the level of the characters at which it leaves its neighbours in sorted order."""
        at = bisect_left(self._sorted, url)
        neighbours = self._sorted[max(0, at - 1) : at] + self._sorted[at + 1 : at + 2]
        starts = (commonprefix([url, one]) for one in neighbours)  # noqa: RUF071
        for alike in sorted(map(len, starts), reverse=True):
            alike = min(alike, len(url) - 1)
            own = next(part for part in parts if part.end() > alike)
            if own.start() == 0 and alike < LONG_START:
                continue
            word = _WORD_START.search(url, max(own.start(), alike - TELLING_CHARACTERS), alike)
            start, end = word.start() if word else alike, min(own.end(), alike + TELLING_CHARACTERS)
            if start - own.start() >= LONG_START and TELLING not in levels[own.start() : start]:
                levels[own.start() : start] = bytes([SHARED]) * (start - own.start())
            levels[start:end] = bytes([TELLING]) * (end - start)


def _cut(url: str, levels: bytearray, width: int) -> str:
    """The longest stretch of the lowest level loses its end, until the rest fits."""
    for level in SHARED, OWN, LAST, HOST, TELLING:
        # A stretch may take in an earlier cut, whose mark has the lowest level.
        stretch = re.compile(b"[\\x00-\\x%02x]{3,}" % level)
        while (excess := cell_len(url) - width) > 0:
            spans = [match.span() for match in stretch.finditer(levels)]
            if not spans:
                break
            first, end = max(spans, key=lambda span: span[1] - span[0])
            start = max(first, end - excess - 1) if url.isascii() else end - 2
            while start > first and cell_len(url[start:end]) <= excess:
                start = max(first, start - max(1, (excess - cell_len(url[start:end])) // 2))
            url, levels[start:end] = f"{url[:start]}…{url[end:]}", bytes([SHARED])
    return url
