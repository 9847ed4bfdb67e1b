"""A phrase is found by its words, whatever their letter case and whatever lies between them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from attestrum_engine.base import limits
from attestrum_engine.base.compiled import kernel
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.content.characters import LONGEST_FOLD
from attestrum_engine.content.parts import Pieces
from attestrum_engine.content.search.answers import Hit
from attestrum_engine.content.texts import Texts, text_pieces
from attestrum_engine.content.words import Hashes, Offsets, placed_words
from attestrum_engine.manifest.ids import Indices

PLACED_BYTES = 1 << 21
"""The places of a text's words take many times its size, so a larger one is gone through in pieces."""
LONGEST_WORD = 2 * LONGEST_FOLD * limits.PHRASE_CHARACTERS
"""In characters. No phrase has a word that equals a longer one."""


class Phrase:
    def __init__(self, phrase: str) -> None:
        if len(phrase) > limits.PHRASE_CHARACTERS:
            raise UsageError(f"A phrase has at most {limits.PHRASE_CHARACTERS:,} characters.")
        try:
            self.words = Texts.of([phrase]).words.hashes
        except UnicodeError:
            raise UsageError("The phrase is not valid UTF-8.") from None
        if not len(self.words):
            raise UsageError(
                Message(
                    "The phrase has no words, and what lies between words is not compared. Use ",
                    Option("regex", True),
                    ", or content ~ in a filter.",
                )
            )
        self._fallbacks = _fallbacks(self.words.tolist())

    def rows_with(self, texts: Texts) -> Indices:
        return np.flatnonzero(self._last_words(*texts.words)[0] >= 0)

    def first_hits(self, texts: Texts) -> dict[int, Hit]:
        """The first hit in each text that has one, by the text's row."""
        last_words, _ = self._last_words(*texts.words)
        is_large, hits = np.diff(texts.offsets) > PLACED_BYTES, {}
        for row in np.flatnonzero((last_words >= 0) & is_large).tolist():
            if hit := self.first_in_long(partial(_in_pieces, texts.bytes_of(row))):
                hits[row] = hit
        if len(rows := np.flatnonzero((last_words >= 0) & ~is_large)):
            found = Texts(texts.array.take(rows))
            words, spans = placed_words(found.data, found.offsets)
            last = words.offsets[:-1] + last_words[rows]
            starts = spans[last + 1 - len(self.words), 0] - found.offsets[:-1]
            ends = spans[last, 1] - found.offsets[:-1]
            for row, start, end in zip(rows.tolist(), starts.tolist(), ends.tolist(), strict=True):
                hits[row] = Hit(texts.bytes_of(row), start, end)
        return hits

    def first_in_long(self, pieces: Pieces) -> Hit | None:
        texts, before, matched = cut_between_words(pieces), "", 0
        for text in texts:
            piece = Texts.of([text])
            (last,), matched = self._last_words(*piece.words, matched)
            if last >= 0:
                around = Texts.of([before + text])
                _, spans = placed_words(around.data, around.offsets)
                last += len(spans) - len(piece.words.hashes)
                # A hit with megabytes between its words may have started earlier.
                start, end = spans[max(0, last + 1 - len(self.words)), 0], spans[last, 1]
                return Hit((before + text + next(texts, "")).encode(), int(start), int(end))
            before = text
        return None

    def spans(self, text: str) -> list[tuple[int, int]]:
        """The span of each hit, in characters. They do not overlap."""
        texts = Texts.of([text])
        after = np.empty(len(texts.words.hashes) // len(self.words), np.int64)
        after = after[: _find_each(texts.words.hashes, self.words, self._fallbacks, after)]
        if not len(after):
            return []
        _, places = placed_words(texts.data, texts.offsets)
        in_bytes = np.stack([places[after - len(self.words), 0], places[after - 1, 1]], axis=1)
        return [(start, end) for start, end in texts.in_characters(in_bytes).tolist()]

    def _last_words(self, words: Hashes, offsets: Offsets, matched: int = 0) -> tuple[Offsets, int]:
        """The word at which each text's first hit ends, or -1, and the `matched` for a next piece.

        `matched` is how many of the phrase's words the piece before ended in.
        """
        last_words = np.full(len(offsets) - 1, -1, np.int64)
        return last_words, _find(words, offsets, self.words, self._fallbacks, matched, last_words)


def _fallbacks(words: list[int]) -> Offsets:
    """For each count of matched words, how many still match if the next does not (Knuth-Morris-Pratt)."""
    fallbacks, matched = [0, 0], 0
    for word in words[1:]:
        while matched and word != words[matched]:
            matched = fallbacks[matched]
        matched += word == words[matched]
        fallbacks.append(matched)
    return np.array(fallbacks, np.int64)


@kernel
def _has_ends(words: Hashes, phrase: Hashes) -> bool:
    """Whether the phrase's first and last word lie as far apart as in it. The loop is vectorised."""
    first, last, later, count = phrase[0], phrase[-1], words[len(phrase) - 1 :], 0
    for at in range(len(later)):
        count += (words[at] == first) & (later[at] == last)
    return count > 0


@kernel
def _find(
    words: Hashes,
    offsets: Offsets,
    phrase: Hashes,
    fallbacks: Offsets,
    carried: int,
    last_words: Offsets,
) -> int:
    """Notes the word at which each text's first hit ends. Returns how much the last text ends in."""
    matched, first = carried, phrase[0]
    for text in range(len(offsets) - 1):
        own, matched = words[offsets[text] : offsets[text + 1]], carried
        # Where a phrase's first word is common, looking at each word in turn is slow.
        start = 0 if carried or _has_ends(own, phrase) else max(0, len(own) - len(phrase))
        for at in range(start, len(own)):
            if matched == 0 and own[at] != first:
                continue
            while matched and own[at] != phrase[matched]:
                matched = fallbacks[matched]
            matched += own[at] == phrase[matched]
            if matched == len(phrase):
                last_words[text] = at
                break
    return matched


@kernel
def _find_each(words: Hashes, phrase: Hashes, fallbacks: Offsets, after: Offsets) -> int:
    """Notes the word after each hit in one text, and returns how many there are."""
    matched = count = 0
    for at in range(len(words)):
        while matched and words[at] != phrase[matched]:
            matched = fallbacks[matched]
        matched += words[at] == phrase[matched]
        if matched == len(phrase):
            after[count] = at + 1
            matched, count = 0, count + 1
    return count


def _in_pieces(text: memoryview) -> Iterator[Texts]:
    pieces = (bytes(text[at : at + PLACED_BYTES]) for at in range(0, len(text), PLACED_BYTES))
    return (Texts.of([piece]) for piece in text_pieces(pieces))


def cut_between_words(pieces: Pieces) -> Iterator[str]:
    """A long text in pieces that split no word."""
    held = ""
    for piece in pieces():
        text, held = held + piece.array[0].as_py(), ""
        if not text.endswith(("\n", " ")):
            whole = Texts.of([text])
            _, spans = placed_words(whole.data, whole.offsets)
            if len(spans) and spans[-1, 1] == whole.offsets[-1]:
                word = whole.data[spans[-1, 0] : spans[-1, 1]].tobytes().decode()
                text, held = text[: -len(word)], word[:LONGEST_WORD]
        if text:
            yield text
    yield held
