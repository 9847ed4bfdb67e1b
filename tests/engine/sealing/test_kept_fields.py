"""seal --keep: which values go into fields.parquet, with what type, and what never does."""

import json
import os
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from blake3 import blake3

import attestrum_engine as engine
from tests.support.corpora import json_lines, put, save, tar, warc

TOKEN = "hf_" + "a1B2" * 9


def keeping(*fields):
    return [word for field in fields for word in ("--keep", field)]


def kept(folder="v1"):
    """In the order of the input."""
    ordinals = pq.read_table(f"{folder}/manifest.parquet")["input_ordinal"].to_numpy()
    return pq.ParquetFile(f"{folder}/fields.parquet").read().take(ordinals.argsort())


def records_of(values):
    return [{"text": f"document {n}", "x": value} for n, value in enumerate(values)]


@pytest.fixture
def seal(attestrum):
    def run(*arguments, out="v1", code=0):
        return attestrum("seal", *arguments, "--out", out, "--no-store", "--workers", 1, code=code)

    return run


@pytest.mark.parametrize(
    "name", ["a.jsonl", "a.jsonl.gz", "a.json", "a.csv", "a.tsv", "a.parquet", "a.arrow"]
)
def test_every_format_keeps_a_field_row_for_row(seal, name):
    records = [
        {"text": f"document {n % 7}", "author": f" writer {n}", "license": "mit", "other": "x"}
        for n in range(20)
    ]
    save(name, records)
    summary = seal(name, *keeping("author", "license")).out
    assert kept().to_pylist() == [{"author": one["author"], "license": "mit"} for one in records]
    assert set(pq.read_table("v1/manifest.parquet")["license_spdx"].to_pylist()) == {"MIT"}
    assert "neither content nor label: other\n" in summary
    assert "kept     author             100.0%  text" in summary

    footer = pq.read_metadata("v1/manifest.parquet").metadata
    assert json.loads(footer[b"attestrum.fields"]) == {
        "blake3": blake3(Path("v1/fields.parquet").read_bytes()).hexdigest(),
        "fields": [["author", "text"], ["license", "text"]],
    }
    assert json.loads(footer[b"attestrum.recipe"])["options"] == {"keep": ["author", "license"]}


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_nested_paths_and_records_without_the_field(seal, name):
    metas = [{"author": "a", "year": 1}, {"author": None, "year": 2}, None]
    save(name, [{"text": str(n), "meta": meta} for n, meta in enumerate(metas)])
    summary = seal(name, "--keep", "meta.author").out
    assert kept()["meta.author"].to_pylist() == ["a", None, None]
    assert "label: meta.year\n" in summary
    assert "Did you mean meta.author?" in seal(name, "--keep", "meta.autor", out="v2", code=2).err
    assert not Path("v2/manifest.parquet").exists()


def test_letter_case_matters_only_where_it_tells_kept_fields_apart(seal):
    save("a.jsonl", [{"text": "1", "Author": "A"}, {"text": "2", "author": "b"}])
    seal("a.jsonl", "--keep", "author")
    assert kept().to_pydict() == {"author": ["A", "b"]}
    seal("a.jsonl", *keeping("author", "Author"), out="v2")
    assert kept("v2").to_pydict() == {"Author": ["A", None], "author": [None, "b"]}


@pytest.mark.parametrize("name", ["metadata.jsonl", "metadata.parquet"])
def test_a_metadata_file_gives_fields_to_files_and_their_captions(seal, name):
    put("c/a.png", b"a"), put("c/b.png", b"b")
    save(f"c/{name}", [{"file_name": "a.png", "caption": "a cat", "by": {"id": 7}, "w": 0.5}])
    summary = seal("c", *keeping("by.id", "w")).out
    assert kept().to_pydict() == {"by.id": [7, 7, None], "w": [0.5, 0.5, None]}
    assert "unsealed" not in summary
    assert "would copy content" in seal("c", "--keep", "caption", out="v2", code=2).err


