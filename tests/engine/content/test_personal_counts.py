"""The six counts, as columns."""

import json
from collections import Counter
from importlib.metadata import version
from random import Random

import pytest

from attestrum_engine.base.index import Index
from attestrum_engine.content import found_values
from attestrum_engine.content.personal.counting import PersonalData
from attestrum_engine.content.texts import Texts
from tests.support.personal import MAKERS, private_key
from tests.support.texts import id_of, seal_files, seal_records

SCRAPS = [*" \n.-:@+()/,0479é字\u00a0\u2011", "\\n", "Tel: ", "IP ", "DE", "2a", "  ", "1234", ", "]


def counted(rows):
    return [+Counter(row) for row in rows.to_pylist()]


def one_by_one(text):
    return Counter(value.kind for value in found_values(text))


def jumble(random, count):
    """Values, parts of values and what could join or split them."""
    parts = []
    for _ in range(count):
        value = random.choice(list(MAKERS.values()))(random)
        cut = random.randrange(len(value))
        parts += [random.choice([value, value, value[:cut], value[cut:]])]
        parts += random.choices(SCRAPS, k=random.randrange(4))
    return "".join(parts)


@pytest.mark.parametrize("seed", range(4))
def test_counts_in_bulk_are_of_the_values_that_get_masked(seed):
    random = Random(seed)
    texts = [jumble(random, random.randrange(6)) for _ in range(500)]
    sliced = Texts(Texts.of(texts).array[3:-3])
    assert counted(PersonalData().map(sliced)) == list(map(one_by_one, texts[3:-3]))


def test_texts_with_nothing_in_them():
    assert counted(PersonalData().map(Texts.of([]))) == []
    assert counted(PersonalData().map(Texts.of(["", "", "@", "\n"]))) == [{}] * 4


@pytest.mark.parametrize("gap", [", ", "\n", "字"])
def test_a_long_text_has_the_same_counts_however_it_is_cut(gap, monkeypatch):
    monkeypatch.setattr("attestrum_engine.content.personal.counting.WINDOW", 30_011)
    random = Random(gap)
    kinds = random.choices(list(MAKERS), k=2500)
    text = gap.join(MAKERS[kind](random) for kind in kinds)
    expected = one_by_one(text)
    assert expected.total() > 0.99 * len(kinds)
    pieces = [Texts.of([text[at : at + 997]]) for at in range(0, len(text), 997)]
    assert counted(PersonalData().map_long(lambda: iter(pieces))) == [expected]
    rows = PersonalData().map(Texts.of(["", text, "8.8.8.8"]))
    assert counted(rows) == [{}, expected, {"ip_addresses": 1}]


def test_the_method_names_the_tables_that_are_installed():
    for package in ("publicsuffixlist", "phonenumberslite"):
        assert f"{package} {version(package)}" in json.dumps(PersonalData().parameters)


def test_the_columns_count_what_was_planted_and_unread_is_not_clean(attestrum):
    key = private_key(Random(1))
    files = {
        "a.txt": "写信jo@plumtree.org或(415) 555-2671, jo@plumtree.org".encode() + b"\xff8.8.8.8",
        "b.json": json.dumps({"pay": "4111 1111 1111 1111\nDE89 3704 0044 0532 0130 00", "k": key}),
        "id_rsa": key,
        "clean.txt": "jo@example.com 10.0.0.1",
        "picture.png": "jo@plumtree.org",
    }
    listed = attestrum(
        "list", seal_files("v1", files), "--columns", ",".join(["document_id", *MAKERS])
    )
    rows = {row.pop("document_id"): row for row in map(json.loads, listed.out.splitlines())}
    expected = [[2, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1], [0, 0, 0, 0, 0, 1], [0] * 6, [None] * 6]
    assert [list(rows[id_of(content)].values()) for content in files.values()] == expected


def test_the_index_holds_no_value(attestrum):
    seal_records("v1", ["write to jo@plumtree.org"])
    assert (
        attestrum("list", "v1", "--where", "emails = 1", "--columns", "emails").out
        == '{"emails":1}\n'
    )
    kept = [path for path in Index.of_user().folder.rglob("*") if path.is_file()]
    assert kept
    assert not any(b"plumtree" in path.read_bytes() for path in kept)
