"""The quick way to find text in URLs gives the rows of the SQL that it stands for."""

from random import Random

import pytest

import attestrum_engine as engine
from attestrum_engine.base.progress import unwatched
from attestrum_engine.query.search.typed import searched
from tests.support import manifests

PIECES = [
    "a",
    "B",
    "k",
    "K",
    "\u212a",
    "é",
    "É",
    "/",
    ".",
    "%20",
    " ",
    "%4B",
    "www.",
    "?q=1",
    "#f",
    "\n",
]


@pytest.mark.parametrize("seed", range(12))
def test_a_search_equals_its_sql(seed, small_pieces, monkeypatch):
    small_pieces(random := Random(seed))
    monkeypatch.setattr(
        "attestrum_engine.query.rows.url_search.ROWS_AT_ONCE", random.choice([1, 3, 16])
    )

    def text(most):
        start = random.choice(["", "", "https://a.example/", "HTTP://www.A.example/"])
        return start + "".join(random.choices(PIECES, k=random.randint(1, most)))

    urls = [
        random.choice([None, "", text(6), text(6), text(6)])
        for _ in range(random.choice([0, 70, 70]))
    ]
    rows = manifests.in_order(
        manifests.row(n, source_url=url, included=n % 3 > 0) for n, url in enumerate(urls)
    )
    manifests.write("m.parquet", rows, group_rows=random.choice([7, 1000]))
    for _ in "first", "with the index":
        audit, plain = engine.audit("m.parquet"), engine.audit("m.parquet", cache=False)
        for typed in (text(2) for _ in range(4)):
            scope, _ = searched(audit, audit.scope(), f'"{typed}"', unwatched)
            scope = scope.counting(random.choice(["all", "included"]))
            as_sql = plain.scope(scope.where.sql)
            assert audit.rows(scope).equals(plain.rows(as_sql)), typed
            assert audit.total(scope) == plain.total(as_sql)


def test_ascii_text_takes_the_quick_way_and_ignores_case():
    urls = ["https://a.example/Mill", "https://a.example/mi", "ll", None, "MILL"]
    manifests.write(
        "m.parquet",
        manifests.in_order(manifests.row(n, source_url=url) for n, url in enumerate(urls)),
    )
    audit = engine.audit("m.parquet")
    scope, _ = searched(audit, audit.scope(), "mIll", unwatched)
    assert scope.where.url_search.url_parts == ("mill",)
    assert audit.rows(scope)["source_url"].to_list() == [urls[0], urls[4]]
