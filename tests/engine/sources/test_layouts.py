"""Layouts that describe themselves, written by their own writers and compared with their readers."""

import bz2
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from blake3 import blake3

from tests.support import TOOLS, corpora, tree
from tests.support.corpora import put, save

ONE = [{"text": "a"}]


def ids(contents):
    return sorted(
        blake3(one.encode() if isinstance(one, str) else one).digest() for one in contents
    )


def ids_in(rows):
    return sorted(row["document_id"] for row in rows)


def column(rows, name):
    return [row[name] for row in rows]


WITH_DATASETS = """
import json, datasets
def split(name, count):
    return datasets.Dataset.from_dict({"text": [f"{name} {n}" for n in range(count)]})
datasets.DatasetDict(train=split("old", 6), stale=split("stale", 2)).save_to_disk(
    "c", num_shards={"train": 3, "stale": 1})
datasets.DatasetDict(train=split("train", 5), test=split("test", 2)).save_to_disk(
    "c", num_shards={"train": 2, "test": 1})
saved = datasets.load_from_disk("c")
saved.map(lambda row: {"text": row["text"].upper()}).filter(lambda row: True).shuffle(seed=1)
print(json.dumps([text for part in datasets.load_from_disk("c").values() for text in part["text"]]))
"""


def test_a_dataset_saved_to_disk(sealed, refused):
    if not (TOOLS / "python" / "datasets").is_dir():
        pytest.skip("needs datasets; `make tools` installs it")
    settings = {"PYTHONPATH": str(TOOLS / "python"), "HF_HOME": "home", "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-c", WITH_DATASETS]
    texts = json.loads(subprocess.check_output(command, env=os.environ | settings))
    assert len(texts) == 7 and list(Path("c/train").glob("cache-*.arrow"))
    assert ids_in(sealed("c")) == ids(texts)
    assert ids_in(sealed("c", "--include", "*.arrow")) == ids(texts)
    assert ids_in(sealed(put("c.zip", corpora.zip_(tree("c"))))) == ids(texts)
    Path("c/train/data-00001-of-00002.arrow").unlink()
    assert "state.json: names train/data-00001-of-00002.arrow, which is missing" in refused("c")
    assert len(sealed("c", "--include", "test")) == 2


def test_only_a_saved_datasets_state_json_is_one(sealed):
    save("c/a.arrow", ONE)
    save("c/cache-0123456789abcdef.arrow", ONE)
    put("c/state.json", '{"step": 3}')
    assert len(sealed("c")) == 2
    put("c/state.json", '{"_data_files": [{"filename": "a.arrow"}]}')
    assert column(sealed("c"), "source_url") == ["a.arrow#record=1"]


def test_hive_partitions_are_fields(sealed):
    table = pa.table(
        {
            "text": ["good day", "guten Tag", "?"],
            "language": ["en", "de", None],
            "source": ["a/b c", "x=y", "z"],
            "year": [1, 2, 3],
        }
    )
    pq.write_to_dataset(table, "c", partition_cols=["language", "source", "year"])
    theirs = pyarrow.dataset.dataset("c", partitioning="hive").to_table().to_pylist()
    assert {
        row["document_id"]: (row["language"], row["source_dataset_id"]) for row in sealed("c")
    } == {ids([row["text"]])[0]: (row["language"], row["source"]) for row in theirs}
    assert "neither content nor label: year" in sealed.summary
    assert set(column(sealed("c", "--map", "source_dataset_id=year"), "source_dataset_id")) == {
        *"123"
    }


def test_a_records_own_field_comes_before_its_folders(sealed):
    save("c/language=de/a.jsonl", [{"text": "a", "language": "fr"}, {"text": "b"}])
    assert column(sealed("c"), "language") == ["fr", "de"]


def test_sparks_output(sealed):
    job = "0c9a2f1e-7b1d-4c55-9e0a-3d2f6b8a1c44"
    put(f"c/part-00000-{job}-c000.json", '{"text":"a"}\n{"text":"b"}\n')
    put(f"c/part-00001-{job}-c000.json", '{"text":"c"}\n')
    put(f"c/part-00002-{job}-c000.json")
    put(f"c/_temporary/0/_temporary/attempt_1/part-00003-{job}-c000.json", '{"text":"d"}\n' * 2)
    assert ids_in(sealed("c")) == ids("abc")
    put("c/_SUCCESS")
    assert ids_in(sealed("c")) == ids("abc") and "2 a job's marker" in sealed.summary
    assert ids_in(sealed("c", "--exclude", "part-00000*")) == ids("c")


