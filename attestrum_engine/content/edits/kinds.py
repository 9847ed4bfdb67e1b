"""What an edit did, from the old text to the new."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.content.edits.forms import Forms
from attestrum_engine.content.similar.pairs import Overlaps
from attestrum_engine.manifest.ids import Indices, Mask

KINDS = ("formatting", "punctuation", "shortened", "extended", "revised", "replaced", "none")

LEAST_SIMILARITY = Fraction(1, 2)
NEARLY_ALL = Fraction(9, 10)
ONE_SIDED = 3
"""A shortened text lost this many runs for each that it gained, and an extended one the reverse.

Without it, one changed word would leave nearly all of each long text in the other.
"""


def kinds_of(pairs: Overlaps, old: Forms, new: Forms) -> NDArray[np.int64]:
    """Each pair's kind of edit, as its position in `KINDS`. The first that applies is taken."""
    applies = {
        "formatting": old["characters"] == new["characters"],
        "punctuation": (old["words"] == new["words"]) & (old["words"] != 0),
        "shortened": _is_part(pairs.right_runs, pairs.left_runs, pairs.shared),
        "extended": _is_part(pairs.left_runs, pairs.right_runs, pairs.shared),
        "revised": pairs.reaches(LEAST_SIMILARITY),
    }
    codes = [KINDS.index(kind) for kind in applies]
    return np.select(list(applies.values()), codes, KINDS.index("replaced"))


def _is_part(part: Indices, whole: Indices, shared: Indices) -> Mask:
    """Whether one text is nearly all in a longer one, from their counts of runs."""
    # Rounded down, since a cut within a word gives even a short text one run of its own.
    needed = np.maximum(1, part * NEARLY_ALL.numerator // NEARLY_ALL.denominator)
    is_part: Mask = (shared >= needed) & (whole > part)
    return is_part & (whole - shared >= ONE_SIDED * (part - shared))
