"""The runs of five words that similarity is counted in."""

from collections.abc import Iterator

import numpy as np

from attestrum_engine.content.parts import Pieces
from attestrum_engine.content.texts import Texts
from attestrum_engine.content.words import Hashes, HashLists, placed_words, runs_of

RUN_WORDS = 5
LONGEST_WORD_BYTES = 1 << 22
"""In a text that comes in pieces."""


class EndlessWord(Exception):
    """A word is longer than `LONGEST_WORD_BYTES`."""


def long_runs(pieces: Pieces) -> Iterator[Hashes]:
    """The runs that the text would have in one piece."""
    held, has_runs = np.zeros(0, np.uint64), False
    for words in long_words(pieces):
        held = np.concatenate([held, words])
        if len(held) >= RUN_WORDS:
            yield _runs(held)
            held, has_runs = held[1 - RUN_WORDS :], True
    if not has_runs:
        yield _runs(held)


def _runs(words: Hashes) -> Hashes:
    return runs_of(HashLists.single(words), RUN_WORDS).hashes


def long_words(pieces: Pieces) -> Iterator[Hashes]:
    """The words that the text would have in one piece."""
    open_word = ""  # The next piece may go on with it.
    for piece in pieces():
        texts = Texts.of([open_word + piece.array[0].as_py()])
        words, spans = placed_words(texts.data, texts.offsets)
        if len(spans) and spans[-1, 1] == texts.offsets[-1]:
            start, end = spans[-1]
            if end - start > LONGEST_WORD_BYTES:
                raise EndlessWord
            open_word = texts.data[start:end].tobytes().decode()
            yield words.hashes[:-1]
        else:
            open_word = ""
            yield words.hashes
    yield Texts.of([open_word]).words.hashes