def test_a_delta_table_is_its_last_version(sealed, refused):
    from deltalake import DeltaTable, write_deltalake

    def write(texts, **options):
        languages = [["en", "de"][number % 2] for number in range(len(texts))]
        rows = pa.table({"text": texts, "language": languages, "part": ["a b:%"] * len(texts)})
        write_deltalake("c", rows, partition_by=["language", "part"], **options)

    def compare():
        theirs = pa.table(DeltaTable("c").scan()).to_pylist()
        expected = sorted((ids([row["text"]])[0], row["language"]) for row in theirs)
        for globs in [], ["--exclude", "_delta_log"], ["--include", "*.parquet"]:
            rows = sealed("c", *globs)
            assert sorted((row["document_id"], row["language"]) for row in rows) == expected
        return len(theirs)

    write(["old", "older"])
    write(list("abcd"), mode="overwrite")
    DeltaTable("c").delete("text = 'a'")
    assert compare() == 3 and "not in the Delta table's last version" in sealed.summary
    DeltaTable("c").create_checkpoint()
    write(list("ef"), mode="append")
    DeltaTable("c").optimize.compact()
    for version in range(3):
        Path(f"c/_delta_log/{version:020}.json").unlink()
    assert compare() == 5
    assert len(sealed(put("c.tar", corpora.tar(tree("c"))))) == 5

    last = Path(f"c/_delta_log/{5:020}.json")
    vector = {"storageType": "i", "pathOrInlineDv": "x"}
    put(last, json.dumps({"add": {"path": "p.parquet", "deletionVector": vector}}))
    assert "a Delta table with deletion vectors" in refused("c", code=2)
    put(last, json.dumps({"add": {"path": "gone.parquet"}}))
    assert "gone.parquet, which is missing" in refused("c")
    put(last, '{"add": {"pa')
    assert "is not a sound part of a Delta log" in refused("c")
    last.rename(f"c/_delta_log/{7:020}.json")
    assert "lacks a version" in refused("c", code=2)


WIKI = b'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/"><page/></mediawiki>'


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"index.json": b'{"shards": [{"format": "mds"}]}', "s.mds.zstd": b"1"}, "MDS"),
        ({".hoodie/hoodie.properties": b"", "a": b"1"}, "Hudi"),
        ({"train/shard.00000.mds": b"1"}, "MDS"),
        ({"c4-train.tfrecord-00000-of-01024": b"1"}, "TFRecord"),
        ({"a.AVRO": b"1"}, "Avro"),
        ({"t/metadata/v1.metadata.json": b'{"format-version": 2}', "t/data/a": b"1"}, "Iceberg"),
        ({"dewiki-pages-articles1.xml-p1p9.bz2": bz2.compress(WIKI)}, "Wikipedia"),
        ({"dump.xml": b'<?xml version="1.0"?>\n' + WIKI}, "Wikipedia"),
    ],
)
def test_what_is_not_read_is_refused_by_name(sealed, refused, files, words):
    for name, content in files.items():
        put(f"c/{name}", content)
    for source in "c", put("c.tar", corpora.tar(files)):
        assert words in (message := refused(source, code=2)) and "--whole-files" in message
    assert len(sealed("c", "--whole-files")) == sum(name[0] != "." for name in files)


def test_files_that_only_look_like_those_are_sealed(sealed):
    for name in "index.json", "a.xml", "b.xml.bz2", "disc.mds", "metadata/a.metadata.json":
        put(f"c/{name}", '{"shards": 3}')
    assert len(sealed("c")) == 5


def test_img2dataset_and_webdataset(sealed):
    import webdataset

    samples = [
        {"key": f"{n:09}", "url": f"https://a.example/{n}.jpg", "license": "CC-BY-NC-4.0"}
        for n in range(3)
    ]
    save("c/00000.parquet", samples)
    put("c/00000_stats.json", json.dumps({"count": 3}, indent=4))
    with webdataset.TarWriter("c/00000.tar") as writer:
        for one in samples:
            key = one["key"]
            writer.write({"__key__": key, "jpg": key.encode(), "txt": f"a {key}", "json": one})
    with open("c/00000.tar", "rb") as stream:
        members = webdataset.tariterators.tar_file_expander([{"url": "", "stream": stream}])
        theirs = list(webdataset.tariterators.group_by_keys(members))
    expected = {
        (ids([sample[kind]])[0], json.loads(sample["json"])["url"], "CC-BY-NC-4.0")
        for sample in theirs
        for kind in ("jpg", "txt", "json")
    }

    def found(*arguments):
        rows = sealed(*arguments)
        return {(row["document_id"], row["source_url"], row["license_spdx"]) for row in rows}

    assert len(expected) == 9 and found("c") == expected == found("c/00000.tar")
    assert len(found("c", "--include", "*.jpg") & expected) == 3
    assert len(sealed("c", "--include", "*.parquet", "--content", "key")) == 3
    shutil.unpack_archive("c/00000.tar", "c/00000")
    Path("c/00000.tar").unlink()
    assert found("c") == expected


