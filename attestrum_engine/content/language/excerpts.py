"""The part of a text that its language is judged by: all of it, or excerpts from all over it."""

from collections.abc import Callable, Iterable
from unicodedata import ucd_3_2_0

import numpy as np
import pyarrow as pa

from attestrum_engine.content.texts import Texts
from attestrum_engine.content.words import Bytes
from attestrum_engine.manifest.ids import Mask

EXCERPTS, EXCERPT_BYTES = 64, 1024

_MAY_NOT_BE_NORMAL = (
    r"[\u0300-\u036f\u0653-\u0655\u1100-\u11ff\u3099\u309a\ufb00-\ufdff\ufe70-\ufefc"
    r"\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f]"
)
"""Loose accents, the parts of Hangul, ligatures, shaped Arabic, and wide and narrow letters."""
_NORMALISED_AT_ONCE = 256  # The time grows with the square of a run of accents.


def excerpted(texts: Texts) -> Texts:
    """The texts with long ones cut to excerpts, and letters in the form that the model knows."""
    is_long = np.diff(texts.offsets) > EXCERPTS * EXCERPT_BYTES
    texts = _with_changes(texts, is_long, lambda data: excerpts([data], len(data)))
    is_odd = texts.series.str.contains(_MAY_NOT_BE_NORMAL).to_numpy()
    return _with_changes(texts, is_odd, _normalised)


def excerpts(pieces: Iterable[Bytes], size: int) -> str:
    """Excerpts spread evenly over a text of `size` bytes, the same wherever its pieces end."""
    starts = [number * size // EXCERPTS for number in range(EXCERPTS)]
    found, position = [b""] * EXCERPTS, 0
    for piece in pieces:
        for number, start in enumerate(starts):
            first, last = start - position, start - position + EXCERPT_BYTES - 1
            found[number] += piece[max(0, first) : max(0, last)].tobytes()
        position += len(piece)
    return "\n".join(one.decode(errors="ignore") for one in found)


def _normalised(data: Bytes) -> str:
    text = data.tobytes().decode()
    parts = (text[at : at + _NORMALISED_AT_ONCE] for at in range(0, len(text), _NORMALISED_AT_ONCE))
    return "".join(ucd_3_2_0.normalize("NFKC", part) for part in parts)


def _with_changes(texts: Texts, where: Mask, change: Callable[[Bytes], str]) -> Texts:
    rows = np.flatnonzero(where)
    if not len(rows):
        return texts
    changed = [change(texts.data[texts.offsets[row] : texts.offsets[row + 1]]) for row in rows]
    places = np.arange(len(texts))
    places[rows] = len(texts) + np.arange(len(rows))
    return Texts(pa.concat_arrays([texts.array, pa.array(changed, pa.string())]).take(places))
