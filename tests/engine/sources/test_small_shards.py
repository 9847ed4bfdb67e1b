"""Small shards are labelled together, and must come out as if each were read alone."""

import csv
import json
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import attestrum_engine as engine
from attestrum_engine.sealing import batching

VALUES = ["https://a.example.org/1", "https://u:p@b.co.uk/", "en", "MIT", "", " ", None, None]
FIELDS = [
    ["url", "language"],
    ["URL", "language"],
    ["url", "URL"],
    ["meta/url", "meta/license"],
    ["meta/URL", "meta/license"],
    ["meta.url", "meta/url"],
]


def record(random, fields, is_flat):
    row = {"text": f"text {random.randrange(200)}"}
    for field in fields:
        outer, _, inner = field.rpartition("/")
        (row.setdefault(outer, {}) if outer and not is_flat else row)[inner] = random.choice(VALUES)
    return row


def write(path, rows):
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif path.suffix == ".csv":
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows))
    else:
        path.write_text("\n".join(map(json.dumps, rows)))


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".csv", ".parquet"])
def test_joined_shards_give_the_bytes_of_shards_read_alone(attestrum, monkeypatch, suffix):
    random, fields, counts = Random(suffix), FIELDS[0], []
    Path("c").mkdir()
    for number in range(90):
        fields = random.choice(FIELDS) if random.random() < 0.3 else fields
        rows = [record(random, fields, suffix == ".csv") for _ in range(random.randint(2, 4))]
        write(Path(f"c/{number:02}{suffix}"), rows)
    joined = batching.joined
    monkeypatch.setattr(batching, "joined", lambda some: counts.append(len(some)) or joined(some))
    attestrum("seal", "c", "--keep", "language", "--out", "joined")
    assert max(counts) > 2
    monkeypatch.setattr(batching, "as_small", lambda documents: None)
    attestrum("seal", "c", "--keep", "language", "--out", "alone")
    for path in Path("alone").iterdir():
        assert path.read_bytes() == Path("joined", path.name).read_bytes()


def test_a_bad_label_is_named_by_its_own_shard_and_record(attestrum):
    Path("c").mkdir()
    for number in range(5):
        rows = [
            {"text": "a", "included": "maybe" if (number, row) == (2, 1) else "true"}
            for row in range(3)
        ]
        write(Path(f"c/{number}.jsonl"), rows)
    assert "2.jsonl: record 2: included" in attestrum("seal", "c", "--out", "v", code=1).err


def test_damaged_text_is_named_by_its_own_shard(attestrum):
    Path("c").mkdir()
    for number, url in enumerate([b"a", b"\xff", b"c"]):
        table = pa.table({"text": ["a"], "url": pa.array([url]).view(pa.string())})
        pq.write_table(table, f"c/{number}.parquet")
    assert "1.parquet: is damaged" in attestrum("seal", "c", "--out", "v", code=1).err


def test_each_source_keeps_its_own_defaults(sealed):
    for name in "ab":
        write(Path(f"{name}.jsonl"), [{"text": name}])
    Path("corpus.toml").write_text(
        '[[source]]\npath = "a.jsonl"\nlanguage = "en"\n[[source]]\npath = "b.jsonl"\nlanguage = "fr"\n'
    )
    assert [row["language"] for row in sealed("corpus.toml")] == ["en", "fr"]


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
@pytest.mark.parametrize("records_a_shard", [1, 2])
@pytest.mark.parametrize(
    ("first", "second", "unsealed"),
    [
        ({"url": "", "meta": {"url": "a"}}, {"url": "b", "meta": {"url": "c"}}, "meta"),
        ({"url": "", "meta": {"url": "a"}}, {"url": "b", "meta": {"url": ""}}, None),
        (
            {"meta": {"dump": "CC", "date": "2020-01-01", "url": "a"}},
            {"meta": {"dump": "", "date": "2021-01-01", "url": "b"}},
            "meta.date",
        ),
    ],
)
def test_a_field_is_unsealed_even_if_another_record_is_labelled_by_it(
    suffix, records_a_shard, first, second, unsealed
):
    Path("c").mkdir()
    rows = [{"text": "one"} | first, {"text": "two"} | second]
    for start in range(0, 2, records_a_shard):
        write(Path(f"c/{start}{suffix}"), rows[start : start + records_a_shard])
    fields = engine.seal("c", "v", store=None).skipped.fields
    assert unsealed in fields if unsealed else fields == []


@pytest.mark.parametrize("other", [[{"url": "b"}], "a remark", 7])
def test_a_field_is_unsealed_where_it_is_no_object(attestrum, other):
    Path("c").mkdir()
    write(Path("c/0.jsonl"), [{"text": "a", "meta": {"url": "a"}}, {"text": "b", "meta": other}])
    assert "neither content nor label: meta\n" in attestrum("seal", "c", "--out", "v").out
