"""Relabelled and moved documents, as reports, lists and rules see them."""

import csv
import json
import shlex
from itertools import product
from pathlib import Path
from random import Random

import pytest

import attestrum_engine as engine
from attestrum_engine.base import limits
from attestrum_engine.filters.sql.parsing import parse_filter
from tests.support import manifests, naive
from tests.support.manifests import row

BOTH = "old.parquet", "new.parquet"


def write(old, new):
    for name, rows in zip(BOTH, (old, new), strict=True):
        manifests.write(name, manifests.in_order(rows))


def rule(attestrum, code, **keys):
    lines = (f"{key} = {json.dumps(value)}" for key, value in ({"max": 0} | keys).items())
    Path("policy.toml").write_text("\n".join(["[[rule]]", *lines]))
    run = attestrum(*BOTH, "--export", "out", "--policy", "policy.toml", code=code)
    if code == 2:
        return run.err
    value = json.loads(Path("out/policy.json").read_text())["rules"][0]["value"]
    return value["matched"], value["undecided"], value["out_of"]


def details(attestrum):
    attestrum(*BOTH, "--export", "out")
    return json.loads(Path("out/details.json").read_text())


def listed(attestrum, *arguments):
    return list(map(json.loads, attestrum("list", *BOTH, *arguments).out.split("\n")[:-1]))


def test_any_copy_counts(attestrum):
    mit = row(1, license_spdx="MIT")
    write([mit], [mit, row(1, license_spdx="GPL-3.0-only")])
    where = "new_license_spdx = 'GPL-3.0-only'"
    assert rule(attestrum, 9, change="relabelled", where=where) == (1, 0, 1)
    first, _ = listed(attestrum, "--where", where)
    assert (first["old_license_spdx"], first["new_license_spdx"], first["new_language"]) == (
        ["MIT"],
        ["GPL-3.0-only", "MIT"],
        None,
    )
    attestrum("list", *BOTH, "--where", where, "--out", "rows.csv")
    with open("rows.csv", newline="") as file:
        cells = next(csv.DictReader(file))
    assert (json.loads(cells["new_license_spdx"]), cells["new_language"]) == (
        ["GPL-3.0-only", "MIT"],
        "",
    )


def test_a_label_with_a_comma_is_not_a_set(attestrum):
    write([row(1, source_dataset_id="a, b")], [row(1, source_dataset_id=name) for name in "ab"])
    assert rule(attestrum, 0, change="relabelled", where="old_source_dataset_id = 'a'")[0] == 0
    assert rule(attestrum, 9, change="relabelled", where="new_source_dataset_id = 'b'")[0] == 1


@pytest.mark.parametrize(
    "where",
    [
        "old_license_spdx IS NOT NULL AND new_license_spdx IS NULL",
        "old_license_spdx IS DISTINCT FROM new_license_spdx",
    ],
)
def test_a_stripped_licence_is_null(attestrum, where):
    write([row(1, license_spdx="MIT"), row(2, language="en")], [row(1), row(2, language="de")])
    assert rule(attestrum, 9, change="relabelled", where=where) == (1, 0, 2)


def test_a_change_in_another_column_leaves_nothing_undecided(attestrum):
    old = [row(1, license_spdx="MIT"), row(2, language="en"), row(3, language="en")]
    write(old, [row(1), row(2, language="de"), row(3)])
    assert rule(attestrum, 9, change="relabelled", where="new_license_spdx = 'ISC'") == (0, 1, 3)
    where = "new_license_spdx = 'ISC' OR language = 'fr'"
    assert rule(attestrum, 9, change="relabelled", where=where) == (0, 2, 3)
    (finding,) = engine.export(BOTH, "out", policy="policy.toml").gate.findings
    command = shlex.split(finding.scope.command(BOTH))[4:]
    assert [int(one["document_id"], 16) for one in listed(attestrum, *command)] == [1, 3]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("NOT included", (2, 0, 3)),
        ("included = false AND size_bytes > 0", (2, 0, 3)),
        ("exclusion_reason = 'spam'", (1, 1, 3)),
        ("exclusion_reason IS NOT NULL OR size_bytes > 99", (1, 0, 3)),
        ("size_bytes > 0 AND included", (1, 0, 1)),
    ],
)
def test_a_rule_about_excluded_rows_counts_them(attestrum, where, expected):
    write([], [row(1), row(2, included=False), row(3, included=False, exclusion_reason="spam")])
    assert rule(attestrum, 9, where=where) == expected


@pytest.mark.parametrize(
    ("change", "where"),
    [
        ("added", "new_license_spdx IS NOT NULL"),
        ("removed", "old_license_spdx = 'MIT'"),
        ("removed", "added"),
        ("added", "moved AND included"),
        ("moved", "removed"),
    ],
)
def test_a_rule_that_could_never_break_is_refused(attestrum, change, where):
    write([row(1)], [row(2)])
    assert f"counts {change} documents" in rule(attestrum, 2, change=change, where=where)


@pytest.mark.parametrize(
    "signal", [{"robots_disallow": True}, {"tdmrep_reservation": 1}, {"rsl_permits": "search"}]
)
def test_an_erased_opt_out_is_a_relabel(attestrum, signal):
    kept = row(2, {"ai_txt_disallow": True})
    write([row(1, signal), row(2, signal), row(3)], [row(1), kept, row(3, {"rsl_permits": "all"})])
    found = details(attestrum)
    assert (found["relabelled"], found["relabelled_by_column"]["opt_out"]) == (1, 1)
    assert "relabelled: 1 (opt_out 1)" in attestrum("diff", *BOTH).out
    assert rule(attestrum, 9, change="relabelled", where="old_opt_out AND NOT new_opt_out")[:2] == (
        1,
        0,
    )


