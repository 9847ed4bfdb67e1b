"""Kept fields after the seal: verified, signed, downloaded, filtered, listed and broken down."""

import csv
import io
import json
import os
import shlex
import shutil
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import attestrum_engine as engine
from attestrum_engine.query import searched
from tests.support.corpora import put, save

RECORDS = [{"text": f"document {n}", "author": "abc"[n % 3], "year": 2000 + n} for n in range(6)]
ODD = [
    "Author",
    "author",
    "a b",
    'say "x"',
    "it's",
    "^x$",
    "*",
    "=1+1",
    "row",
    "é.x",
    "from",
    "_id",
]
NOON = datetime(2020, 6, 1, 12, 0, 0, 123456, tzinfo=UTC)
KINDS = {
    "label": pa.array(["it's", "", "[b]\n", None]),
    "long": pa.array(["é(" * 250, "é(" * 251, "a\n" * 400, "é(" * 251]),
    "count": pa.array([1, -(2**63), 1, None]),
    "score": pa.array([0.1, float("inf"), -0.0, 0.0], pa.float32()),
    "price": pa.array([Decimal("1.10"), Decimal("1.10"), Decimal("2.00"), None]),
    "flag": pa.array([True, False, True, None]),
    "at": pa.array([NOON, NOON.replace(year=1900), NOON.replace(month=7), None]),
    "day": pa.array([date(2020, 1, 2), date(2021, 1, 2), date(2020, 1, 2), None]),
    "raw": pa.array([b"\xff\0", b"", b"\xff\0", None]),
    "tags": pa.array([["a", "b"], [], ["a", "b"], None]),
    "by": pa.array([{"at": NOON, "id": b"\xff", "n": 1}, {"n": 2}, {"n": 2}, None]),
}


def seal(source, out, *fields):
    options = engine.Options(keep=fields, content=("text",))
    engine.seal(source, out, options, store=None, workers=1, force=True)


def listed(attestrum, *arguments):
    return [json.loads(line) for line in attestrum("list", *arguments).out.splitlines()]


@pytest.fixture
def v1():
    seal(save("a.jsonl", RECORDS), "v1", "author", "year")


@pytest.fixture
def kinds():
    pq.write_table(pa.table({"text": list("wxyz"), **KINDS}), "kinds.parquet")
    seal("kinds.parquet", "kinds", *KINDS)


def test_a_signature_covers_the_fields(attestrum, v1):
    attestrum("keygen", "--out", "k")
    signed = attestrum("sign", "v1", "--key", "k.key")
    assert "ot covered" not in signed.out + signed.err
    for given in ["v1"], ["v1/manifest.parquet", "v1/fields.parquet"]:
        verdict = json.loads(attestrum("verify", *given, "--key", "k.pub", "--json").out)
        assert (verdict["verdict"], verdict["not_covered"]) == ("signed", [])
    assert "author (text) · year (integer)" in attestrum("inspect", "v1").out

    seal(save("b.jsonl", [one | {"author": "a"} for one in RECORDS]), "v2", "author", "year")
    shutil.copy("v2/fields.parquet", "v1")
    assert "is not the file" in attestrum("verify", "v1", "--key", "k.pub", code=6).out
    attestrum("sign", "v1", "--key", "k.key", "--force", code=6)
    for command in ["list"], ["inspect"], ["merge", "--out", "m"]:
        assert "is not the file" in attestrum(*command, "v1", code=6).err
    os.remove("v1/fields.parquet")
    os.remove("v1/bundle.sigstore.json")
    assert "is missing" in attestrum("verify", "v1", "--corpus", "a.jsonl", code=6).out
    assert "is missing" in attestrum("list", "v1", code=1).err
    assert len(listed(attestrum, "v1", "--columns", "document_id")) == 6


def test_a_fields_file_that_the_manifest_does_not_name_is_not_covered(attestrum, v1):
    seal("a.jsonl", "plain")
    shutil.copy("v1/fields.parquet", "plain")
    assert "Not covered: plain/fields.parquet" in attestrum("verify", "plain").out


