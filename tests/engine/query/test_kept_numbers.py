"""Kept numbers that JSON, or a float, can't hold."""

import csv
import json
from math import inf
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import attestrum_engine as engine


def seal(name, **fields):
    rows = len(next(iter(fields.values())))
    table = pa.table({"text": [f"page {row}" for row in range(rows)], **fields})
    pq.write_table(table, f"{name}.parquet")
    engine.seal(f"{name}.parquet", name, engine.Options(content=("text",), keep=tuple(fields)))


def listed(attestrum, *arguments):
    out = attestrum("list", *arguments, "--columns", "input_ordinal,fields.x").out
    rows = sorted(map(json.loads, out.splitlines()), key=lambda row: row["input_ordinal"])
    return [row["fields.x"] for row in rows]


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ([inf, -inf, 0.1, 1e300, None], ["Infinity", "-Infinity", 0.1, 1e300, None]),
        (pa.array([inf, 0.1], pa.float32()), ["Infinity", 0.1]),
        ([[inf, 1.5, None], [], None], [["Infinity", 1.5, None], [], None]),
        (
            [{"a": [{"b": -inf}, {"b": 2.0}, None], "c": 'inf "1"'}, None],
            [{"a": [{"b": "-Infinity"}, {"b": 2.0}, None], "c": 'inf "1"'}, None],
        ),
    ],
)
def test_infinity_is_not_listed_as_null(attestrum, stored, expected):
    seal("v", x=stored)
    assert listed(attestrum, "v") == expected


def test_infinity_inside_a_value_reaches_filters_and_csv(attestrum):
    seal("v", x=[[inf, 1.5], [None, 1.5]])
    assert listed(attestrum, "v", "--where", "fields.x = '[null,1.5]'") == [[None, 1.5]]
    attestrum("list", "v", "--columns", "fields.x", "--out", "rows.csv")
    rows = csv.DictReader(Path("rows.csv").read_text().splitlines())
    assert {row["fields.x"] for row in rows} == {'["Infinity",1.5]', "[null,1.5]"}


def test_an_integer_is_never_rounded_to_match_the_other_version(attestrum):
    seal("large", x=[2**53 + 1, 2**53])
    seal("small", x=[2**53, None])
    seal("floats", x=[0.5, 1.5])
    where = "--where", f"fields.x = {2**53}"
    assert "beyond 2^53" in attestrum("list", "large", "floats", "--old", *where, code=2).err
    assert listed(attestrum, "large", "floats", "--old") == [2**53 + 1, 2**53]
    assert listed(attestrum, "large", *where) == [2**53]
    assert listed(attestrum, "small", "floats", "--old", *where) == [2**53]


def test_slips_in_arguments_are_named():
    seal("v", x=[1])
    with pytest.raises(engine.AttestrumError, match="positions 0 to 1"):
        engine.audit("v", "v").between(0, 2)
    with pytest.raises(engine.AttestrumError, match="as a list"):
        engine.contents("v", ids="ab" * 32)
