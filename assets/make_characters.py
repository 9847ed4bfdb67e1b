"""Writes the table of characters that words are made by. It needs the `dev` extra.

Another table gives other findings, so it also needs a new version of each analysis that reads words.
"""

from pathlib import Path

import numpy as np
import regex
import unicodedata2 as unicodedata
from regex import _regex

from attestrum_engine.content import characters
from attestrum_engine.content.characters import ALONE, GAP, LETTER, MARK, SPACE

UNICODE = "18.0.0"

_ALONE = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    r"[\p{L}&&[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]]]",
    regex.V1,
)
_SPACE = regex.compile(r"\p{White_Space}")
# The second half of a Myanmar letter, which must be one word whether it is composed or not.
_VOWEL_SIGN_II = "\u102e"


def is_in_words(character):
    return unicodedata.category(character)[0] in "LNM"


def folded(character):
    if character in "Iİı":  # Turkish pairs them otherwise, so only one letter suits all languages.
        return "i"
    fold = _lower_case(unicodedata.normalize("NFKD", character))
    if _is_same_character(character, fold):
        return fold
    return _lower_case(unicodedata.normalize("NFD", character))


def _lower_case(text):
    fold = _regex.fold_case(regex.I | regex.F | regex.U, text)
    return unicodedata.normalize("NFD", fold.replace("I", "i").replace("ı", "i"))


def _is_same_character(character, fold):
    """Not so ™ and TM, ² and 2, or a ligature of several words."""
    if unicodedata.decomposition(character).startswith(("<wide>", "<narrow>")):
        return len(fold) == 1
    if not is_in_words(character) or unicodedata.category(character) == "No":
        return False
    if any(map(_ALONE.match, fold[1:])):
        return False
    return len(fold) <= characters.LONGEST_FOLD and all(map(is_in_words, fold))


def kind_of(character, fold):
    if not is_in_words(character):
        return SPACE if _SPACE.match(character) else GAP
    if _ALONE.match(fold[0]) and character != _VOWEL_SIGN_II:
        return ALONE
    return MARK if unicodedata.category(fold[0])[0] == "M" else LETTER


def table():
    assert unicodedata.unidata_version == UNICODE
    every = list(map(chr, range(characters.CODE_POINTS)))
    folds = list(map(folded, every))
    points = [point for point, fold in enumerate(folds) if fold != chr(point)]
    padded = [folds[point].ljust(characters.LONGEST_FOLD, "\0") for point in points]
    return {
        "kinds": np.array(list(map(kind_of, every, folds)), np.uint8),
        "is_accent": np.array([unicodedata.combining(one) > 0 for one in every]),
        "points": np.array(points, "<u4"),
        "folds": np.array([list(map(ord, fold)) for fold in padded], "<u4").T.copy(),
    }


if __name__ == "__main__":
    np.savez_compressed(Path(characters.__file__).with_suffix(".npz"), **table())