def test_a_broken_sidecar_is_said_and_a_lone_one_labels_nothing(sealed):
    for name, content in (
        ("a.jpg", "a"),
        ("a.json", '{"license": '),
        ("b.json", '{"license": "MIT"}'),
    ):
        put(f"c/{name}", content)
    assert column(sealed("c"), "license_spdx") == [None] * 3
    assert "sidecar that is broken or too large: a.jpg" in sealed.summary


@pytest.mark.parametrize("name", ["metadata.jsonl", "metadata.csv", "metadata.parquet"])
@pytest.mark.parametrize("field", ["file_name", "audio_file_name"])
def test_captions_are_documents_with_their_files_labels(sealed, name, field):
    put("c/a.wav", "a")
    put("c/b.wav", "b")
    rows = [
        {field: "a.wav", "transcription": " Hello. ", "license": "MIT", "speaker": "x"},
        {field: "b.wav", "transcription": None, "license": None, "speaker": "y"},
    ]
    save(f"c/{name}", rows)
    rows = sealed("c")
    assert ids_in(rows) == ids(["a", "b", " Hello. "])
    assert [(row["source_url"], row["license_spdx"], row["modality"]) for row in rows] == [
        ("a.wav", "MIT", 2),
        ("a.wav#transcription", "MIT", 0),
        ("b.wav", None, 2),
    ]
    assert "nor label: speaker" in sealed.summary and "2 sealed whole" in sealed.summary
    assert ids_in(sealed("c", "--content", "speaker")) == ids("abxy")
    assert ids_in(sealed("c", "--include", "b.*")) == ids("b")
    assert column(sealed("c", "--exclude", name), "license_spdx") == ["MIT", None]


def test_several_captions_and_several_files(sealed):
    for name in "abc":
        put(f"c/{name}.png", name)
    turns = [{"role": "user"}]
    rows = [
        {"file_names": ["a.png", "b.png"], "captions": ["one", "two"], "license": "MIT"},
        {"file_names": ["c.png"], "messages": turns},
    ]
    save("c/metadata.jsonl", rows)
    rows = sealed("c")
    assert ids_in(rows) == ids([*"abc", "one", "two", '[{"role":"user"}]'])
    assert column(rows, "license_spdx") == ["MIT"] * 4 + [None] * 2


def test_a_shard_that_is_called_metadata(sealed):
    save("c/metadata.jsonl", [{"text": "a", "source_file_name": "a.pdf"}])
    assert column(sealed("c"), "source_url") == ["metadata.jsonl#record=1"]


@pytest.mark.parametrize("source", [["c", "--include", "*.txt"], ["c/corpus.toml"]])
def test_metadata_labels_the_chosen_files_whatever_the_globs(attestrum, source):
    put("c/a.txt", "kept")
    put("c/b.txt", "opted out")
    put("c/c.log", "x")
    if len(source) == 1:
        put("c/corpus.toml", '[[source]]\npath = "*.txt"')
    rows = [
        {"file_name": name, "included": False, "text": "its caption"} for name in ("b.txt", "c.log")
    ]
    save("c/metadata.jsonl", rows)
    out = attestrum("seal", *source, "--out", "out").out
    assert "2 documents, not trained on" in out and "2 skipped" in out
    stored = b"".join(tree(".attestrum").values())
    assert b"kept" in stored and b"opted out" not in stored and b"its caption" not in stored


def test_a_row_that_matches_no_file(sealed, refused):
    put("c/a.jpg", "a")
    for fields in (
        {"included": "no"},
        {"robots_disallow": True},
        {"aipref_usage_pref": "train-ai=n"},
    ):
        save("c/metadata.jsonl", [{"file_name": "a.jpg"}, {"file_name": "b", **fields}])
        assert " b, but there is no such file" in refused("c")
    save("c/metadata.jsonl", [{"file_name": "b", "robots_disallow": False, "text": "lost"}])
    assert len(sealed("c")) == 1 and "1 metadata for no such file: b" in sealed.summary


def test_only_a_cards_own_name_is_skipped(sealed):
    cards = "README.md README_zh.md readme.txt README.en.md LICENSE LICENSE-APACHE-2.0 license.txt"
    kept = "LICENSE_01.JPG license_plate_01.jpg license_plate_02.txt patient_info_1.json readme.png"
    for name in [*cards.split(), *kept.split(), "street.jpg"]:
        put(f"c/{name}", name)
    save("c/metadata.csv", [{"file_name": "street.jpg", "license": "MIT"}])
    assert column(sealed("c"), "source_url") == [*kept.split(), "street.jpg"]
