"""What each character is to a word. `assets/make_characters.py` writes the table.

The table is frozen, since each release of Python and of polars knows other letters. Each character
is folded: to lower case, decomposed, and in its ordinary width. A word's hash is a polynomial in its
folded letters, so one multiplication and one addition take in a character, whatever it folds to.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

GAP, SPACE, LETTER, ALONE, MARK = range(5)
"""Kinds of character. One that is `ALONE` is a word. A `MARK` joins a word, but starts none."""

CODE_POINTS = 0x40000
"""Unicode has no letter beyond these."""
LONGEST_FOLD = 4

BASE = np.uint64(0x9E3779B97F4A7C15)
_ACCENT = np.uint64(0xC2B2AE3D27D4EB4F)


class Characters(NamedTuple):
    """Tables by code point. A hash takes one in as `hash * powers[letters[point]] + values[point]`."""

    kinds: NDArray[np.uint8]
    letters: NDArray[np.uint8]
    values: NDArray[np.uint64]
    powers: NDArray[np.uint64]


@cache
def characters() -> Characters:
    with (files(__package__) / "characters.npz").open("rb") as file, np.load(file) as table:
        kinds, is_accent = table["kinds"], table["is_accent"]
        points, folds = table["points"], table["folds"]
    # Accents are only added, so that their order on one letter makes no difference.
    letters = (~is_accent).astype(np.uint8)
    values = np.arange(CODE_POINTS, dtype=np.uint64)
    values[is_accent] *= _ACCENT
    folded_letters, folded = np.zeros(len(points), np.uint8), np.zeros(len(points), np.uint64)
    for parts in folds:
        is_letter = (parts > 0) & ~is_accent[parts]
        folded = np.where(is_letter, folded * BASE, folded) + values[parts]
        folded_letters += is_letter
    letters[points], values[points] = folded_letters, folded
    return Characters(kinds, letters, values, BASE ** np.arange(LONGEST_FOLD + 1, dtype=np.uint64))
