"""A label may be a licence's whole text, so batches and row groups are bounded in bytes too."""

import json
import re
from collections import Counter
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from blake3 import blake3

import attestrum_engine as engine
from attestrum_engine.base.names import SCHEMA_VERSION, VERSION_KEY
from attestrum_engine.manifest import writer
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.schema import SCHEMA
from tests.support import manifests
from tests.support.corpora import save
from tests.support.manifests import in_order, row

ENCODINGS = {
    "plain": lambda path: {"use_dictionary": False},
    "dictionary": lambda path: {},
    "dictionary, then plain": lambda path: {"dictionary_pagesize_limit": 9000},
    "shared prefixes": lambda path: {
        "use_dictionary": False,
        "column_encoding": {path: "DELTA_BYTE_ARRAY"},
    },
}


def text(number, length=4000):
    return f"Terms {number}: ".ljust(length, "x")


def written_by_another_tool(rows, **options):
    with pq.ParquetWriter("m.parquet", SCHEMA, **options) as file:
        file.write_table(pa.Table.from_pylist(rows, SCHEMA))
        file.add_key_value_metadata({VERSION_KEY: SCHEMA_VERSION})
    return Manifest("m.parquet")


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("path", ["license_spdx", "source_url", "signals.rsl_permits"])
@pytest.mark.parametrize("distinct", [1, 4000])
@pytest.mark.slow(keep=3)
def test_one_large_row_group_is_read_in_small_batches(encoding, path, distinct):
    def labels(number):
        value = text(number % distinct) if number >= 2000 else "short"
        return {"signals": {"rsl_permits": value}} if "." in path else {path: value}

    rows = in_order(row(number, **labels(number)) for number in range(6000))
    manifest = written_by_another_tool(rows, **ENCODINGS[encoding](path))
    assert manifest.has_long_labels
    for dictionaries in (), ["license_spdx"]:
        read = manifest.batches(dictionaries=dictionaries, batch_bytes=1 << 20)
        batches = [batch for batch, _ in read]
        assert max(batch.nbytes for batch in batches) < 3 << 20  # Of 16 MB.
        assert [one for batch in batches for one in batch.to_pylist()] == rows
        kinds = {pa.types.is_dictionary(batch["license_spdx"].type) for batch in batches}
        assert kinds == {bool(dictionaries)}


@pytest.mark.parametrize("encoding", ["plain", "dictionary"])
def test_ordinary_labels_are_read_in_whole_batches(encoding):
    rows = in_order(row(number, source_url=text(number, 200)) for number in range(3000))
    manifest = written_by_another_tool(rows, **ENCODINGS[encoding](None))
    assert not manifest.has_long_labels
    assert [len(batch) for batch, _ in manifest.batches()] == [3000]


