"""One declaration gives a column its filter, completion, lens, table cell, output and rules."""

import csv
import json
from collections import Counter
from pathlib import Path

import polars as pl
import pytest

import attestrum_engine as engine
from attestrum_engine.filters.columns import declared
from attestrum_engine.filters.columns.column import Cell, Column, Source
from attestrum_engine.filters.columns.lenses import BY_VALUE
from tests.support import manifests
from tests.support.driving import opened


@pytest.fixture
def depths(demo, monkeypatch):
    """Declares a column, and gives its values in v2, worked out apart."""
    declaration = Column(
        "url_length",
        pl.Int64(),
        "URL length",
        Source.DERIVED,
        pl.col("source_url").str.len_chars().cast(pl.Int64),
        buckets=BY_VALUE,
        cell=Cell(10, rank=5),
    )
    monkeypatch.setattr(declared, "DECLARED", [*declared.DECLARED, declaration])
    return [len(row["source_url"]) for row in manifests.read("v2")]


def listed(attestrum, *arguments):
    return list(map(json.loads, attestrum("list", *arguments).out.splitlines()))


def test_one_declaration_serves_lists_lenses_rules_and_exclusions(depths, attestrum):
    rows = listed(attestrum, "v2", "--where", "url_length > 35", "--columns", "url_length")
    assert rows == [{"url_length": length} for length in depths if length > 35] != []

    audit = engine.audit("v2")
    split = audit.breakdown("url_length", audit.scope()).ordered("documents")
    assert dict(split.select("key", "documents").rows()) == Counter(depths)

    Path("p.toml").write_text(
        '[[rule]]\nwhere = "url_length > 35 OR NOT included AND false"\nmax = 0'
    )
    assert engine.export(["v2"], "out", policy="p.toml").gate.findings[0].now.matched == len(rows)

    Path("a.jsonl").write_text(
        '{"text": "a", "url": "https://a.example/long"}\n{"text": "b", "url": "b"}'
    )
    Path("corpus.toml").write_text(
        '[[source]]\npath = "a.jsonl"\n[[exclude]]\nwhere = "url_length > 9"\nreason = "r"'
    )
    assert engine.seal("corpus.toml", "sealed").excluded == 1


async def test_one_declaration_serves_the_app(depths):
    async with opened("v2", size=(200, 60)) as app:
        await app.press("x")
        commonest, count = Counter(depths).most_common(1)[0]
        assert app.panel("url_length")[0][::2] == [str(commonest), str(count)]
        await app.press("2")
        assert "url length" in app.text
        assert app.app.focused.record(0)["url_length"] == depths[0]
        await app.press("/", *"url_l", "tab")
        assert app.app.focused.value == "url_length"


def test_list_gives_the_columns_asked_for_in_their_order(demo, attestrum):
    stored = manifests.read("v2")
    copies = Counter(row["document_id"] for row in stored)
    asked = "copies, Source_URL,opt_out,robots_disallow,"
    assert [list(row.items()) for row in listed(attestrum, "v2", "--columns", asked)] == [
        [
            ("copies", copies[row["document_id"]]),
            ("source_url", row["source_url"]),
            ("opt_out", row["signals"]["robots_disallow"]),
            ("signals.robots_disallow", row["signals"]["robots_disallow"]),
        ]
        for row in stored
    ]
    attestrum(
        "list", "v1", "v2", "--where", "moved", "--columns", "moved,signals", "--out", "a.csv"
    )
    with open("a.csv", newline="") as file:
        assert next(csv.reader(file))[:2] == ["moved", "signals.robots_disallow"]


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ("langauge", "Did you mean language?"),
        (",", "at least one"),
        ("removed", "no column removed"),
    ],
)
def test_a_slip_in_the_columns_is_refused(demo, attestrum, asked, cause):
    assert cause in attestrum("list", "v2", "--columns", asked, code=2).err


def test_default_signals_are_not_listed_as_consent(attestrum):
    manifests.write("m.parquet", manifests.in_order([manifests.row(1)]))
    assert "not recorded" in attestrum("list", "m.parquet", "--columns", "opt_out", code=2).err


@pytest.mark.parametrize("asked", [("--where", "edit = 'none'"), ("--columns", "removed")])
def test_a_column_of_two_versions_says_so_with_one(attestrum, demo, asked):
    assert "needs two manifests" in attestrum("list", "v1", *asked, code=2).err
