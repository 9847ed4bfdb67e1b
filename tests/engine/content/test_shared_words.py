"""`shared_words` against a naive twin."""

import json
from random import Random

import pytest

from attestrum_engine.content.search.phrase_parts import PhraseParts
from attestrum_engine.content.texts import Texts
from attestrum_engine.query.search.text import in_part
from tests.support.texts import prose, runs, seal_files, words


def covered(phrase, text):
    """The places of the phrase's words that lie in a run which the text has too."""
    own = words(phrase)
    length = min(5, len(own))
    held = runs(text, length)
    starts = [at for at in range(len(own) - length + 1) if tuple(own[at : at + length]) in held]
    return {start + more for start in starts for more in range(length)}


@pytest.mark.parametrize("seed", range(25))
def test_counts_and_marks(seed):
    random = Random(seed)
    phrase = prose(random, random.choice([1, 3, 5, 12, 40]), 3)
    texts = [prose(random, random.choice([0, 2, 5, 30, 200]), 3) for _ in range(12)]
    parts = PhraseParts(phrase)
    expected = [len(covered(phrase, text)) for text in texts]
    assert parts.counts(Texts.of(texts)).tolist() == expected
    for text, count in zip(texts, expected, strict=True):
        step = random.randint(1, 40)
        pieces = [Texts.of([text[at : at + step]]) for at in range(0, len(text), step)]
        assert parts.count_in_long(pieces.__iter__) == count
        if len(words(phrase)) >= 5 and len(words(text)) >= 5:
            marked = [word for a, b in parts.spans(text) for word in words(text[a:b])]
            assert marked == [words(text)[at] for at in sorted(covered(text, phrase))]


@pytest.mark.parametrize(
    "text", ["é́ b-c d'e f g h ́ i", "水車が また回っている ok", "a b c d e f g h"]
)
def test_words_are_counted_as_the_analysis_counts_them(text):
    assert in_part(text).words == len(Texts.of([text]).words.hashes) == len(words(text))


def test_in_a_filter(attestrum):
    phrase = "one two three four five six seven eight nine ten eleven twelve"
    files = {
        "whole.txt": phrase.upper(),
        "edited.txt": phrase.replace("six", "6"),
        "other.txt": "one two three four",
        "picture.png": b"\x89PNG\r\n\x1a\n\xff",
    }
    seal_files("v1", files)
    for test, name in zip(["= 12", "= 11", "= 0", "IS NULL"], files, strict=True):
        listed = attestrum("list", "v1", "--where", f"shared_words(content, '{phrase}') {test}")
        assert json.loads(listed.out)["source_url"] == name
    refused = attestrum("list", "v1", "--where", "shared_words(source_url, 'a') > 0", code=2)
    assert "shared_words takes content and a text" in refused.err
