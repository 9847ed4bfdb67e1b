"""verify --corpus: what it leaves out, and seals that other rules made."""

import json
import random
import shutil
from pathlib import Path

import pytest

from attestrum_engine.base.errors import UsageError
from attestrum_engine.manifest import recipe_rules as rules
from attestrum_engine.sources import formats
from attestrum_engine.sources.layouts import arrange
from tests.support import PROJECT, manifests
from tests.support.corpora import as_release_1, put, save

RULE = rules.Rule("the tests cut otherwise", since=2)


def details(run, name):
    return " ".join(one["detail"] for one in json.loads(run.out)["checks"] if one["name"] == name)


@pytest.mark.parametrize("source", ["c", "c/corpus.toml"])
def test_it_says_what_it_skipped_as_the_seal_did(attestrum, source):
    record = {
        "text": "a",
        "id": 1,
        "date": "2020",
        "metadata": {"url": "https://a.example", "by": "x"},
    }
    save("c/web/a.jsonl", [record])
    save("c/web/b.parquet", [record | {"score": 1}])
    put("c/web/README.md", "A card")
    put("c/corpus.toml", '[[source]]\npath = "web"')
    summary = attestrum("seal", source, "--out", "out").out
    for name in "c/.more/x.jsonl", "c/web/.late/y.jsonl", "c/other.jsonl":
        save(name, [{"text": name}])

    run = attestrum("verify", "out", "--corpus", source, "--json")
    assert details(run, "skipped files") == (
        "1 a dataset's card or metadata: web/README.md 2 hidden: .more/x.jsonl, web/.late/ "
        "1 not named in corpus.toml: other.jsonl"
    )
    fields = "neither content nor label: date, id, metadata.by, score"
    assert details(run, "unsealed fields") == fields and fields in summary
    assert ".more/x.jsonl" in attestrum("verify", "out", "--corpus", source).out


def test_a_metadata_files_other_fields_are_not_sealed(attestrum):
    put("c/a.png", "a")
    save("c/metadata.jsonl", [{"file_name": "a.png", "license": "MIT", "camera": "x"}])
    attestrum("seal", "c", "--out", "out")
    run = attestrum("verify", "out", "--corpus", "c", "--json")
    assert details(run, "unsealed fields") == "neither content nor label: camera"


def test_a_manifest_as_the_rust_tool_builds_it(attestrum):
    put("c/a.txt", "a")
    put("c/b.txt", "b")
    entries = (
        '[[entry]]\nsource_url = "./a.txt"\nmodality = "text"\nlicense_spdx = "mit"\n'
        '[[entry]]\nsource_url = "b.txt"\nmodality = "text"\nlanguage = "eng"\nfetched_at = 1600000000'
    )
    put("c/corpus.toml", f"[corpus]\nsource_date_epoch = 1700000000\n{entries}")
    attestrum("seal", "c", "--out", "ours")
    first, second = manifests.in_input_order("ours")
    first |= {
        "source_url": "./a.txt",
        "license_spdx": "mit",
        "mime_type": None,
        "fetched_at": 1700000000,
    }
    second |= {"language": "eng", "mime_type": None, "fetched_at": 1600000000}

    for edit, code in ({}, 0), ({"fetched_at": 1}, 6), ({"license_spdx": None}, 6):
        rows = sorted([first | edit, second], key=lambda row: row["document_id"])
        manifests.write("rust.parquet", rows)
        attestrum("verify", "rust.parquet", "--corpus", "c", code=code)


def test_the_stored_seals_of_release_1_pass(attestrum):
    stored = PROJECT / "tests" / "stored" / "0.1.0"
    attestrum("verify", stored / "v1", "--corpus", stored / "v1.jsonl")


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        ({}, 0),
        ({"url": "https://evil.example/?token=s3cr3t"}, 6),
        ({"source": "postgresql://bob:s3cr3t@db/other"}, 6),
        ({"license": "MIT"}, 6),
        ({"text": "edited"}, 6),
    ],
)
def test_only_what_a_rule_accounts_for_is_excused(attestrum, edit, code):
    records = [
        {
            "text": "a",
            "url": "https://a.example/?token=s3cr3t",
            "source": "postgresql://bob:s3cr3t@db/x",
        },
        {"text": "a", "url": "https://a.example/", "source": "postgresql://db/x"},
        {
            "text": "b",
            "url": "https://bob.smith:s3/cr3t@b.example/",
            "tdmrep_policy_url": "//s3cr3t@b",
        },
        {"text": "c", "url": "https://bob:s3cr3t@c.example/"},
    ]
    put(
        "corpus.toml",
        '[[source]]\npath = "a.jsonl"\n[[exclude]]\nwhere = "source_url LIKE \'%token%\'"\nreason = "x"',
    )
    with as_release_1():
        save("a.jsonl", records)
        attestrum("seal", "corpus.toml", "--out", "old", "--dataset", "/home/bob/data")
    save("a.jsonl", [records[0] | edit, *records[1:]])
    out = attestrum("verify", "old", "--corpus", "corpus.toml", code=code).out
    assert "cr3t" not in out and (code or rules.NO_SECRETS.name in out)


