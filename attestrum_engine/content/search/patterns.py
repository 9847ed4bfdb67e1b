"""A regular expression of the filter language, matched by polars in time that is linear in the text."""

import math
from collections.abc import Sequence
from itertools import accumulate, count

import numpy as np
import polars as pl

from attestrum_engine.base.errors import UsageError
from attestrum_engine.content.parts import Pieces
from attestrum_engine.content.search.answers import Hit, Undecided
from attestrum_engine.content.texts import Texts
from attestrum_engine.filters.sql.regexes import translated_parts
from attestrum_engine.filters.sql.values import Refused
from attestrum_engine.manifest.ids import Indices

OVERLAP = 1 << 16
"""Each piece of a long text is searched together with this many characters of what came before."""
_NOWHERE = r"[^\s\S]"


class Regex:
    words = None

    def __init__(self, pattern: str, *, any_case: bool = False) -> None:
        try:
            pattern.encode()
            self._parts = translated_parts(pattern, any_case=any_case)
            self._whole = self._pattern(is_first=True, is_last=True)
            pl.Series([""]).str.contains(self._whole)
        except UnicodeError:
            raise UsageError("The pattern is not valid UTF-8.") from None
        except Refused as fault:
            raise UsageError(str(fault)) from None
        except pl.exceptions.ComputeError:
            raise UsageError("The pattern is too large, or nested too deeply.") from None

    def rows_with(self, texts: Texts) -> Indices:
        return _matching_rows(texts.series, self._whole)

    def first_hits(self, texts: Texts) -> dict[int, Hit]:
        """The first hit in each text that has one, by the text's row."""
        found = _first_matches(texts.series, self._whole)
        return {row: Hit(texts.bytes_of(row), start, end) for row, start, end in found}

    def first_in_long(self, pieces: Pieces) -> Hit | None:
        """The first hit in a long text. With none, it raises `Undecided` if one could span pieces."""
        texts = (piece.series.item() for piece in pieces())
        before, piece, is_first, is_exact = "", next(texts, ""), True, True
        while piece is not None:
            following = next(texts, None)
            pattern = self._pattern(is_first=is_first, is_last=following is None)
            if matches := _first_matches(pl.Series([before + piece]), pattern):
                _, start, end = matches[0]
                return Hit((before + piece + (following or "")).encode(), start, end)
            is_first = is_first and len(before) + len(piece) <= OVERLAP
            before, piece = (before + piece)[-OVERLAP:], following
            is_exact = is_exact and (is_first or piece is None or self._cannot_span(before))
        if not is_exact:
            raise Undecided
        return None

    def spans(self, text: str) -> list[tuple[int, int]]:
        """The span of each match that is not empty, in characters."""
        # polars gives the place of the first match only, so each is put between two marks.
        marks = (f"<{number}>" for number in count(len(text)))
        mark = next(one for one in marks if one not in text)
        marked = pl.Series([text]).str.replace_all(f"({self._whole})", f"{mark}${{1}}{mark}").item()
        cuts = list(accumulate(map(len, marked.split(mark))))
        return [
            (start, end) for start, end in zip(cuts[::2], cuts[1::2], strict=False) if start < end
        ]

    def _pattern(self, *, is_first: bool, is_last: bool) -> str:
        """The pattern for a part of a text, whose anchors match only at the ends of the whole."""
        anchors = {"^": "^" if is_first else _NOWHERE, "$": "$" if is_last else _NOWHERE}
        return "(?s)" + "".join(anchors.get(part, part) for part in self._parts)

    def _cannot_span(self, text: str) -> bool:
        """Whether this is longer than any match, or has a character that is in none."""
        if _longest_match(self._parts) < len(text):
            return True
        if "." in self._parts:
            return False
        sets = "".join(part for part in self._parts if part.startswith("["))
        return bool(pl.Series([text]).str.contains(f"[^{sets}]").item())


def before_match(texts: pl.Series, pattern: str) -> pl.Series:
    """Each text up to its first match. The unit of polars's own `find` differs between releases."""
    return texts.str.replace(f"(?:{pattern})(?s:.*)", "")


def _matching_rows(texts: pl.Series, pattern: str) -> Indices:
    return np.flatnonzero(texts.str.contains(pattern).to_numpy())


def _first_matches(texts: pl.Series, pattern: str) -> list[list[int]]:
    """The row of each text that matches, and where in its bytes the first match starts and ends."""
    rows = _matching_rows(texts, pattern)
    if not len(rows):
        return []
    found = texts[rows]
    starts = before_match(found, pattern).str.len_bytes().to_numpy().astype(np.int64)
    lengths = found.str.extract(pattern, 0).str.len_bytes().to_numpy()
    return list(np.stack([rows, starts, starts + lengths], axis=1).tolist())


def _longest_match(parts: Sequence[str]) -> float:
    """The most characters that a match can have, which may be infinite."""
    # For each open group, its branches, and for each of those, the lengths of its items.
    groups: list[list[list[float]]] = [[[]]]
    for part in parts:
        items = groups[-1][-1]
        if part == "(?:":
            groups.append([[]])
        elif part == ")":
            longest = max(map(sum, groups.pop()))
            groups[-1][-1].append(longest)
        elif part == "|":
            groups[-1].append([])
        elif part[0] in "*+{":
            most = part.strip("{}?").rpartition(",")[2]
            items[-1] = items[-1] * int(most) if most.isdigit() and int(most) else math.inf
        elif part[0] != "?":
            items.append(1)
    return max(map(sum, groups[0]))
