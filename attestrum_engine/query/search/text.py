"""Conditions on `content` that find typed or pasted text, whole or in part."""

import re
from typing import NamedTuple

import numpy as np

from attestrum_engine.content.characters import ALONE, CODE_POINTS, LETTER, MARK, characters
from attestrum_engine.filters.condition import Condition, literal_pattern
from attestrum_engine.filters.terms import has_phrase, matches_regex, shared_words
from attestrum_engine.query.search.url_patterns import unescaped

LONG_PHRASE = 8
"""In words. A part of a shorter one would be found by chance."""
ENOUGH_SHARED = 13
"""In words, as for `overlap`. Of a phrase that is not twice as long, half will do."""


class InPart(NamedTuple):
    condition: Condition
    least: int
    words: int


def whole(text: str) -> list[Condition]:
    """Any of them finds it."""
    phrases = [phrase for phrase in _phrases(text) if _word_count(phrase)]
    return list(map(has_phrase, phrases)) or [matches_regex(literal_pattern(text))]


def in_part(text: str) -> InPart | None:
    phrase = _phrases(text)[-1]
    words = _word_count(phrase)
    if words < LONG_PHRASE:
        return None
    least, shared = min(ENOUGH_SHARED, (words + 1) // 2), shared_words(phrase)
    condition = Condition(f"{shared.sql} >= {least}", shared.expression >= least)
    return InPart(condition, least, words)


def _phrases(text: str) -> list[str]:
    """The screen writes a hidden character as its escape, so that may stand for either."""
    spellings = [text, unescaped(text)] if re.search(r"\\[xuU]", text) else [text]
    return list(dict.fromkeys(map(_on_one_line, spellings)))


def _on_one_line(text: str) -> str:
    """The same words, with nothing between them that a copied command would lose."""
    shown = (
        one if kind >= LETTER or one.isprintable() else " "
        for one, kind in zip(text, _kinds(text), strict=True)
    )
    return " ".join("".join(shown).split())


def _word_count(text: str) -> int:
    """As `content/words.py` counts, whose kernel is slow to load."""
    count, is_in_word = 0, False
    for kind in _kinds(text):
        if kind == ALONE or (kind == LETTER and not is_in_word):
            count += 1
        is_in_word = kind == LETTER or (kind == MARK and is_in_word)
    return count


def _kinds(text: str) -> list[int]:
    points = np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")
    return list(characters().kinds[np.where(points < CODE_POINTS, points, 0)].tolist())
