"""Overlaps and similar pairs between two versions, against sets of tuples of words."""

from fractions import Fraction
from itertools import product
from random import Random

import numpy as np
import pytest

from attestrum_engine.base.progress import unwatched
from attestrum_engine.base.sorting import sorted_distinct
from attestrum_engine.content.coverage import READ, Unread
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.similar.pairs import overlaps_of, similar_pairs
from attestrum_engine.manifest.reader import Manifest
from tests.support.similar import changed, mixed_texts, shrink
from tests.support.texts import id_of, prose, runs, seal_files, seal_records, similarity


def side(name, texts):
    """The texts in the order of their numbers, the reader and the states."""
    reader = Reader(Manifest(seal_records(name, texts)), unwatched)
    return sorted(set(texts), key=id_of), reader, reader.documents.states()


def rows(overlaps):
    return [row for some in overlaps for row in zip(*(one.tolist() for one in some), strict=True)]


def found_pairs(old, new, least=Fraction(1, 2)):
    (old, *left), (new, *right) = side("v1", old), side("v2", new)
    return [(old[a], new[b]) for a, b, *_ in rows(similar_pairs(*left, *right, least, unwatched))]


@pytest.mark.parametrize("seed", range(5))
def test_integers_come_sorted_and_once(seed):
    random = np.random.default_rng(seed)
    batches = [random.integers(0, 300, random.integers(40), np.uint64) << 55 for _ in range(30)]
    found = np.concatenate(list(sorted_distinct(batches, 10**seed)))
    assert found.tolist() == sorted({one for batch in batches for one in batch.tolist()})


@pytest.mark.parametrize("seed", range(3))
def test_overlaps_are_exact(seed, monkeypatch):
    shrink(monkeypatch, random := Random(seed))
    texts = mixed_texts(random, 6)
    (old, *left), (new, *right) = side("v1", texts[::2]), side("v2", texts[::3])
    pairs = list(product(range(len(old)), range(len(new))))
    found = rows(overlaps_of(*left, *right, lambda: [tuple(np.array(pairs).T)], unwatched))
    old, new = list(map(runs, old)), list(map(runs, new))
    assert found == [(a, b, len(old[a]), len(new[b]), len(old[a] & new[b])) for a, b in pairs]


def test_a_pair_with_an_unread_document_is_left_out():
    reader = Reader(Manifest(seal_files("v1", {"a.txt": "a", "b": b"\xff"})), unwatched)
    states, text = reader.documents.states(), int(id_of("a") > id_of(b"\xff"))
    pairs = [(np.array([0, 0, 1]), np.array([0, 1, 1]))]
    found = rows(overlaps_of(reader, states, reader, states.copy(), lambda: pairs, unwatched))
    assert found == [(text, text, 1, 1, 1)]
    assert (states[text], states[1 - text]) == (READ, Unread.NO_TEXT)


@pytest.mark.parametrize(("seed", "least"), [(0, "1/2"), (1, "1/2"), (2, "4/5")])
def test_similar_pairs_are_true_and_nearly_all(seed, least, monkeypatch):
    shrink(monkeypatch, random := Random(seed))
    texts, least = mixed_texts(random, 25), Fraction(least)
    old, new = texts[::2], texts[1::3]
    found = found_pairs(old, new, least)
    sets = {text: runs(text) for text in texts if runs(text)}
    true = {
        (a, b)
        for a, b in product(sets.keys() & old, sets.keys() & new)
        if len(sets[a] & sets[b]) >= least * len(sets[a] | sets[b])
    }
    assert len(found) == len(set(found))
    assert set(found) <= true
    assert len(found) >= 0.97 * len(true) > 10


@pytest.mark.parametrize("length", [10, 60, 400])
def test_recall_just_above_a_half(length):
    random = Random(length)
    old = [prose(random, length + 4).split() for _ in range(300)]
    new = [" ".join(words[: length * 11 // 20 + 4]) for words in old]
    assert len(found_pairs([" ".join(words) for words in old], new)) >= 294


def test_variations_of_a_template_find_their_own_partners():
    random = Random(1)
    template = prose(random, 600)
    old = [f"{template} number{number}" for number in range(400)]
    new = [changed(random, template, 1) + f" number{number}" for number in range(400)]
    assert similarity(old[0], new[0]) > similarity(old[1], new[0]) > 0.9
    found = found_pairs(old, new)
    assert len(set(found) & set(zip(old, new, strict=True))) >= 390
    assert len(found) < 40 * len(old)
