from random import Random

import pytest

import attestrum_engine as engine
from attestrum_engine.attention import counting
from tests.support import attention as naive
from tests.support.manifests import in_order, random_versions, row, write


def _versions(random):
    versions = random_versions(random)
    licenses = {}
    for number, rows in enumerate(versions):
        for one in rows:
            key = number, one["document_id"], one["license_spdx"]
            one["license_spdx"] = licenses.setdefault(key, random.choice([None, *naive.RANKS]))
            one["registered_domain"] = random.choice([None, "a.example", "b.example"])
            one["source_dataset_id"] = random.choice([None, "web", "books"])
        write(f"{number}.parquet", rows, group_rows=random.choice([3, 1000]))
    return versions


@pytest.mark.parametrize("seed", range(12))
def test_each_item_is_what_a_naive_count_gives(seed, small_pieces, monkeypatch):
    random = Random(seed)
    small_pieces(random)
    monkeypatch.setattr(counting, "CHUNK_ROWS", random.choice([7, 23, 1000]))
    old, new = _versions(random)
    audit = engine.audit("0.parquet", "1.parquet")
    where, keeps = random.choice(
        [(None, lambda _: True), ("modality = 'text'", lambda one: one["modality"] == 0)]
    )
    expected, before = (
        {kind: kept for kind, rows in found.items() if (kept := list(filter(keeps, rows)))}
        for found in (naive.rows_by_kind(old, new), naive.rows_by_kind([], old))
    )

    for _ in "worked out", "from the index":
        found = engine.needs_attention(audit, audit.scope(where))
        assert {item.kind for item in found.items} == expected.keys() - {"unranked_license"}
        for item in found.items:
            rows = expected[item.kind]
            assert (item.documents, item.rows) == (len(naive.by_id(rows)), len(rows))
            assert item.sentence.startswith(f"{item.documents} document")
            assert item.origin == naive.origin(rows)
            listed = audit.rows(item.scope, columns=["input_ordinal"])["input_ordinal"]
            assert listed.to_list() == [one["input_ordinal"] for one in rows]
            moves = item.kind == "also_excluded" or (
                item.kind == "opted_out" and any(map(naive.refuses, old))
            )
            assert item.before == (len(naive.by_id(before.get(item.kind, []))) if moves else None)
    notes = {note.kind: note for note in found.unchecked}
    assert ("no_signals" in notes) == (not any(map(naive.refuses, new)))
    assert ("unranked_license" in notes) == ("unranked_license" in expected)
    if note := notes.get("unranked_license"):
        assert audit.total(note.scope).documents == len(expected["unranked_license"])


def test_a_document_that_keeps_a_refusal_on_one_copy_has_lost_nothing():
    refused = {"signals": {"robots_disallow": True}, "included": False}
    write("old.parquet", in_order([row(1, **refused), row(2, **refused)]))
    write("new.parquet", in_order([row(1, **refused), row(1), row(2), row(2)]))
    found = engine.needs_attention(engine.audit("old.parquet", "new.parquet"))
    assert [item.sentence for item in found.items] == [
        "1 document (2 rows) lost its opt-out, and is now trained on",
        "1 document is excluded, yet trained on as another copy",
    ]


def test_an_empty_list_says_what_was_not_checked():
    write("v1.parquet", in_order([row(1), row(2)]))
    audit = engine.audit("v1.parquet")
    found = engine.needs_attention(audit)
    assert not found.items
    assert [note.kind for note in found.unchecked] == ["no_store", "no_signals", "one_version"]
    excluded = engine.needs_attention(audit, audit.whole.counting("excluded"))
    assert "excluded" in [note.kind for note in excluded.unchecked]