def test_sidecars_folders_and_headers(seal):
    sidecar = json.dumps({"width": 640, "caption": "a cat"}).encode()
    put("images/part=1/s.tar", tar({"0.jpg": b"a", "0.json": sidecar, "1.jpg": b"b"}))
    assert "unsealed" not in seal("images", *keeping("width", "part")).out
    assert kept().to_pydict() == {"part": ["1", "1", "1"], "width": [640, 640, None]}
    assert "would copy content" in seal("images", "--keep", "caption", out="no", code=2).err
    assert "Did you mean width?" in seal("images", "--keep", "widht", out="no", code=2).err

    save("shards/dump=x/a.jsonl", [{"text": "1"}, {"text": "2", "dump": "own"}])
    seal("shards", "--keep", "dump", out="v2")
    assert kept("v2")["dump"].to_pylist() == ["x", "own"]

    put("a.warc", warc("response", b"HTTP/1.1 200 OK\r\nServer: s\r\nLicense: MIT\r\n\r\npage"))
    seal("a.warc", *keeping("server", "License"), out="v3")
    assert kept("v3").to_pylist() == [{"License": "MIT", "server": "s"}]
    assert pq.read_table("v3/manifest.parquet")["license_spdx"].to_pylist() == [None]


def test_a_record_with_several_documents_gives_each_its_field(seal):
    save("a.parquet", [{"images": [b"a", b"b"], "n": 1}, {"images": [b"c"], "n": 2}])
    seal("a.parquet", "--keep", "n")
    assert kept()["n"].to_pylist() == [1, 1, 2]


def test_corpus_toml_keeps_for_all_and_for_one_source_and_excludes_by_them(seal, attestrum):
    for name in "ab":
        save(
            f"c/{name}.jsonl",
            [
                {"text": name + by, "by": by, "year": 1990 + 20 * n, "id": n}
                for n, by in enumerate("xy")
            ],
        )
    toml = """
        corpus = {keep = "by"}
        source = [{path = "a.jsonl", keep = ["year"]}, {path = "b.jsonl"}]
        exclude = [{where = "%s", reason = "asked"}]
    """
    put("c/corpus.toml", toml % "fields.by = 'y' OR CAST(fields.year AS int) < 2000")
    assert "1 stay included" in seal("c", "--keep", "id").out
    assert kept().to_pydict() == {
        "by": list("xyxy"),
        "id": [0, 1, 0, 1],
        "year": [1990, 2010, None, None],
    }
    rows = pq.read_table("v1/manifest.parquet").sort_by("input_ordinal")
    assert rows["included"].to_pylist() == [False, False, True, False]
    attestrum("verify", "v1", "--corpus", "c")
    for where in "fields.year < 2000", "fields.id = '1'":
        put("c/corpus.toml", toml % where)
        assert "each as text" in seal("c", out="v2", code=2).err


@pytest.mark.parametrize(
    ("content", "field"),
    [(None, "text"), (None, "TEXT"), ("doc.body", "doc"), ("doc", "doc.body")],
)
def test_content_is_never_kept(seal, content, field):
    save("a.jsonl", [{"text": "private", "doc": {"body": "private"}}])
    chosen = ["--content", content] if content else []
    assert "would copy content" in seal("a.jsonl", *chosen, "--keep", field, code=2).err
    assert not Path("v1/fields.parquet").exists()


