import pytest

import attestrum_engine as engine
from attestrum_engine.base.errors import UsageError
from attestrum_engine.filters.columns.declared import columns_of
from attestrum_engine.query.search.syntax import is_sql
from attestrum_engine.query.search.typed import completions
from tests.support import manifests
from tests.support.manifests import row

ROWS = [
    row(
        bytes([0xAB]) * 32,
        license_spdx="CC-BY-NC-4.0",
        source_type=0,
        fetched_at=1_700_000_000_000,
        size_bytes=3,
    ),
    row(
        1,
        license_spdx="MIT",
        modality=1,
        fetched_at=1_700_000_000,
        signals={"tdmrep_reservation": 1},
    ),
    row(2, fetched_at=0, source_type=4, included=False, signals={"cloudflare_ai_train": "yes"}),
    row(
        2,
        license_spdx="x\n-NC",
        fetched_at=1_600_000_000_000,
        signals={"iptc_plus_dmi": "DMI-PROHIBITED"},
    ),
]


@pytest.fixture
def matching():
    audit = engine.audit(manifests.write("m.parquet", manifests.in_order(ROWS)))
    return lambda where: sorted(audit.rows(audit.scope(where))["input_ordinal"])


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("license_spdx ILIKE '%-nc%' AND source_type = 'crawl' AND fetched_at > '2023-01-01'", [0]),
        ("license_spdx LIKE '%-NC%'", [0, 3]),
        ("license_spdx NOT IN ('MIT')", [0, 3]),
        ("license_spdx NOT LIKE 'M%'", [0, 3]),
        ("coalesce(source_type, 'none') IN ('none', 'Synthetic')", [1, 2, 3]),
        ("MODALITY = 'IMAGE'", [1]),
        ("source_type LIKE 'syn%' -- a comment", [2]),
        ("fetched_at = '2023-11-14T23:13:20+01:00'", [0, 1]),
        ("fetched_at BETWEEN '2020-09-13' AND '14 Sep 2020'", [3]),
        ("fetched_at IN ('2023-11-14 22:13:20')", [0, 1]),
        ("fetched_at IS NULL", [2]),
        ("extract(year FROM fetched_at) = 2020", [3]),
        ("document_id LIKE 'ABAB%'", [0]),
        ("size_bytes - 5 < 0", [0]),
        ("signals.tdmrep_reservation = 1 OR cloudflare_ai_train IS NOT NULL", [1, 2]),
        ("opt_out", [1, 3]),
        ("copies > 1 AND NOT included", [2]),
        ("true", [0, 1, 2, 3]),
        ("1 = 2", []),
    ],
)
def test_conditions(matching, where, rows):
    assert matching(where) == rows


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("langauge = 'de'", "Did you mean language?"),
        ('language = "de"', "single quotes"),
        ("signals.robots = true", "Did you mean signals.robots_disallow?"),
        ("modality = 'txet'", "Did you mean text?"),
        ("'sinthetic' != (source_type)", "Did you mean synthetic?"),
        ("source_type NOT IN ('crawl', 'users')", "Did you mean user?"),
        ("lower(coalesce(source_type, '')) = 'crawler'", "Did you mean crawl?"),
        ("source_type NOT ILIKE '%sinth%'", "No source_type"),
        ("CASE modality WHEN 'imgae' THEN true ELSE false END", "Did you mean image?"),
        ("modality = 0", "compare"),
        ("size_bytes > (SELECT 1 FROM read_csv('m.parquet'))", "one row"),
        ("language IN (SELECT 'a')", "one row"),
        ("fetched_at < now()", "one row"),
        ("fetched_at < current_date", "one row"),
        ("size_bytes > avg(size_bytes)", "one row"),
        ("row_number() OVER () < 5", "one row"),
        ("included language", "out of place"),
        ("included; included", "one condition"),
        ("included) OR (included", "broken"),
        ("language = NULL", "IS NULL"),
        ("language", "not a condition"),
        ("language = 'de", "not closed"),
        ("fetched_at > '01/02/2024'", "not plainly a time"),
        ("fetched_at > 2023", "is a time"),
        ("added", "no column added"),
        ("CAST(license_spdx AS int) > 0", "can't be applied"),
        ("", "one condition"),
        ("(" * 5000 + "included" + ")" * 5000, "too deeply"),
    ],
    ids=lambda value: value[:40],
)
def test_refusals(matching, where, words):
    with pytest.raises(UsageError) as refusal:
        matching(where)
    assert words in str(refusal.value)


def test_a_filter_on_a_change_looks_in_the_version_that_has_its_rows(demo, attestrum):
    by_filter = attestrum("list", "v1", "v2", "--where", "removed AND language = 'de'").out
    assert (
        by_filter
        == attestrum("list", "v1", "v2", "--change", "removed", "--where", "language = 'de'").out
        != ""
    )
    attestrum("list", "v1", "v2", "--where", "added OR removed", code=2)


def test_unrecorded_signals_are_not_an_empty_result(attestrum):
    manifests.write("m.parquet", manifests.in_order([row(1)]))
    assert "not recorded" in attestrum("list", "m.parquet", "--where", "opt_out", code=2).err


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("langauge = 'de'", True),
        ("not included", True),
        ("opt_out", True),
        ("length(language) > 2", True),
        ("https://a.example/?x=1", False),
        ("a.example/in", False),
        ("3fa9", False),
        ("language", False),
    ],
)
def test_sql_is_told_from_plain_text(typed, expected):
    assert is_sql(typed, columns_of([]).types) == expected


def test_completion():
    def complete(typed):
        return completions(typed, columns_of([]).types, {"language": ["de", "it's"]})

    assert complete("included AND lice") == ["included AND license_spdx"]
    assert complete("source_type IN ('user', 'sy") == ["source_type IN ('user', 'synthetic'"]
    assert complete("language = 'i") == ["language = 'it''s'"]
