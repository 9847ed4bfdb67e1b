import csv
import json
import shlex
from datetime import UTC, datetime
from pathlib import Path
from random import Random

import pyarrow.parquet as pq
import pytest

import attestrum_engine as engine
from attestrum_engine.query.rows.selection import Order
from tests.support import manifests, naive


def milliseconds(row):
    return (
        (row["fetched_at"] * (1000 if row["fetched_at"] < 10**11 else 1))
        if row["fetched_at"]
        else None
    )


def bucket_of(row, lens, rows, date_width=4):
    if lens == "copies":
        return sum(other["document_id"] == row["document_id"] for other in rows)
    if lens == "opt_out":
        return row["signals"]["robots_disallow"]
    if lens == "fetched_at":
        return (
            milliseconds(row)
            and datetime.fromtimestamp(milliseconds(row) // 1000, UTC).isoformat()[:date_width]
        )
    if lens == "size_bytes":
        edges = [0, *(step * 10**power for power in range(2, 18) for step in (1, 3))]
        return max(edge for edge in edges if edge <= row["size_bytes"])
    return naive.label(row, lens)


def ordinals(rows):
    return [row["input_ordinal"] for row in rows]


@pytest.mark.parametrize("seed", range(40))
def test_any_drill_down_equals_the_naive_one(seed, small_pieces, attestrum):
    small_pieces(random := Random(seed))
    old, new = manifests.write_versions(random)
    audit, changes = engine.audit("old.parquet", "new.parquet"), naive.changes(old, new)
    change = random.choice([None, *changes])
    scope, every = audit.scope(change=change), old if change == "removed" else new
    rows = [row for row in every if not change or row["document_id"].hex() in changes[change]]
    lenses = [one for one in audit.columns.lenses if not audit.columns.of_content([one])]
    if not any(row["signals"]["robots_disallow"] for row in every):
        lenses.remove("opt_out")

    widths = [4, 7, 10, 10]
    for lens in random.choices(lenses, k=3):
        width = widths.pop(0) if lens == "fetched_at" else 0
        if lens == "exclusion_reason":  # Only excluded rows are split by it.
            rows = [row for row in rows if not row["included"]]
        expected = naive.grouped(
            rows, lambda row, lens=lens, width=width: bucket_of(row, lens, every, width)
        )
        buckets = {
            bucket.label if width and bucket.key else bucket.key: bucket
            for bucket in audit.breakdown(lens, scope).buckets("bytes")
        }
        assert {key: bucket.weight for key, bucket in buckets.items()} == {
            key: (len(some), naive.size(some)) for key, some in expected.items()
        }
        if rows:
            key = bucket_of(random.choice(rows), lens, every, width)
            scope, rows = (
                scope.in_bucket(scope.focused(audit.columns.lens(lens)), buckets[key].key),
                expected[key],
            )
        else:
            scope = scope.seen_through(scope.focused(audit.columns.lens(lens)))
        assert audit.total(scope) == (len(rows), naive.size(rows))

    for order in None, Order("size_bytes"), Order("copies"), Order("fetched_at", False):
        keys = {
            None: lambda row: 0,
            "size_bytes": lambda row: -row["size_bytes"],
            "copies": lambda row: -bucket_of(row, "copies", every),
            "fetched_at": lambda row: milliseconds(row) or 10**20,
        }
        window = audit.select(scope, order).window(1, 40, ["input_ordinal", "copies"]).to_dicts()
        assert ordinals(window) == ordinals(sorted(rows, key=keys[order and order.column]))[1:40]

    printed = attestrum(*shlex.split(scope.command(["old.parquet", "new.parquet"]))[1:]).out
    assert ordinals(map(json.loads, printed.split("\n")[:-1])) == ordinals(rows)


@pytest.mark.parametrize("seed", range(25))
def test_changes_and_relabels_within_a_scope(seed, small_pieces):
    small_pieces(random := Random(seed))
    old, new = manifests.write_versions(random)
    audit = engine.audit("old.parquet", "new.parquet")
    scope, before, after = audit.scope("included"), naive.documents(old), naive.documents(new)

    for kind, keys in naive.changes(old, new).items():
        side = before if kind == "removed" else after
        firsts = [side[key][0] for key in keys if any(row["included"] for row in side[key])]
        assert audit.changes(scope)[kind] == (len(firsts), naive.size(firsts))
        firsts = [side[key][0] for key in keys]
        assert audit.changes(audit.whole)[kind] == (len(firsts), naive.size(firsts))

    sets = [
        (column, *({naive.label(row, column) for row in side[key]} for side in (before, after)))
        for column in naive.LABELS
        for key in naive.relabelled_in(column, old, new)
    ]
    pairs = {
        (column, was, now)
        for column, had, has in sets
        for was in had - has or had
        for now in has - had or has
    }
    expected = {
        (column, was, now): sum(
            name == column and was in had and now in has for name, had, has in sets
        )
        for column, was, now in pairs
    }
    relabels = audit.relabels(audit.scope())
    assert {relabel[:3]: relabel.weight.documents for relabel in relabels} == expected
    for relabel in random.sample(relabels, min(4, len(relabels))):
        assert (
            audit.rows(audit.scope().relabelled(*relabel[:3]))["document_id"].n_unique()
            == relabel.weight.documents
        )


def test_saved_rows_keep_their_text_and_no_cell_is_a_formula(attestrum):
    labels = [*manifests.HOSTILE, "+1", "-1", "\t=1", " =1", "a;=1"]
    manifests.write(
        "m.parquet",
        manifests.in_order(
            manifests.row(n, language=text, fetched_at=1_700_000_000)
            for n, text in enumerate(labels)
        ),
    )
    for name in "rows.csv", "rows.JSONL", "rows.parquet":
        assert f"wrote {len(labels)} rows" in attestrum("list", "m.parquet", "--out", name).err
    records = list(map(json.loads, Path("rows.JSONL").read_bytes().splitlines()))
    assert (
        [record["language"] for record in records]
        == labels
        == pq.read_table("rows.parquet")["language"].to_pylist()
    )
    assert (records[1]["fetched_at"], records[1]["modality"], records[1]["document_id"]) == (
        "2023-11-14T22:13:20.000Z",
        "text",
        f"{1:064}",
    )
    with open("rows.csv", newline="", encoding="utf-8") as file:
        cells = [record["language"] for record in csv.DictReader(file)]
    assert cells == [f"'{text}" if text.strip()[:1] in tuple("=+-@") else text for text in labels]


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
def test_an_empty_scope_saves_its_columns(demo, attestrum, name):
    attestrum("list", "v1", "--where", "size_bytes < 0", "--out", name)
    assert b"document_id" in Path(name).read_bytes()
