"""verify --corpus on seals whose [[exclude]] rules release 0.1.0 answered otherwise."""

import json

import pytest

from tests.support import manifests
from tests.support.corpora import as_release_1, put, save

RECORDS = [
    {"text": "one", "language": "en", "robots_disallow": False},
    {"text": "two", "language": "de", "robots_disallow": True},
    {"text": "three", "aipref_usage_pref": "train-ai=y, train-genai=n"},
    {"text": "four"},
]
# Each rule, the documents that release 0.1.0 excluded by it, and today's exit code.
RULES = [
    ("size_bytes > 4*1024*1024*1024", [0, 1, 2, 3], 0),
    ("opt_out", [1], 0),
    ("NOT opt_out", [0, 2, 3], 0),
    ("language = 'EN'", [], 0),
    ("size_bytes / 0 > 1", [0, 1, 2, 3], 8),
    ("size_bytes BETWEEN 0 int 3", [0, 1], 8),
    ("size_bytes * 9223372036854775807 = 0", [], 8),
]


def exclude(where):
    rule = f'[[exclude]]\nwhere = {json.dumps(where)}\nreason = "r"\n'
    put("c/corpus.toml", f'[[source]]\npath = "d.jsonl"\n{rule}')


@pytest.fixture
def seal_excluding(attestrum):
    """Seals with these documents excluded, and then puts `where` into corpus.toml."""

    def seal(where, excluded, recipe_version=1):
        save("c/d.jsonl", RECORDS)
        places = [f"source_url = 'd.jsonl#record={number + 1}'" for number in excluded]
        exclude(" OR ".join(places) or "size_bytes < 0")
        with as_release_1(recipe_version):
            attestrum("seal", "c", "--out", "then")
        rows = manifests.in_input_order("then")
        assert [row["input_ordinal"] for row in rows if not row["included"]] == excluded
        exclude(where)

    return seal


@pytest.mark.parametrize(("where", "excluded", "code"), RULES)
def test_an_honest_seal_never_fails(attestrum, seal_excluding, where, excluded, code):
    seal_excluding(where, excluded)
    run = attestrum("verify", "then", "--corpus", "c", "--store", ".attestrum", code=code)
    assert "filters and opt-out signals are read exactly" in run.out


@pytest.mark.parametrize(("where", "excluded", "code"), RULES)
def test_todays_recipe_gets_no_allowance(attestrum, seal_excluding, where, excluded, code):
    seal_excluding(where, excluded, recipe_version=2)
    attestrum("verify", "then", "--corpus", "c", code=2 if code else 6)


@pytest.mark.parametrize("where", ["language = 'de'", "opt_out"])
def test_an_answer_that_no_fix_changed_must_be_right(attestrum, seal_excluding, where):
    seal_excluding(where, [])
    attestrum("verify", "then", "--corpus", "c", code=6)


def test_other_content_still_fails(attestrum, seal_excluding):
    seal_excluding(*RULES[0][:2])
    save("c/d.jsonl", [*RECORDS[:3], {"text": "edited"}])
    attestrum("verify", "then", "--corpus", "c", code=6)