def test_credentials_are_left_out(seal):
    url = "https://me:hunter2@a.example/p?id=1&token=abc"
    inner = {"links": [url], "password": "hunter2", "note": f'use "{TOKEN}"', "n": 1}
    save("a.parquet", [{"text": "a", "link": url, "inner": inner, "raw": url.encode()}])
    summary = seal("a.parquet", "--content", "text", *keeping("link", "inner", "raw")).out
    clean = "https://a.example/p?id=1"
    inner = {"links": [clean], "password": "[removed]", "note": 'use "[removed]"', "n": 1}
    assert kept().to_pylist() == [{"inner": inner, "link": clean, "raw": clean.encode()}]
    assert "left out of fields.inner (1 row), fields.link (1 row)" in summary


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([1, None, -(2**63), 2**63 - 1], pa.int64(), None),
        ([True, False], pa.bool_(), None),
        ([1.0, 2.0, 1e300, float("inf")], pa.float64(), None),
        ([2**53, 0.1], pa.float64(), None),
        ([2**53 + 1, 0.1], pa.string(), ["9007199254740993", "0.1"]),
        ([2**63, 10**30 + 1, 1], pa.string(), [str(2**63), str(10**30 + 1), "1"]),
        ([1, "a", True, 2.5, ["é"]], pa.string(), ["1", "a", "true", "2.5", '["é"]']),
        ([1, True], pa.string(), ["1", "true"]),
        (["a", float("nan"), "", "\ud800"], pa.string(), ["a", None, "", "\\ud800"]),
        ([["a"], [], None, ["b", None]], pa.list_(pa.string()), None),
        ([[1], [0.5]], pa.list_(pa.float64()), None),
        ([[1], ["a"]], pa.string(), ["[1]", '["a"]']),
        (
            [{"b": 1}, {"a": [True]}, None],
            pa.struct({"a": pa.list_(pa.bool_()), "b": pa.int64()}),
            [{"a": None, "b": 1}, {"a": [True], "b": None}, None],
        ),
        ([{f"k{n}": n} for n in range(300)], pa.string(), [f'{{"k{n}":{n}}}' for n in range(300)]),
        ([json.loads("[" * 40 + "]" * 40)], pa.string(), ["[" * 40 + "]" * 40]),
    ],
)
def test_the_type_holds_every_value(seal, values, kind, expected):
    put("a.jsonl", "".join(json.dumps(record) + "\n" for record in records_of(values)))
    seal("a.jsonl", "--keep", "x")
    assert (kept()["x"].type, kept()["x"].to_pylist()) == (kind, expected or values)


NOON = datetime(2020, 6, 1, 12, tzinfo=timezone(timedelta(hours=2)))
DECLARED = [
    pa.array([1, None], pa.int8()),
    pa.array([2**62, 0], pa.uint64()),
    pa.array([0.1, 3], pa.float32()),
    pa.array([Decimal("1.50"), Decimal("-0.01")], pa.decimal128(9, 2)),
    pa.array([date(1850, 1, 2), None]),
    pa.array([1_600_000_000_123_456_789, -1], pa.timestamp("ns")),
    pa.array([NOON, datetime(1, 1, 1, tzinfo=UTC)], pa.timestamp("us", "UTC")),
    pa.array([b"\xff\0", b""]),
    pa.array(
        [[{"at": NOON, "id": b"\xfe", "n": Decimal("1.5")}], []],
        pa.list_(
            pa.struct(
                {"at": pa.timestamp("ms", "UTC"), "id": pa.binary(), "n": pa.decimal128(4, 1)}
            )
        ),
    ),
]


def test_declared_types_are_kept_and_survive_a_merge(seal, attestrum):
    columns = {f"c{n}": column for n, column in enumerate(DECLARED)}
    pq.write_table(pa.table({"text": ["a", "b"], **columns}), "a.parquet")
    seal("a.parquet", "--content", "text", *keeping(*columns))
    assert kept().equals(pa.table(columns))
    attestrum("merge", "v1", "--out", "merged")
    assert Path("merged/fields.parquet").read_bytes() == Path("v1/fields.parquet").read_bytes()
    attestrum("verify", "v1", "--corpus", "a.parquet")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (pa.array([1], pa.int8()), pa.array([2], pa.uint32()), pa.array([1, 2])),
        (pa.array([2**64 - 1], pa.uint64()), pa.array([1]), pa.array([str(2**64 - 1), "1"])),
        (
            pa.array([NOON], pa.timestamp("ms", "+02:00")),
            pa.array([NOON], pa.timestamp("ns", "Asia/Tokyo")),
            pa.array([NOON, NOON], pa.timestamp("ns", "UTC")),
        ),
        (
            pa.array([NOON]),
            pa.array([datetime(2020, 1, 1)]),
            pa.array(["2020-06-01T10:00:00Z", "2020-01-01T00:00:00"]),
        ),
        (
            pa.array([datetime(1500, 1, 1)]),
            pa.array([1], pa.timestamp("ns")),
            pa.array(["1500-01-01T00:00:00", "1970-01-01T00:00:00.000000001"]),
        ),
        (
            pa.array(["a"]).dictionary_encode(),
            pa.array(["b"], pa.large_string()),
            pa.array(["a", "b"]),
        ),
    ],
)
def test_shards_that_declare_different_types(seal, first, second, expected):
    os.mkdir("c")
    for name, column in ("a", first), ("b", second):
        pq.write_table(pa.table({"text": [name], "x": column}), f"c/{name}.parquet")
    seal("c", "--keep", "x")
    assert kept()["x"].combine_chunks().equals(expected)


