"""The words that a probe and a document share, by the runs that `overlap` counts."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from attestrum_engine.base.progress import Progress
from attestrum_engine.content.overlap.holding import HeldProbe
from attestrum_engine.content.overlap.table import FEWEST_WORDS, RUN_WORDS
from attestrum_engine.content.texts import Texts
from attestrum_engine.content.words import Hashes, placed_words, runs_of
from attestrum_engine.query.reading.pages import Pages
from attestrum_engine.query.reading.passage import Passage, joined
from attestrum_engine.query.reading.shaping import Span
from attestrum_engine.query.reading.shown import ShownText, as_text

PROBE_SHOWN = 100_000
"""In characters."""


class SharedRuns:
    """Finds the spans of a text that some runs of words cover."""

    reach = 2000

    def __init__(self, runs: dict[int, Hashes]) -> None:
        self.runs = runs
        """By their number of words."""

    def spans(self, text: str) -> list[Span]:
        texts = Texts.of([text])
        words, places = placed_words(texts.data, texts.offsets)
        places = texts.in_characters(places)
        found: list[Span] = []
        for length, runs in self.runs.items():
            if len(words.hashes) >= length:
                firsts = np.flatnonzero(np.isin(runs_of(words, length).hashes, runs))
                starts, ends = places[firsts, 0], places[firsts + length - 1, 1]
                found += zip(starts.tolist(), ends.tolist(), strict=True)
        return joined(found)

    def among(self, texts: Iterable[str]) -> "SharedRuns":
        """Those of the runs that any of the texts has."""
        seen = {length: np.zeros(len(runs), bool) for length, runs in self.runs.items()}
        for text in texts:
            words = Texts.of([text]).words
            for length, runs in self.runs.items():
                seen[length] |= np.isin(runs, runs_of(words, length).hashes)
        return SharedRuns({length: runs[seen[length]] for length, runs in self.runs.items()})


class ShownProbe(NamedTuple):
    text: ShownText
    """Its hits are the words that the document has too."""
    runs: SharedRuns
    """What finds those in the document."""


def shown_probe(
    probe: HeldProbe, pages: Pages, progress: Progress, *, unmasked: bool = False
) -> ShownProbe:
    fields = [field.encode(errors="replace").decode() for field in probe.fields]
    by_length: dict[int, list[Hashes]] = {}
    for field in fields:
        words = Texts.of([field]).words
        if (length := min(len(words.hashes), RUN_WORDS)) >= FEWEST_WORDS:
            by_length.setdefault(length, []).append(runs_of(words, length).hashes)
    own = SharedRuns({length: np.concatenate(runs) for length, runs in by_length.items()})
    passages = pages.passages(4 * own.reach, "Finding", progress)
    shared = own.among(text for passage in passages for text in passage.readings())
    text = "\n\n".join(fields)
    passage = Passage(text, 0, min(len(text), PROBE_SHOWN))
    shown = as_text(passage, shared, unmasked=unmasked)
    return ShownProbe(replace(shown, is_last=passage.end == len(text)), shared)