@pytest.mark.parametrize("seed", range(4))
def test_row_groups_are_cut_by_bytes_however_rows_arrive(monkeypatch, seed):
    monkeypatch.setattr(writer, "GROUP_ROWS", 40)
    monkeypatch.setattr(writer, "GROUP_BYTES", 20_000)
    random = Random(seed)
    sizes = random.choices([0, 10, 5000, 30_000], [50, 50, 6, 1], k=500)
    rows = in_order(
        row(number, {"rsl_permits": "é" * (size // 5)}, exclusion_reason="x" * (size * 3 // 5))
        for number, size in enumerate(sizes)
    )
    groups = [[]]
    for size in sizes:
        if groups[-1] and (len(groups[-1]) == 40 or sum(groups[-1]) + size > 20_000):
            groups.append([])
        groups[-1].append(size)
    files = set()
    for step in 1, 37, 500:
        parts = [pa.Table.from_pylist(rows[at : at + step], SCHEMA) for at in range(0, 500, step)]
        writer.write_manifest(Path("m.parquet"), parts, 500, "{}")
        files.add(Path("m.parquet").read_bytes())
    assert len(files) == 1
    found = pq.read_metadata("m.parquet").to_dict()["row_groups"]
    assert [group["num_rows"] for group in found] == list(map(len, groups))
    assert manifests.read("m.parquet") == rows


def test_shards_with_long_labels_merge_into_one_seal(attestrum, monkeypatch):
    monkeypatch.setattr("attestrum_engine.sealing.runs.BATCH_BYTES", 10_000)
    names = [f"s{shard}" for shard in range(5)]
    for name in names:
        records = [{"text": f"{n}", "url": name, "license": text(n)} for n in range(30)]
        attestrum("seal", save(f"{name}.jsonl", records), "--out", name)
    attestrum("merge", *names, "--out", "merged")
    attestrum("seal", *(f"{name}.jsonl" for name in names), "--out", "whole")
    assert manifests.read("merged/manifest.parquet") == manifests.read("whole/manifest.parquet")


def licences(path):
    lens = engine.compose(path).everything.lenses["license_spdx"]
    return {label: weight.documents for label, weight in lens.items()}


def test_reports_abridge_long_labels_only_when_they_are_too_many(attestrum, monkeypatch):
    labels = ["MIT", *(text(number % 20) for number in range(50))]
    manifests.write("a.parquet", in_order(row(n, license_spdx=x) for n, x in enumerate(labels)))
    monkeypatch.setattr("attestrum_engine.base.limits.LONG_LABEL_CHARACTERS", 80_000)
    assert licences("a.parquet") == Counter(labels)

    monkeypatch.setattr("attestrum_engine.base.limits.LONG_LABEL_CHARACTERS", 79_999)
    digests = [blake3(label.encode()).hexdigest() for label in labels[1:]]
    short = [f"Terms {n % 20}: [4000 bytes, BLAKE3 {x} (abridged)]" for n, x in enumerate(digests)]
    for batch_rows in 1, 7, 100:
        monkeypatch.setattr("attestrum_engine.manifest.reader.BATCH_ROWS", batch_rows)
        assert licences("a.parquet") == Counter(["MIT", *short])

    labels[5], labels[6] = labels[5][:-1] + "y", short[5]
    manifests.write("b.parquet", in_order(row(n, license_spdx=x) for n, x in enumerate(labels)))
    attestrum("a.parquet", "b.parquet", "--export", "out")
    attestrum("verify", "out", "a.parquet", "b.parquet")
    assert engine.diff("a.parquet", "b.parquet").relabelled == 2
    listed = attestrum("list", "b.parquet", "--where", "license_spdx LIKE '%xy'").out
    assert json.loads(listed)["license_spdx"] == labels[5]
    audit = engine.audit("b.parquet")
    assert audit.total(audit.scope("license_spdx LIKE '%xy'")).documents == 1


def test_a_report_that_spells_them_out_is_not_called_failed(attestrum, monkeypatch):
    manifests.write("a.parquet", in_order(row(n, license_spdx=text(n)) for n in range(9)))
    attestrum("a.parquet", "--export", "out")
    monkeypatch.setattr("attestrum_engine.base.limits.LONG_LABEL_CHARACTERS", 10_000)
    assert "Export again" in attestrum("verify", "out", "a.parquet", code=8).out
    audit = engine.audit("a.parquet")
    with pytest.raises(engine.AttestrumError, match="too many long labels"):
        audit.breakdown("license_spdx", audit.scope())


@pytest.mark.parametrize("column", ["license_spdx", "source_dataset_id"])
def test_a_form_abridges_them_too(attestrum, monkeypatch, column):
    monkeypatch.setattr("attestrum_engine.base.limits.LONG_LABEL_CHARACTERS", 10_000)
    manifests.write("a.parquet", in_order(row(n, **{column: text(n % 4)}) for n in range(9)))
    attestrum("disclose", "a.parquet", "--template", "ab2013", "--out", "form")
    written = "".join(path.read_text() for path in Path("form").glob("*.md"))
    for number, count in enumerate([3, 2, 2, 2]):
        digest = blake3(text(number).encode()).hexdigest()
        assert re.search(rf"{digest}[^|]*\| {count} \| {count}0 ", written)
    assert "x" * 200 not in written
