import json
import os
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import attestrum_engine as engine
from attestrum_engine.sealing import plan
from tests.support import tree
from tests.support.corpora import put, save

ONE = [{"text": "a"}]


def urls(rows):
    return [row["source_url"] for row in rows]


def test_files_are_ordered_by_the_utf8_of_their_nfc_paths(sealed):
    for name in "b.txt", "a/z.txt", "a b.txt", "e\u0301.txt", "Z.PDF", "f.txt":
        put(f"c/{name}", name)
    rows = sealed("c")
    assert urls(rows) == ["Z.PDF", "a b.txt", "a/z.txt", "b.txt", "f.txt", "é.txt"]
    assert (rows[0]["modality"], rows[0]["mime_type"]) == (4, "application/pdf")
    assert urls(sealed(Path("c/b.txt").absolute(), "c/a")) == ["b.txt", "a/z.txt"]


def test_a_name_that_is_not_utf8(sealed):
    put(os.fsdecode(b"c/caf\xe9.txt"), "a")
    assert urls(sealed("c")) == ["caf\\xe9.txt"]


def test_every_file_of_a_download_is_accounted_for(sealed):
    for name in (
        "README.md",
        "LICENSE",
        "dataset_infos.json",
        "state.json",
        ".gitattributes",
        ".cache/a",
        ".cache/b",
        "Thumbs.db",
    ):
        put(f"c/{name}", "{}")
    for name in (
        "documents/train-0.jsonl.gz",
        "documents/test-0.jsonl.gz",
        "attributes/train-0.jsonl.gz",
    ):
        save(f"c/{name}", ONE)
    os.mkfifo("c/pipe")
    assert urls(sealed("c")) == [
        "documents/test-0.jsonl.gz#record=1",
        "documents/train-0.jsonl.gz#record=1",
    ]
    for words in (
        "2 read as records · 0 sealed whole · 10 skipped",
        "4 hidden",
        "4 a dataset's card",
        "1 Dolma",
        "1 a pipe",
        "splits were sealed with the training split: documents/test-0",
    ):
        assert words in sealed.summary


def test_a_mixed_folder_is_a_question(sealed, refused):
    put("c/main.py", "pass")
    put("c/README.md", "About")
    save("c/data/a.csv", ONE)
    assert (
        "data/a.csv" in (message := refused("c", code=2))
        and "main.py" in message
        and "--whole-files" in message
    )
    assert urls(sealed("c", "--whole-files")) == ["README.md", "data/a.csv", "main.py"]
    assert urls(sealed("c", "--include", "*.csv")) == ["data/a.csv#record=1"]
    assert urls(sealed("c", "--exclude", "data/")) == ["README.md", "main.py"]


def test_an_exclude_that_matches_nothing_is_pointed_out(sealed):
    put("c/secret.txt", "a")
    sealed("c", "--exclude", "c/secret.txt")
    assert "--exclude c/secret.txt matched no path" in sealed.summary


def test_corpus_toml_is_not_one_of_its_own_documents(sealed):
    save("c/a.jsonl", ONE)
    assert urls(sealed(put("c/corpus.toml", '[[source]]\npath = "."'))) == ["a.jsonl#record=1"]


def test_hidden_files_are_sealed_only_when_named(sealed):
    for name in ".git/a.txt", ".notes/b.txt", "c.txt":
        put(f"c/{name}", name)
    assert urls(sealed("c", "--include", "*.txt", "--include", ".notes")) == [
        ".notes/b.txt",
        "c.txt",
    ]


@pytest.mark.parametrize("name", ["metadata.jsonl", "metadata.csv", "metadata.parquet"])
def test_a_metadata_file_labels_the_files_beside_it(sealed, name):
    put("c/train/x/a.png", "a")
    put("c/train/b.png", "b")
    save(f"c/train/{name}", [{"file_name": "./x/a.png", "license": "mit", "text": "caption"}])
    assert [(row["source_url"], row["license_spdx"]) for row in sealed("c")] == [
        ("train/b.png", None),
        ("train/x/a.png", "MIT"),
        ("train/x/a.png#text", "MIT"),
    ]