VALUES = [
    *(None, 1, -7, 2**60, 2**70, 0.5, 3.0, -0.0, 1e22, True, "a", "1", "long " * 200),
    *([], [1], [0.5], ["a"], [None], {}, {"a": 1}, {"a": 2.0, "b": None}, {"b": [{"c": "d"}]}),
]


@pytest.mark.parametrize("seed", range(25))
def test_the_bytes_depend_on_neither_the_cut_nor_a_merge(seed, small_pieces, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr("attestrum_engine.sealing.fields_file.GROUP_BYTES", 150)
    names, options = [], engine.Options(keep=("x", "shard"))
    near = chance.randrange(len(VALUES))
    for shard in range(3):
        pool = chance.sample(VALUES[max(0, near - 2) : near + 3], 2)
        values = [next(one for one in pool if one is not None), *chance.choices(pool, k=12)]
        records = [{"text": str(chance.randrange(20)), "x": one, "shard": shard} for one in values]
        names.append(put(f"{shard}.jsonl", json_lines(records)))
    engine.seal(names, "whole", options, store=None, workers=1)

    small_pieces(chance)
    monkeypatch.setattr("attestrum_engine.sources.formats.json_lines.BLOCK_RECORDS", 3)
    with ThreadPoolExecutor(3) as threads:
        engine.seal(names, "cut", options, store=None, workers=3, executor=threads)
    for shard, name in enumerate(names):
        engine.seal(name, f"s{shard}", options, store=None, workers=1)
    engine.merge(["s0", "s1"], "two")
    engine.merge(["two", "s2"], "merged")
    assert (
        len({Path(one, "fields.parquet").read_bytes() for one in ("whole", "cut", "merged")}) == 1
    )
    assert kept("merged")["shard"].to_pylist() == [0] * 13 + [1] * 13 + [2] * 13


def test_merging_shards_with_other_fields_or_none(seal, attestrum):
    for name, fields in ("a", ["x"]), ("b", []), ("c", ["y"]):
        save(f"{name}.jsonl", [{"text": name, "x": 1, "y": "z"}])
        seal(f"{name}.jsonl", *keeping(*fields), out=name)
    attestrum("merge", "a", "b", "c", "--out", "v1")
    assert kept().to_pydict() == {"x": [1, None, None], "y": [None, None, "z"]}
    os.remove("c/fields.parquet")
    assert "c/fields.parquet: is missing" in attestrum("merge", "a", "c", "--out", "v2", code=1).err


def test_force_removes_stale_fields_and_nothing_of_the_users(seal):
    save("a.jsonl", records_of([1]))
    for damage in None, b"damaged":
        seal("a.jsonl", "--keep", "x", "--force")
        if damage:
            put("v1/fields.parquet", damage)
        seal("a.jsonl", "--force")
        assert sorted(os.listdir("v1")) == ["manifest.parquet", "merkle.root"]
    own = save("v1/fields.parquet", records_of([2])).read_bytes()
    assert "did not write it" in seal("a.jsonl", "--force", code=2).err
    assert Path("v1/fields.parquet").read_bytes() == own


def test_a_seal_inside_its_corpus_is_no_part_of_the_next(seal):
    save("c/a.jsonl", records_of([1]))
    seal("c", "--keep", "x", out="c/v1")
    assert "sealed 1 document " in seal("c", "--keep", "x", out="v2").out