def test_a_seal_of_today_gets_no_allowance(attestrum):
    save("a.jsonl", [{"text": "a", "source": "postgresql://bob:s3cr3t@db/x"}])
    with as_release_1(recipe_version=2):
        attestrum("seal", "a.jsonl", "--out", "out")
    attestrum("verify", "out", "--corpus", "a.jsonl", code=6)


@pytest.fixture
def recut(attestrum, monkeypatch):
    """Seals a.jsonl, b.jsonl and c.jsonl as release 1. From then on, a new rule applies to b."""
    for name in "abc":
        save(
            f"c/{name}.jsonl",
            [{"text": text} for text in (f"{name}1", "copy", f"{name}2", f"{name}3")],
        )
    with as_release_1():
        attestrum("seal", "c", "--out", "old")
    attestrum("seal", "c", "--out", "new")
    read = formats.blocks

    def blocks(file, *arguments):
        if file.name == "b.jsonl":
            rules.recut(RULE, file.name)
        return read(file, *arguments)

    monkeypatch.setattr(formats, "blocks", blocks)


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("a", "a1 copy a2 edited"),
        ("a", "a1 copy a3"),
        ("a", "copy a2 a3"),
        ("c", "c1 copy c2"),
        ("c", "c1 copy c3 c2"),
        ("d", "new"),
    ],
)
@pytest.mark.slow(keep=2)
def test_a_recut_file_is_exit_8_and_hides_no_other_change(
    recut, attestrum, small_pieces, name, texts
):
    small_pieces(random.Random(texts))
    attestrum("verify", "old", "--corpus", "c")
    save("c/b.jsonl", [{"text": "b1 b2"}, {"text": "a2"}])
    out = attestrum("verify", "old", "--corpus", "c", code=8).out
    assert RULE.name in out and "b.jsonl" in out and "seal it again" in out
    attestrum("verify", "new", "--corpus", "c", code=6)
    save(f"c/{name}.jsonl", [{"text": text} for text in texts.split()])
    attestrum("verify", "old", "--corpus", "c", code=6)


def test_a_file_that_a_new_rule_skips_or_refuses(recut, attestrum, monkeypatch):
    classified = arrange.classified

    def skipping(file, options):
        rules.recut(RULE, "b.jsonl")
        return classified(file, options)

    def refusing(file, options):
        raise rules.refusal(RULE, UsageError("Choose a field."))

    Path("c/b.jsonl").unlink()
    attestrum("verify", "old", "--corpus", "c", code=6)
    monkeypatch.setattr(arrange, "classified", skipping)
    attestrum("verify", "old", "--corpus", "c", code=8)
    monkeypatch.setattr(arrange, "classified", refusing)
    assert RULE.name in attestrum("verify", "old", "--corpus", "c", code=8).out
    attestrum("verify", "new", "--corpus", "c", code=2)


def test_a_merge_is_held_to_the_rules_of_its_oldest_shard(recut, attestrum):
    attestrum("seal", "c", "--include", "c.*", "--out", "last")
    attestrum("seal", "c", "--exclude", "c.*", "--out", "first")
    with as_release_1():
        attestrum("seal", "c", "--exclude", "c.*", "--out", "older")
    attestrum("merge", "first", "last", "--out", "today")
    attestrum("merge", "older", "last", "--out", "mixed")
    attestrum("verify", "mixed", "--corpus", "c")
    shutil.copy("c/a.jsonl", "c/b.jsonl")
    attestrum("verify", "mixed", "--corpus", "c", code=8)
    attestrum("verify", "today", "--corpus", "c", code=6)