def test_links(sealed, refused):
    save("blobs/f00.jsonl", ONE)
    Path("c").mkdir()
    Path("c/a.jsonl").symlink_to("../blobs/f00.jsonl")
    assert urls(sealed("c")) == ["a.jsonl#record=1"]
    Path("c/loop").symlink_to(".")
    assert "loop" in refused("c")
    Path("c/loop").unlink()
    Path("c/gone.jsonl").symlink_to("nowhere")
    assert "gone.jsonl: is a broken link" in refused("c")


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
def test_a_file_that_changes_while_it_is_sealed(refused, monkeypatch, name):
    path, cut = put(name, '{"text":"a"}\n'), plan.tasks_for

    def change_then_cut(*arguments):
        path.write_text('{"text":"a"}\n' * 2)
        return cut(*arguments)

    monkeypatch.setattr("attestrum_engine.sealing.hashing.tasks_for", change_then_cut)
    assert f"{name}: changed while it was being sealed" in refused(name)


def test_our_own_output_and_store_are_not_sealed(attestrum):
    put("c/a.txt", "a")
    for out in "c/v1", "c/v2":
        attestrum("seal", "c", "--out", out, "--store", "c/store")
    assert tree("c/v1") == tree("c/v2")
    attestrum("verify", "c/v2", "--corpus", "c")


CORPUS_FILE = """
[corpus]
name = "mix"

[[entry]]
source_url = "notes/a.bin"
modality = "text"
language = "English"
fetched_at = 2023-01-31

[[source]]
path = "web/*.jsonl"
content = "body"
source_type = "crawl"
map = { robots_disallow = "no" }

[[source]]
path = "private"
included = false
exclusion_reason = "contract ended"

[[exclude]]
where = "signals.robots_disallow"
reason = "robots.txt"

[[exclude]]
where = "size_bytes < 2 AND language = 'de'"
reason = "too short"
"""


@pytest.fixture
def described():
    put("c/notes/a.bin", "note")
    put("c/unnamed.txt", "x")
    save(
        "c/web/1.jsonl",
        [
            {"body": "kept"},
            {"body": "opted out", "no": "yes"},
            {"body": "x", "language": "de"},
            {"body": "y"},
        ],
    )
    save("c/web/deeper/2.jsonl", ONE)
    save("c/private/p.jsonl", [{"text": "secret", "included": True}])
    return put("c/corpus.toml", CORPUS_FILE)


def test_corpus_toml(sealed, described):
    rows = sealed(described.absolute(), "--license", "MIT")
    assert [
        (row["source_url"], row["included"], row["exclusion_reason"], row["source_type"])
        for row in rows
    ] == [
        ("notes/a.bin", True, None, None),
        ("web/1.jsonl#record=1", True, None, 0),
        ("web/1.jsonl#record=2", False, "robots.txt", 0),
        ("web/1.jsonl#record=3", False, "too short", 0),
        ("web/1.jsonl#record=4", True, None, 0),
        ("private/p.jsonl#record=1", False, "contract ended", None),
    ]
    assert (
        rows[0]["modality"],
        rows[0]["language"],
        rows[0]["fetched_at"],
        rows[0]["license_spdx"],
    ) == (0, "en", 1675123200000, "MIT")
    assert "3 stay included because an [[exclude]] filter met a missing label" in sealed.summary
    recipe = pq.read_metadata("out/manifest.parquet").metadata[b"attestrum.recipe"]
    assert (
        json.loads(recipe)["options"] == {"license_spdx": "MIT"}
        and b"robots.txt" in recipe
        and b"web" not in recipe
    )
    assert (
        sealed("c", "--license", "MIT") == rows and "2 not named in corpus.toml" in sealed.summary
    )


def test_excluded_documents_are_not_stored(attestrum, described):
    engine.seal(described, "out")
    attestrum("verify", "out", "--store", ".attestrum", "--corpus", "c")
    stored = b"".join(tree(".attestrum").values())
    assert b"kept" in stored and b"opted out" not in stored and b"secret" not in stored


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("language =", "langauge =", "entry 1: unknown key langauge. Did you mean language?"),
        ("[[exclude]]", "[[excludes]]", "unknown key excludes"),
        ('"crawl"', '"crawled"', "Did you mean crawl?"),
        ("size_bytes", "copies", "no column copies"),
        ("web/*.jsonl", "web/*.csv", "matches no file"),
        ("notes/a.bin", "notes/b.bin", "no such file"),
        ('name = "mix"', "name = mix", "not valid TOML"),
    ],
)
def test_a_slip_in_corpus_toml_is_named(refused, described, old, new, words):
    message = refused(put(described, CORPUS_FILE.replace(old, new, 1)), code=2)
    assert "corpus.toml" in message and words in message