@pytest.mark.parametrize(
    ("before", "after", "moved"),
    [
        (["https://a.example/1"], ["https://a.example/2"], 1),
        (["https://a.example/1"], [None], 1),
        (["https://a.example/1", "https://b.example/1"], ["https://a.example/1"], 1),
        (["https://a.example/1", "https://b.example/1"], ["https://a.example/1"] * 2, 1),
        (
            ["https://a.example/1", "https://b.example/1"],
            ["https://b.example/1", "https://a.example/1"],
            0,
        ),
        (["https://a.example/1"], ["https://a.example/1"] * 2, 0),
        (["a.jsonl#record=7"], ["b.jsonl#record=8", None], 0),
        (["wikipedia://a#p1"], ["wikipedia://a#p2"], 0),
        (["a.jsonl#record=7"], ["https://a.example/1"], 1),
    ],
)
def test_moved_is_another_set_of_urls(attestrum, before, after, moved):
    write(*([row(1, source_url=url) for url in urls] for urls in (before, after)))
    assert details(attestrum)["moved_examples"] == [f"{1:064}"] * moved
    assert (
        f"| unchanged, and moved to other URLs or domains | {moved} |"
        in Path("out/report.md").read_text()
    )
    assert len(listed(attestrum, "--change", "moved")) == len(after) * moved
    assert rule(attestrum, 9 * moved, change="moved")[0] == moved


@pytest.mark.parametrize("seed", range(20))
def test_old_and_new_labels_equal_a_naive_search(seed, small_pieces):
    small_pieces(random := Random(seed))
    old, new = manifests.write_versions(random)
    audit, before, after = engine.audit(*BOTH), naive.documents(old), naive.documents(new)

    def choices(one, column):
        key = one["document_id"].hex()
        sets = [
            {naive.label(copy, column) for copy in side.get(key, [])} for side in (before, after)
        ]
        return product(*sets) if all(sets) and sets[0] != sets[1] else [(None, None)]

    for column, where, holds in [
        ("language", "new_language = 'de'", lambda was, now, one: now == "de"),
        (
            "language",
            "old_language <> new_language AND included",
            lambda was, now, one: None not in (was, now) and was != now and one["included"],
        ),
        (
            "license_spdx",
            "old_license_spdx = 'MIT' AND new_license_spdx IS NULL",
            lambda was, now, one: (was, now) == ("MIT", None),
        ),
        (
            "source_type",
            "NOT new_source_type = 'crawl'",
            lambda was, now, one: now not in (None, "crawl"),
        ),
        (
            "opt_out",
            "old_opt_out AND NOT new_opt_out",
            lambda was, now, one: (was, now) == (True, False),
        ),
        (
            "included",
            "NOT old_included OR modality = 'pdf'",
            lambda was, now, one: was is False or one["modality"] == 4,
        ),
    ]:
        expected = [one for one in new if any(holds(*pair, one) for pair in choices(one, column))]
        found = audit.rows(audit.scope(where))["input_ordinal"].to_list()
        assert found == [one["input_ordinal"] for one in expected], where


def test_too_many_combinations_are_refused(attestrum, monkeypatch):
    monkeypatch.setattr(limits, "LABEL_CHOICES", 50)
    write(*([row(1, language=f"{side}{n}") for n in range(8)] for side in "ab"))
    assert len(listed(attestrum, "--where", "new_language = 'b7'")) == 8
    refused = attestrum("list", *BOTH, "--where", "old_language < new_language", code=2)
    assert "more than 50 combinations" in refused.err


def test_a_kind_of_change_decides_on_the_version(attestrum):
    write([row(1), row(2)], [row(2), row(3)])
    for change, where, number in ("removed", "NOT added", 1), ("added", "NOT removed", 3):
        (found,) = listed(attestrum, "--change", change, "--where", where)
        assert int(found["document_id"], 16) == number


@pytest.mark.parametrize("seed", range(40))
def test_the_offered_command_gives_the_rows_on_screen(seed, attestrum):
    random = Random(seed)
    write(
        [row(1), row(2), row(4, included=False), row(5, language="en"), row(6)],
        [row(2), row(3), row(5, language="de"), row(6), row(6), row(7, included=False)],
    )
    audit = engine.audit(*BOTH)
    scope = audit.whole
    for _ in range(3):
        where = random.choice(
            ["NOT added", "NOT removed", "removed OR shifted", "added", "included"]
        )
        scope = random.choice(
            [
                scope.filtered(where, parse_filter(where, audit.columns.types)),
                scope.filtered(where, parse_filter(where, audit.columns.types)),
                scope.of_version(old=not scope.old),
                scope.changed(random.choice(["removed", "added", "relabelled"])),
            ]
        )
    rows = listed(attestrum, *shlex.split(scope.command(BOTH))[4:])
    assert [(one["document_id"], one["input_ordinal"]) for one in rows] == audit.rows(scope).select(
        "document_id", "input_ordinal"
    ).rows()


def test_an_erased_signal_does_not_read_as_a_check():
    write([row(1, {"robots_disallow": True})], [row(1)])
    audit = engine.audit(*BOTH)
    (relabel,) = audit.relabels(audit.scope())
    assert audit.scope().relabelled(*relabel[:3]).steps[-1].title == "opted out → none on record"
