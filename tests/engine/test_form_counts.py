"""A form's second pass, against plain Python."""

import random
from pathlib import Path

import pytest
from pyarrow import acero

from attestrum_engine.base.progress import unwatched
from attestrum_engine.composing.composition import compose
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.schema import TEXT_COLUMNS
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


def domains(progress):
    manifest = Manifest("m.parquet")
    wanted = {"with_opt_outs": True, "with_domains": True}
    return counts.second_pass(manifest, compose(manifest), progress, **wanted).domains


@pytest.mark.skipif(
    not hasattr(acero, "RecordBatchReaderSourceNodeOptions"), reason="this pyarrow can't group them"
)
@pytest.mark.parametrize("seed", range(3))
def test_each_domain_weighs_what_its_included_crawl_rows_do(seed, monkeypatch):
    monkeypatch.setattr(counts, "BATCH_ROWS", [1, 50, 1000][seed])
    monkeypatch.setattr(counts, "DOMAIN_BATCH_ROWS", 7)
    manifests.write("m.parquet", in_order(rows := some_rows(seed)))
    sizes = {}
    for one in rows:
        if one["included"] and one["source_type"] == CRAWL:
            sizes.setdefault(one["registered_domain"], []).append(one["size_bytes"])
    found = domains(unwatched).rows()
    assert len(found) == len(sizes)
    assert set(found) == {(domain, len(own), sum(own)) for domain, own in sizes.items()}


def test_what_stops_the_reading_reaches_the_caller_as_it_was_raised():
    class Cancelled(BaseException):
        pass

    def cancel(status):
        raise Cancelled

    manifests.write("m.parquet", in_order(some_rows(0)))
    with pytest.raises(Cancelled):
        domains(cancel)


def test_the_form_is_the_same_when_the_domains_are_too_many_for_arrow(attestrum, monkeypatch):
    manifests.write("m.parquet", in_order(some_rows(0)))
    attestrum("disclose", "m.parquet", "--template", "eu", "--out", "out")
    monkeypatch.setattr(counts, "_arrow_can_group_domains", lambda _: False)
    assert "domains.csv" in attestrum("verify", "out", "m.parquet").out


SECRET = "https://bob:s3cr3t@db.example/x"


def assert_refused(attestrum, template, place, last_row):
    manifests.write("m.parquet", in_order([*some_rows(0), last_row]))
    said = attestrum("disclose", "m.parquet", "--template", template, "--out", "out", code=1).err
    assert f"its {place} holds a password" in said and "s3cr3t" not in said
    assert not Path("out").exists()


@pytest.mark.parametrize("template", ["eu", "ab2013"])
@pytest.mark.parametrize("place", [*TEXT_COLUMNS, "tdmrep_policy_url"])
def test_a_secret_in_any_label_of_an_excluded_row_is_refused(attestrum, template, place):
    labels = {place: SECRET} if place in TEXT_COLUMNS else {"signals": {place: SECRET}}
    assert_refused(attestrum, template, place, row(999, included=False, **labels))


def test_a_secret_that_abridging_cuts_off_is_refused(attestrum, monkeypatch):
    monkeypatch.setattr("attestrum_engine.base.limits.LONG_LABEL_CHARACTERS", 10)
    assert_refused(attestrum, "eu", "license_spdx", row(999, license_spdx="word " * 200 + SECRET))