@pytest.mark.parametrize("folder", ["v1", "merged"])
def test_the_corpus_must_give_the_same_fields(attestrum, v1, folder):
    attestrum("merge", "v1", "--out", "merged")
    check = "verify", folder, "--corpus", "a.jsonl"
    assert "unsealed" not in attestrum(*check).out
    save("a.jsonl", [RECORDS[0] | {"author": "z"}, *RECORDS[1:]])
    assert "in fields.author, 1 labelled differently" in attestrum(*check, code=6).out
    save("a.jsonl", [{"text": one["text"], "author": one["author"]} for one in RECORDS])
    assert "in fields.year, 6 labelled differently" in attestrum(*check, code=6).out
    save("a.jsonl", [one | {"year": str(one["year"])} for one in RECORDS])
    assert "year is text in the corpus" in attestrum(*check, code=6).out
    save("a.jsonl", RECORDS[1:])
    assert "1 missing from the corpus" in attestrum(*check, code=6).out


def test_no_output_replaces_the_fields(attestrum, v1):
    seal("a.jsonl", "v2")
    before = Path("v1/fields.parquet").read_bytes()
    for version in "v1", "v2":
        attestrum("list", version, "--out", "v1/fields.parquet", code=2)
    assert Path("v1/fields.parquet").read_bytes() == before
    for _ in range(2):  # Elsewhere it is a name like any other.
        attestrum("list", "v1", "--out", "fields.parquet")


def test_a_sealed_folder_at_a_url(attestrum, v1, web):
    for url in f"{web.url}/v1", f"{web.url}/v1/manifest.parquet":
        assert len(listed(attestrum, url, "--where", "fields.author = 'a'")) == 2
        assert "passed   fields.parquet" in attestrum("verify", url).out
    os.remove("v1/fields.parquet")
    assert f"{web.url}/v1/fields.parquet: is missing" in attestrum("list", url, code=1).err


def test_filters_lists_and_policies(attestrum, v1):
    where = "--where", "fields.author = 'a' AND fields.YEAR > 2000"
    [row] = listed(attestrum, "v1", *where)
    assert (row["source_url"], row["fields.year"]) == ("a.jsonl#record=4", 2003)
    assert listed(attestrum, "v1", *where, "--columns", "fields.year") == [{"fields.year": 2003}]
    assert "fields.author?" in attestrum("list", "v1", "--where", "fields.autor = 'a'", code=2).err
    for most, code in (2, 0), (1, 9):
        put("p.toml", f'[[rule]]\nname = "r"\nwhere = "fields.author = \'a\'"\nmax = {most}\n')
        attestrum("v1", "--export", f"out{code}", "--policy", "p.toml", code=code)


def test_odd_names(attestrum):
    records = [{"text": str(n), **{name: f"{name} {n}" for name in ODD}} for n in range(3)]
    seal(save("a.jsonl", records), "v1", *ODD)
    attestrum("merge", "v1", "--out", "merged")
    attestrum("verify", "v1", "--corpus", "a.jsonl")
    audit = engine.audit("merged")
    for name in ODD:
        column, quoted = f"fields.{name}", name.replace('"', '""')
        rows = listed(
            attestrum, "v1", "--where", f"fields.\"{quoted}\" LIKE '%1'", "--columns", column
        )
        assert rows == [{column: f"{name} 1"}]
        assert searched(audit, audit.whole, f'fields."{quoted}" IS NULL', lambda _: None)[1]
        buckets = audit.breakdown(column, audit.whole).buckets("documents")
        assert [one.key for one in buckets] == [f"{name} {n}" for n in range(3)]
    attestrum("list", "v1", "--out", "rows.csv")
    rows = list(csv.DictReader(io.StringIO(Path("rows.csv").read_text())))
    assert {row["fields.=1+1"] for row in rows} == {f"'=1+1 {n}" for n in range(3)}


