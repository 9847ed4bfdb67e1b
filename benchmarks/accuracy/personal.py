"""Recall on values planted in real text, and a seeded sample of real hits to label for precision.

    python -m benchmarks.accuracy.personal CORPUS.jsonl [SEED]

The sample shows found values, so keep it out of the repository.
"""

import json
import sys
from collections import defaultdict
from random import Random

from attestrum_engine.content import found_values
from attestrum_engine.content.personal.counting import PersonalData
from attestrum_engine.content.texts import Texts
from tests.support.personal import MAKERS

PLANTED, SAMPLED, BATCH = 1000, 100, 500


def hits_in(texts):
    hits = defaultdict(list)
    for first in range(0, len(texts), BATCH):
        batch = texts[first : first + BATCH]
        for text, counts in zip(
            batch, PersonalData().map(Texts.of(batch)).to_pylist(), strict=True
        ):
            for start, end, kind in found_values(text) if any(counts.values()) else ():
                left, right = text[max(0, start - 30) : start], text[end : end + 15]
                hits[kind].append(f"{left}«{text[start:end]}»{right}")
    return hits


def is_recalled(random, text, kind):
    """It takes the place of a space, between two new ones, and must be found whole."""
    value = MAKERS[kind](random)
    at = text.find(" ", random.randrange(len(text))) + 1
    planted, end = f"{text[:at]}{value} {text[at:]}", at + len(value)
    start = end - len(value.removeprefix("Tel: "))
    return found_values(planted, start, end) == [(start, end, kind)]


def main(corpus, seed="2"):
    with open(corpus, encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    hits = hits_in(texts)
    for kind in MAKERS:
        random = Random(f"{kind} {seed}")
        recalled = sum(is_recalled(random, text, kind) for text in random.sample(texts, PLANTED))
        print(f"# {kind}: {recalled} of {PLANTED} planted; {len(hits[kind])} hits in the corpus")
        for hit in random.sample(hits[kind], min(SAMPLED, len(hits[kind]))):
            print(repr(hit)[1:-1])


if __name__ == "__main__":
    main(*sys.argv[1:])
