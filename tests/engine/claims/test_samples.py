"""Samples, against a twin that hashes each id with the blake3 package."""

import json
import shlex
from random import Random

import polars as pl
import pytest
from blake3 import blake3

import attestrum_engine as engine
from attestrum_engine.base import limits
from attestrum_engine.query.rows import drawing
from tests.support import manifests


def rank(seed, digest):
    return blake3(b"\x01" + blake3(seed.encode()).digest() + digest).digest()


def naive_sample(rows, size, seed, by=None):
    """The positions in the input of the rows that are drawn, in the manifest's order."""
    buckets = {}
    for row in rows:
        buckets.setdefault(by and row[by], {}).setdefault(row["document_id"], row)
    drawn = {
        bucket[digest]["input_ordinal"]
        for bucket in buckets.values()
        for digest in sorted(bucket, key=lambda one: rank(seed, one))[:size]
    }
    return [row["input_ordinal"] for row in rows if row["input_ordinal"] in drawn]


def listed(run, column="input_ordinal"):
    return [json.loads(line)[column] for line in run.out.splitlines()]


@pytest.mark.parametrize("number", range(12))
@pytest.mark.slow(keep=2)
def test_a_sample_equals_its_twin(attestrum, small_pieces, monkeypatch, number):
    random = Random(number)
    small_pieces(random)
    monkeypatch.setattr(
        "attestrum_engine.query.rows.drawing.CHUNK_ROWS", random.choice([5, 17, 1000])
    )
    monkeypatch.setattr(
        "attestrum_engine.query.rows.drawing.WAITING_ROWS", random.choice([1, 1000])
    )
    old, new = manifests.write_versions(random)
    size, seed = random.choice([1, 2, 5, 10**30]), random.choice(["a", " Größe 7", "0"])
    by = [None, "language", "registered_domain", "modality"][number % 4]
    options = ["--sample", size, "--seed", seed, *(["--by", by] if by else [])]
    in_new = {row["document_id"] for row in new}
    for arguments, rows in [
        (["new.parquet"], new),
        (["new.parquet"], new),  # Now from the index.
        (["old.parquet", "--where", "included"], [row for row in old if row["included"]]),
        (
            ["old.parquet", "new.parquet", "--change", "removed"],
            [row for row in old if row["document_id"] not in in_new],
        ),
    ]:
        assert listed(attestrum("list", *arguments, *options)) == naive_sample(rows, size, seed, by)


def test_the_kernel_draws_the_same(attestrum, monkeypatch):
    monkeypatch.setattr("attestrum_engine.manifest.merkle.tree.KERNEL_FROM_LEAVES", 1)
    rows = manifests.in_order([manifests.row(number) for number in range(301)])
    manifests.write("m.parquet", rows)
    run = attestrum("list", "m.parquet", "--sample", 20, "--seed", "x")
    assert listed(run) == naive_sample(rows, 20, "x")
    assert "Drew 20 of 301 documents. None is marked yet." in run.err


def test_a_scopes_command_gives_its_rows(attestrum, demo):
    audit = engine.audit("v1", "v2")
    language = audit.columns.lens("language")
    english = audit.whole.in_bucket(language, "en").sampled(60, "it's $ome -seed")
    spread = audit.whole.counting("included").sampled(9, "s", "size_bytes")
    for scope in [
        english,
        english.of_version(old=True),
        english.changed("removed"),
        english.changed("added").counting("included"),
        english.filtered("small", audit.scope("size_bytes < 400 OR copies > 1").where),
        spread.counting("all").in_bucket(language, "en"),
        audit.whole.changed("removed").sampled(7, "s"),
        english.changed("added").sampled(2, "again"),
    ]:
        rows = audit.rows(scope)["input_ordinal"].to_list()
        assert rows and listed(attestrum(*shlex.split(scope.command(["v1", "v2"]))[1:])) == rows
        assert audit.total(scope).documents == len(rows)
        assert audit.breakdown("registered_domain", scope).total.documents == len(rows)


def test_each_version_draws_its_own(demo):
    audit = engine.audit("v1", "v2")
    for name, old in ("v1", True), ("v2", False):
        rows = audit.rows(audit.whole.sampled(30, "s").of_version(old=old))
        twin = naive_sample(manifests.read(f"{name}/manifest.parquet"), 30, "s")
        assert rows["input_ordinal"].to_list() == twin


def test_later_steps_only_narrow_a_sample(attestrum, demo):
    options = ["list", "v2", "--sample", 50, "--seed", "s"]
    rows = [json.loads(line) for line in attestrum(*options).out.splitlines()]
    german = [row["input_ordinal"] for row in rows if row["language"] == "de"]
    assert 0 < len(german) < 50
    assert listed(attestrum(*options, "--then", "language = 'de'")) == german


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--sample 0 --seed s", "at least one document"),
        ("--sample -3 --seed s", "at least one document"),
        ("--sample 5", "Give any text as --seed"),
        ("--sample 5 --seed ''", "needs a seed"),
        ("--sample 5 --seed \udcff", "not valid UTF-8"),
        ("--seed s", "--seed is for a sample"),
        ("--by language", "--by is for a sample"),
        ("--then included", "--then is for a sample"),
        ("--sample 5 --seed s --by langauge", "Did you mean language?"),
        ("--sample 101 --seed s", "at most 100 rows"),
        ("--sample 50 --seed s --by language", "a lens with fewer buckets"),
    ],
)
def test_what_is_no_sample_is_refused(attestrum, sealed_demo, monkeypatch, options, words):
    monkeypatch.setattr(limits, "SAMPLE_ROWS", 100)
    run = attestrum("list", sealed_demo / "v2", *shlex.split(options), code=2)
    assert words in run.err and not run.out


def test_hashes_that_begin_alike_are_told_apart(attestrum, monkeypatch):
    def hashed(seed, ids, count):
        return whole(seed, ids, count).with_columns(tail="head", head=pl.col("head") // 2**63)

    whole = drawing.hashed
    monkeypatch.setattr(drawing, "hashed", hashed)
    rows = manifests.in_order([manifests.row(number) for number in range(99)])
    manifests.write("m.parquet", rows)
    run = attestrum("list", "m.parquet", "--sample", 9, "--seed", "x")
    assert listed(run) == naive_sample(rows, 9, "x")
