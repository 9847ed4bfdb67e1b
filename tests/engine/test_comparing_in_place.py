"""The diff's and the tally's quick ways, against plain Python."""

import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from attestrum_engine.composing.composition import vocabularies_for
from attestrum_engine.composing.tally import Tally
from attestrum_engine.diffing.origins import Origins, fingerprints

TEXTS = [None, "", "a", "b", "ab", "a\x00", "é", "https://a.example/" + "x" * 70]
POSITIONS = ["s.jsonl#record=1", "s.jsonl#record=22"]


def some_origins(chance, pairs):
    """The places of some rows, and the origins of a slice that has other rows among them."""
    urls = chance.choice([[None], [""], TEXTS[1:], TEXTS + POSITIONS])
    domains = chance.choice([[None], [None, ""], TEXTS])
    skipped, count = chance.randrange(10), pairs + chance.choice([0, 1, 50])
    values = [(chance.choice(urls), chance.choice(domains)) for _ in range(skipped + count)]
    columns = {
        name: pa.array([pair[side] for pair in values], pa.string())[skipped:]
        for side, name in enumerate(["source_url", "registered_domain"])
    }
    rows = sorted(chance.sample(range(count), pairs))
    chosen = [values[skipped + row] for row in rows]
    places = [(None if url in POSITIONS else url, domain) for url, domain in chosen]
    return places, Origins(columns), np.array(rows, np.int64)


@pytest.mark.parametrize("seed", range(4))
def test_rows_are_unlike_when_their_places_are(seed):
    chance = random.Random(seed)
    for _ in range(100):
        pairs = chance.choice([0, 1, 2, 60])
        (before, old, old_rows), (after, new, new_rows) = (
            some_origins(chance, pairs) for _ in "12"
        )
        expected = [ours != theirs for ours, theirs in zip(before, after, strict=True)]
        assert old.unlike(old_rows, new, new_rows).tolist() == expected


@pytest.mark.parametrize("seed", range(4))
def test_labels_weigh_the_same_however_they_are_grouped(seed):
    chance = random.Random(seed)
    names = ["source_dataset_id", "license_spdx", "language"]
    widths = {name: chance.choice([1, 2, 9, 400]) for name in names}
    vocabularies = vocabularies_for(names)
    tally, counts, sizes = Tally(vocabularies), Counter(), Counter()
    for rows in 1, 3000, 40, 500:
        labels = {
            name: [str(chance.randrange(widths[name])) for _ in range(rows)] for name in names
        }
        labels["included"] = [chance.random() < 0.7 for _ in range(rows)]
        weights = [chance.choice([0, 5, (1 << 49) + 1]) for _ in range(rows)]
        codes = {name: vocabularies[name].learn(values) for name, values in labels.items()}
        tally.add_rows(codes, np.array(weights))
        for name, values in labels.items():
            for label, is_included, size in zip(values, labels["included"], weights, strict=True):
                counts[name, label] += is_included
                sizes[name, label] += size * is_included
    lenses = tally.distribution(excluded_too=False).lenses
    found = {(name, label): weight for name in lenses for label, weight in lenses[name].items()}
    assert found == {key: (count, sizes[key]) for key, count in counts.items() if count}


@pytest.mark.parametrize("seed", range(4))
def test_fingerprints_are_equal_when_the_sets_of_places_are(seed):
    chance = random.Random(seed)
    for _ in range(20):
        places, origins, rows = some_origins(chance, 200)
        documents = np.sort([chance.randrange(80) for _ in rows])
        sets = [set() for _ in range(80)]
        for document, place in zip(documents, places, strict=True):
            sets[document] |= {(side, text) for side, text in enumerate(place) if text is not None}
        positions, hashes = origins.hashes(rows)
        found = fingerprints(documents[positions], hashes, 80).tolist()
        expected = list(map(frozenset, sets))
        assert len(set(found)) == len(set(expected)) == len(set(zip(found, expected, strict=True)))