@pytest.mark.parametrize(
    "path", ["meta.author", "a.b.c.d.e", "from", "end", "date", "_id", "作者", "1", "null", "E"]
)
def test_a_path_needs_no_quotes(attestrum, path):
    records = []
    for n in range(3):
        record = n
        for name in reversed(path.split(".")):
            record = {name: record}
        records.append({"text": str(n), **record})
    seal(save("a.jsonl", records), "v1", path)
    where = f"fields.{path}=1 OR FIELDS.{path}::text IN ('2')"
    assert len(listed(attestrum, "v1", "--where", where)) == 2
    audit = engine.audit("v1")
    scope, is_sql = searched(audit, audit.whole, f"fields.{path} > 0", lambda _: None)
    assert is_sql and audit.total(scope).documents == 2


def test_every_kind_in_every_output(attestrum, kinds):
    first = "--where", "input_ordinal = 0"
    [row] = listed(attestrum, "kinds", *first)
    assert {name: row[f"fields.{name}"] for name in KINDS} == {
        "label": "it's",
        "long": "é(" * 250,
        "count": 1,
        "score": 0.1,
        "price": "1.10",
        "flag": True,
        "at": "2020-06-01T12:00:00.123456Z",
        "day": "2020-01-02",
        "raw": "ff00",
        "tags": ["a", "b"],
        "by": {"at": "2020-06-01T12:00:00.123456+00:00", "id": "ff", "n": 1},
    }
    attestrum("list", "kinds", *first, "--out", "rows.csv")
    [cells] = csv.DictReader(io.StringIO(Path("rows.csv").read_text()))
    assert json.loads(cells["fields.tags"]) == ["a", "b"]
    assert json.loads(cells["fields.by"]) == row["fields.by"]
    attestrum("list", "kinds", "--out", "rows.parquet")
    rows = pq.read_table("rows.parquet").sort_by("input_ordinal")
    for name in KINDS.keys() - {"raw", "by"}:
        assert rows[f"fields.{name}"].to_pylist() == KINDS[name].to_pylist()


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.slow(keep=3)
def test_each_bucket_offers_the_command_that_gives_its_rows(attestrum, kinds, name):
    audit = engine.audit("kinds")
    scopes, values = [audit.whole], KINDS[name].to_pylist()
    for _ in range(3 if name in ("at", "day") else 1):
        narrower = []
        for scope in scopes:
            breakdown = audit.breakdown(f"fields.{name}", scope)
            for bucket in breakdown.buckets("documents"):
                narrower.append(scope.in_bucket(breakdown.lens, bucket.key))
                rows = listed(attestrum, *shlex.split(narrower[-1].command(["kinds"]))[2:])
                assert len(rows) == bucket.weight.documents == len(audit.rows(narrower[-1]))
        scopes = narrower
    assert sorted(audit.total(one).documents for one in scopes) == sorted(
        map(values.count, (one for n, one in enumerate(values) if values.index(one) == n))
    )


def test_two_versions_that_keep_different_things(attestrum, v1, kinds):
    seal(
        save("b.jsonl", [{"text": "new", "year": "unknown", "pages": 3}, RECORDS[0]]),
        "v2",
        "year",
        "pages",
    )
    columns = "--columns", "fields.author,fields.pages,fields.year"
    added = listed(attestrum, "v1", "v2", "--change", "added", *columns)
    assert added == [{"fields.author": None, "fields.pages": 3, "fields.year": "unknown"}]
    removed = listed(
        attestrum, "v1", "v2", "--change", "removed", "--where", "fields.year = '2001'", *columns
    )
    assert removed == [{"fields.author": "b", "fields.pages": None, "fields.year": 2001}]
    audit = engine.audit("v1", "v2")
    counts = Counter(
        {
            one.key: one.weight.documents
            for one in audit.breakdown("fields.author", audit.whole).buckets("documents")
        }
    )
    assert counts == {None: 2}

    seal(save("c.jsonl", [{"text": "w", **dict.fromkeys(KINDS, "text")}]), "v3", *KINDS)
    audit = engine.audit("kinds", "v3")
    for name in KINDS:
        assert audit.breakdown(f"fields.{name}", audit.scope(old=True)).total.documents == 4
    assert len(listed(attestrum, "kinds", "v3", "--old")) == 4
