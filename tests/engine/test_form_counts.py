"""The EU form's domains, which Arrow counts, against plain Python."""

import random

import pytest

from attestrum_engine.base.progress import unwatched
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.reports.disclosure import counts
from tests.support import manifests
from tests.support.manifests import in_order, row

CRAWL = 0


def some_rows(seed):
    pick = random.Random(seed).choice
    return [
        row(
            number,
            source_type=pick([CRAWL, CRAWL, 1, None]),
            registered_domain=pick([None, "", "a.example", "é.example", f"{number % 40}.example"]),
            included=pick([True, True, False]),
            size_bytes=pick([0, 1, 7, 1 << 53]) + number,
        )
        for number in range(300)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_each_domain_weighs_what_its_included_crawl_rows_do(seed, monkeypatch):
    monkeypatch.setattr(counts, "DOMAIN_BATCH_ROWS", 7)
    manifests.write("m.parquet", in_order(rows := some_rows(seed)))
    sizes = {}
    for one in rows:
        if one["included"] and one["source_type"] == CRAWL:
            sizes.setdefault(one["registered_domain"], []).append(one["size_bytes"])
    found = counts.crawled_domain_weights(Manifest("m.parquet"), unwatched).rows()
    assert len(found) == len(sizes)
    assert set(found) == {(domain, len(own), sum(own)) for domain, own in sizes.items()}


def test_what_stops_the_reading_reaches_the_caller_as_it_was_raised():
    class Cancelled(BaseException):
        pass

    def cancel(status):
        raise Cancelled

    manifests.write("m.parquet", in_order(some_rows(0)))
    with pytest.raises(Cancelled):
        counts.crawled_domain_weights(Manifest("m.parquet"), cancel)


def test_the_form_is_the_same_when_the_domains_are_too_many_for_arrow(attestrum, monkeypatch):
    manifests.write("m.parquet", in_order(some_rows(0)))
    attestrum("disclose", "m.parquet", "--template", "eu", "--out", "out")
    monkeypatch.setattr(counts, "arrow_can_group_domains", lambda _: False)
    assert "domains.csv" in attestrum("verify", "out", "m.parquet").out
