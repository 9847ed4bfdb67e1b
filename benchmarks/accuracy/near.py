"""usage: near.py MANIFEST

The share of a sealed corpus's true links that end in one cluster. The truth comes from prefix
filtering, which is exact: two sets with a similarity of 0.8 share one of the rarest fifth of each.
It holds every run in memory, about 10 times the text.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from attestrum_engine.base.progress import unwatched
from attestrum_engine.content.parts import TextPart
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.running import analysed
from attestrum_engine.content.similar.clusters import NearCopies
from attestrum_engine.content.texts import Texts
from attestrum_engine.content.words import Hashes, runs_of
from attestrum_engine.manifest.reader import Manifest


def sets_of(part: TextPart) -> dict[int, Hashes]:
    sets = {}
    for rows, texts in part.texts():
        assert isinstance(texts, Texts), "a text is too long for this script"
        runs = runs_of(texts.words, 5)
        for text, number in enumerate(part.numbers[rows].tolist()):
            sets[number] = np.unique(runs.of(text), return_counts=True)[0]
    return sets


def true_links(sets: dict[int, Hashes]) -> Iterator[tuple[int, int, float]]:
    every, counts = np.unique(np.concatenate(list(sets.values())), return_counts=True)
    shared, counts = every[counts > 1], counts[counts > 1]
    holders = defaultdict(list)
    for number, runs in sorted(sets.items()):
        places = shared.searchsorted(runs) % len(shared)
        own = np.where(shared[places] == runs, counts[places], 1)
        rarest = np.argsort(own, kind="stable")[: len(runs) // 5 + 1]
        for run in runs[rarest[own[rarest] > 1]].tolist():
            holders[run].append(number)
    groups = set(map(tuple, holders.values()))
    for one, other in {pair for group in groups for pair in combinations(group, 2)}:
        both = len(np.intersect1d(sets[one], sets[other], assume_unique=True))
        either = len(sets[one]) + len(sets[other]) - both
        if 5 * both >= 4 * either:
            yield one, other, both / either


def main(manifest: str) -> None:
    reader = Reader(Manifest(manifest), unwatched)
    (found,) = analysed(reader, [NearCopies()], unwatched)
    clusters = found.columns["cluster"].take(np.arange(len(reader.documents))).to_pylist()
    sets: dict[int, Hashes] = {}
    for some in reader.map(sets_of, reader.documents.states(), unwatched):
        sets |= some
    links, joined = Counter[str](), Counter[str]()
    groups = {number: {number} for number in sets}
    for one, other, similarity in true_links(sets):
        kinds = {
            "all": True,
            "under 0.82": similarity < 0.82,
            "under 100 runs": len(sets[one]) < 100,
        }
        for kind in filter(kinds.get, kinds):
            links[kind] += 1
            joined[kind] += clusters[one] == clusters[other]
        if clusters[one] == clusters[other] and groups[one] is not groups[other]:
            groups[one] |= groups[other]
            groups |= dict.fromkeys(groups[other], groups[one])
    print(found.coverage.summary)
    for kind, count in links.items():
        print(f"links, {kind}: {joined[kind]:,} of {count:,} ({joined[kind] / count:.2%})")
    sizes = Counter(clusters)
    loose = {clusters[one] for one in sets if len(groups[one]) != sizes[clusters[one]]}
    print(f"clusters that true links do not hold together: {len(loose)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
