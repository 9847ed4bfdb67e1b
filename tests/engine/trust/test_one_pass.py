"""The pass that checks a manifest also gives what its reports are made from."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import attestrum_engine as engine
from attestrum_engine.manifest.merkle.tree import MerkleTree
from attestrum_engine.manifest.reader import Manifest
from tests.support import manifests


@pytest.fixture
def roots_taken(monkeypatch):
    """Each first pass ends by taking a root."""
    taken, root = Counter(), MerkleTree.root

    def counting(tree):
        taken[found := root(tree)] += 1
        return found

    monkeypatch.setattr(MerkleTree, "root", counting)
    return taken


def rewrite(path, column, change):
    table = pq.read_table(path)
    field = table.schema.field(column)
    values = pa.array(change(table[column].to_pylist()), field.type)
    table = table.set_column(table.schema.get_field_index(column), field, values)
    with pq.ParquetWriter(path, table.schema) as writer:
        writer.add_key_value_metadata(table.schema.metadata or {})
        writer.write_table(table)


@pytest.mark.parametrize(
    ("making", "given"),
    [
        ("compose --manifest v2 --out out", "v2"),
        ("v1 v2 --export out", "v1 v2"),
        ("v1 v2 --export out --policy policy.toml", "v1 v2 --policy policy.toml"),
        ("disclose v2 --template eu --out out", "v2"),
    ],
)
def test_verify_makes_one_pass_over_each_manifest(demo, attestrum, roots_taken, making, given):
    attestrum(*making.split(), code=None)
    roots_taken.clear()
    verdict = json.loads(attestrum("verify", "out", *given.split(), "--json", code=None).out)
    assert {one["outcome"] for one in verdict["checks"] if one["name"] == "report"} == {"passed"}
    versions = [name for name in given.split() if name in ("v1", "v2")]
    assert roots_taken == {Path(name, "merkle.root").read_text().strip(): 1 for name in versions}


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize(
    ("column", "change", "check"),
    [
        ("document_id", lambda values: values[::-1], "order"),
        ("modality", lambda values: [*values[:-1], 99], "columns"),
        ("occurrence_index", lambda values: [one + 1 for one in values], "occurrence_index"),
    ],
)
def test_a_fault_is_laid_to_the_manifest_that_has_it(
    demo, attestrum, version, column, change, check
):
    attestrum("v1", "v2", "--export", "out")
    rewrite(f"{version}/manifest.parquet", column, change)
    checks = json.loads(attestrum("verify", "out", "v1", "v2", "--json", code=None).out)["checks"]
    failed = [(one["file"], one["name"]) for one in checks if one["outcome"] == "failed"]
    assert failed == [(f"{version}/manifest.parquet", check)]
    assert {one["outcome"] for one in checks if one["name"] == "report"} == {"not run"}


def test_a_manifest_is_read_again_once_verify_is_done(demo, attestrum, roots_taken):
    attestrum("compose", "--manifest", "v2", "--out", "out")
    manifest = Manifest("v2")
    roots_taken.clear()
    assert not engine.verify(["out", manifest]).failures
    assert roots_taken[engine.compose(manifest).root] == 2


def test_a_pair_does_not_abridge_what_one_version_spells_out(attestrum, monkeypatch):
    monkeypatch.setattr("attestrum_engine.base.limits.LONG_LABEL_CHARACTERS", 1000)
    for number, name in enumerate(["old", "new"]):
        rows = manifests.in_order([manifests.row(number, license_spdx=name * 250)])
        manifests.write(f"{name}.parquet", rows)
    attestrum("old.parquet", "new.parquet", "--export", "both")
    attestrum("compose", "--manifest", "new.parquet", "--out", "one")
    attestrum("disclose", "new.parquet", "--template", "ab2013", "--out", "form")
    assert "(abridged)" in Path("both/report.json").read_text()
    assert "new" * 250 in Path("one/report.json").read_text()
    assert "new" * 250 in Path("form/ab2013.json").read_text()
    attestrum("verify", "both", "form", "old.parquet", "new.parquet")


def test_a_manifest_that_is_replaced_after_its_pass_is_not_signed(demo, attestrum, monkeypatch):
    root = MerkleTree.root

    def replacing(tree):
        shutil.copy("v1/manifest.parquet", "v2/manifest.parquet")
        return root(tree)

    attestrum("keygen", "--out", "release")
    monkeypatch.setattr(MerkleTree, "root", replacing)
    ran = attestrum("sign", "v2", "--key", "release.key", "--out", "bundle.json", code=1)
    assert "changed while it was open" in ran.err
    assert not Path("bundle.json").exists()
