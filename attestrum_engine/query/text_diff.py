"""Two texts, lined up side by side, with the words that differ marked."""

from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

import regex

MOST_WORDS = 2000  # Matching is quadratic at worst. Longer lines are marked whole.
MOST_LINES = 5000
# Whole graphemes, so that no mark or joiner is parted from its letter or its emoji.
_WORDS = regex.compile(r"(?:(?=\w)\X)+ ?|\X")

Line = list[tuple[str, bool]]
"""Pieces of text, each with whether it differs from the other side."""


class LinePair(NamedTuple):
    old: Line | None
    new: Line | None
    differs: bool


def side_by_side(old: str, new: str) -> list[LinePair]:
    before, after = old.split("\n", MOST_LINES), new.split("\n", MOST_LINES)
    pairs = []
    for tag, i, j, k, m in SequenceMatcher(None, before, after).get_opcodes():
        for left, right in zip_longest(before[i:j], after[k:m]):
            if tag == "equal":
                pairs.append(LinePair([(left, False)], [(right, False)], False))
            else:
                pairs.append(LinePair(*_marked(left, right), True))
    return pairs


def _marked(old: str | None, new: str | None) -> tuple[Line | None, Line | None]:
    if old is None or new is None:
        return None if old is None else [(old, True)], None if new is None else [(new, True)]
    before, after = _WORDS.findall(old), _WORDS.findall(new)
    if max(len(before), len(after)) > MOST_WORDS:
        return [(old, True)], [(new, True)]
    codes = SequenceMatcher(None, before, after).get_opcodes()
    return (
        [("".join(before[i:j]), tag != "equal") for tag, i, j, _, _ in codes],
        [("".join(after[k:m]), tag != "equal") for tag, _, _, k, m in codes],
    )
