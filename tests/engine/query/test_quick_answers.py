"""The quick ways to a first answer give what the long ways give."""

import json
from collections import Counter
from pathlib import Path
from random import Random

import pytest

import attestrum_engine as engine
from attestrum_engine.base.progress import unwatched
from attestrum_engine.query import Order, scope_rows, searched
from attestrum_engine.query.counts.breakdown import movements
from tests.support import manifests


def write_corpus(records):
    Path("corpus.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records))


@pytest.mark.parametrize("seed", range(4))
def test_a_long_sort_shows_its_first_rows_first(seed, small_pieces, monkeypatch):
    small_pieces(random := Random(seed))
    monkeypatch.setattr("attestrum_engine.query.rows.selection.SORTED_AT_ONCE", 8)
    monkeypatch.setattr("attestrum_engine.query.rows.selection.LEADING_ROWS", 6)
    rows = manifests.in_order(
        manifests.row(n, size_bytes=random.randrange(9), included=n % 4 > 0) for n in range(40)
    )
    manifests.write("m.parquet", rows, group_rows=7)
    audit, order, shown = engine.audit("m.parquet"), Order("size_bytes", bool(seed % 2)), []
    included = [number for number, row in enumerate(rows) if row["included"]]
    expected = sorted(included, key=lambda n: rows[n]["size_bytes"], reverse=order.descending)

    whole = scope_rows(audit, audit.whole, order, unwatched, shown.append).selection
    (first,) = shown
    assert first.window(0, 10, ["row"])["row"].to_list() == expected[:6]
    assert whole.window(0, 10, ["row"])["row"].to_list() == expected[:10]
    assert whole.numbers(0, 40).tolist() == expected

    scope_rows(audit, audit.whole, order, unwatched, shown.append)
    assert shown == [first]  # The index has the whole order by now.


@pytest.mark.parametrize("seed", range(3))
def test_a_search_finds_rows_by_url_id_or_text(seed, small_pieces):
    random, words = Random(seed), ["mill", "pond", "cafe", "oak"]
    texts = [f"{random.choice(words)} number {n}" for n in range(20)]
    records = [
        {"text": random.choice(texts), "url": f"https://a.example/{random.choice(words)}/{n}"}
        for n in range(40)
    ]
    write_corpus(records)
    engine.seal("corpus.jsonl", out="v1")
    small_pieces(random)
    audit = engine.audit("v1")
    ids = dict(audit.rows(audit.scope()).select("source_url", "document_id").iter_rows())
    for typed in "mill", "cafe", "heron", ids[records[0]["url"]][:6]:
        expected = {
            one["url"]
            for one in records
            if typed in one["url"]
            or typed in one["text"].split()
            or ids[one["url"]].startswith(typed)
        }
        scope, _ = searched(audit, audit.whole, typed, unwatched)
        assert set(audit.rows(scope, columns=["source_url"])["source_url"]) == expected
        assert audit.total(scope).documents == len(expected)


def test_columns_can_name_a_kept_field_with_a_comma(attestrum):
    write_corpus([{"text": "one", "a,b": 1, 'say "x", y': 2, "plain": 3}])
    kept = "--keep", "a,b", "--keep", 'say "x", y', "--keep", "plain"
    attestrum("seal", "corpus.jsonl", *kept, "--out", "v1")
    asked = 'fields."a,b", size_bytes,fields."say ""x"", y",fields.plain'
    result = attestrum("list", "v1", "--columns", asked)
    assert json.loads(result.out) == {
        "fields.a,b": 1,
        "size_bytes": 3,
        'fields.say "x", y': 2,
        "fields.plain": 3,
    }


@pytest.mark.parametrize("seed", range(5))
def test_the_heaviest_buckets_of_two_versions(seed, monkeypatch):
    monkeypatch.setattr("attestrum_engine.query.counts.breakdown.MOST_BUCKETS", 4)
    random, counts = Random(seed), []
    for name in "old", "new":
        domains = random.choices([None, *"abcdefghijkl"], k=25)
        counts.append(Counter(domains))
        rows = (manifests.row(n, registered_domain=one) for n, one in enumerate(domains))
        manifests.write(f"{name}.parquet", manifests.in_order(rows))
    audit, (before, after) = engine.audit("old.parquet", "new.parquet"), counts
    sides = (audit.breakdown("registered_domain", audit.scope(old=old)) for old in (True, False))
    ranked = sorted(before | after, key=lambda key: (-(before | after)[key], key is None, key))
    found = [(one.key, one.old.part, one.new.part) for one in movements(*sides, "documents")]
    assert found == [(key, before[key], after[key]) for key in ranked[:4]]
