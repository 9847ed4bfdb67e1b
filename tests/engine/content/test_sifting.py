"""The quick tests that come ahead of an analysis change no answer."""

import json
import re
from random import Random

import numpy as np
import pyarrow as pa
import pytest

from attestrum_engine.content.personal.counting import PersonalData
from attestrum_engine.content.personal.finding import KINDS
from attestrum_engine.content.texts import Reading, Texts, texts_of
from tests.engine.content.test_personal_counts import jumble, one_by_one
from tests.support.texts import id_of, prose, seal_records


@pytest.fixture
def small_batches(monkeypatch):
    def shrink(random):
        for name, sizes in {
            "store.packs.BATCH_BYTES": (300, 3000),
            "content.parts.BATCH_BYTES": (1, 5000),
            "content.running.SIFTED_BYTES": (1, 2000, 1 << 20),
            "content.search.searching.SIFTED_BYTES": (0, 300, 1 << 20),
        }.items():
            monkeypatch.setattr(f"attestrum_engine.{name}", random.choice(sizes))

    return shrink


def rows_by_id(run):
    return {row.pop("document_id"): row for row in map(json.loads, run.out.splitlines())}


@pytest.mark.parametrize("seed", range(4))
def test_counts_are_those_of_the_whole_texts(seed, attestrum, small_batches):
    small_batches(random := Random(seed))
    texts = [
        "\n".join(
            jumble(random, 2) if random.random() < 0.3 else prose(random, 5, 9)
            for _ in range(random.randint(1, 5))
        )
        for _ in range(200)
    ]
    seal_records("v1", texts)
    run = attestrum("list", "v1", "--columns", ",".join(["document_id", *KINDS]))
    assert rows_by_id(run) == {
        id_of(text): dict.fromkeys(KINDS, 0) | one_by_one(text) for text in texts
    }


def test_only_the_lines_that_may_have_a_value_are_left():
    secret = "first\nghp_" + "a1B2" * 9 + "\nask jo@plumtree.org"
    texts = ["left out", "no value", "one\nask jo@plumtree.org\ntwo\nat 8.8.4.4", "", secret]
    rows, left = PersonalData().sift(Texts(Texts.of(texts).array[1:]))
    assert dict(zip(rows.tolist(), left.to_pylist(), strict=True)) == {
        1: "ask jo@plumtree.org\nat 8.8.4.4\n",
        3: secret,
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("pattern", ["w1 w[23]", "^$", "^(w1 )*$"])
def test_a_pattern_finds_what_python_finds(seed, pattern, attestrum, small_batches):
    small_batches(random := Random(seed))
    texts = [prose(random, random.randrange(6), 5) for _ in range(150)]
    seal_records("v1", texts)
    run = attestrum("search", "v1", "--regex", pattern, "--columns", "document_id")
    assert rows_by_id(run) == {
        id_of(text): {"snippet": text} for text in texts if re.search(pattern, text)
    }


@pytest.mark.parametrize("seed", range(4))
def test_utf8_is_what_python_decodes(seed):
    """Also where a character is cut in two by the end of a document, and so the batch is valid."""
    random = Random(seed)
    faults = [b"\x80", b"\xc0\xaf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xff", *[b""] * 10]
    for _ in range(300):
        pieces = [one.encode() for one in random.choices("aaaé字😀", k=random.randrange(80))]
        pieces.insert(random.randint(0, len(pieces)), random.choice(faults))
        data = b"".join(pieces)
        cuts = sorted(random.choices(range(len(data) + 1), k=random.randrange(3)))
        contents = [data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        skipped = random.randrange(len(contents))
        array = pa.array(contents, pa.binary())[skipped:]
        texts = texts_of(array, np.full(len(array), Reading.TEXT, np.uint8))
        expected = [one.decode(errors="replace").encode() for one in contents[skipped:]]
        assert texts.view(pa.binary()).to_pylist() == expected
