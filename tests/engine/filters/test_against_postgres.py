"""Holds the filter language to PostgreSQL. ATTESTRUM_FILTER_EXAMPLES=20000 searches for longer."""

import os
import random
import re
from datetime import datetime

import polars as pl
import pytest
from hypothesis import HealthCheck, given, note, reject, seed, settings
from hypothesis import strategies as st

from attestrum_engine.base.errors import UsageError
from attestrum_engine.filters.columns.declared import columns_of
from attestrum_engine.filters.condition import quoted
from attestrum_engine.filters.sql.parsing import parse_filter
from tests.support import postgres, sql

EXAMPLES = int(os.environ.get("ATTESTRUM_FILTER_EXAMPLES", 400))
FAILS = "fails"
SIGNALS = ("robots_disallow", "rsl_permits", "c2pa_training_mining")
COLUMNS = {
    "size_bytes": ("int8", sql.WHOLES),
    "copies": ("int8", range(-3, 6)),
    "included": ("bool", [True, False]),
    "robots_disallow": ("bool", [True, False]),
    "exclusion_reason": ("text", sql.TEXTS),
    "rsl_permits": ("text", sql.TEXTS),
    "c2pa_training_mining": ("text", sql.NUMERALS),
    "fetched_at": ("timestamp", list(map(datetime.fromisoformat, sql.TIMES))),
    **{name: ("text", sorted({*seen, *seen.values()})) for name, seen in sql.LABELS.items()},
}
OUR_LIMITS = re.compile(
    "more than 38 digits|digits after the point|before the year 1|division by zero"
    "|end with its escape|calls of replace"
)
"""What docs/filters.md says is refused, though PostgreSQL may answer."""

MAY_SKIP = re.compile(r"IN \(\(|BETWEEN|\((true|false)\)|NULL[, ]")
"""Where PostgreSQL may never compute an operand that fails: SQL promises no order there."""

ANSWERS = f"""
CREATE FUNCTION ends_with(text, text) RETURNS bool RETURN starts_with(reverse($1), reverse($2));
CREATE FUNCTION answers(question text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    query text := 'SELECT (' || question || ')::text FROM manifest';
    found text[];
    answer text;
BEGIN
    EXECUTE 'SELECT array(' || query || ' ORDER BY number)' INTO found;
    RETURN found;
EXCEPTION WHEN data_exception THEN
    FOR wanted IN 1..(SELECT count(*) FROM manifest) LOOP
        BEGIN
            EXECUTE query || ' WHERE number = ' || wanted INTO answer;
        EXCEPTION WHEN data_exception THEN
            answer := '{FAILS}';
        END;
        found := array_append(found, answer);
    END LOOP;
    RETURN found;
END $$
"""


def awkward_columns():
    shuffler, columns, count = random.Random(0), {}, len(sql.TEXTS) + 2
    for name, (_, values) in COLUMNS.items():
        columns[name] = ([None, *values] * count)[:count]
        shuffler.shuffle(columns[name])
    return columns


STORED = awkward_columns()
ROWS = (
    pl.DataFrame(STORED)
    .with_columns(
        pl.col("fetched_at").cast(columns_of([]).types["fetched_at"]), signals=pl.struct(SIGNALS)
    )
    .drop(SIGNALS)
)


@pytest.fixture(scope="module")
def ask():
    """PostgreSQL's answer for each row, as text."""
    with postgres.connected() as database:
        layout = ", ".join(f"{name} {kind}" for name, (kind, _) in COLUMNS.items())
        database.run(f"CREATE TABLE manifest (number serial, {layout}); {ANSWERS}")
        for row in zip(*STORED.values(), strict=True):
            cells = ("NULL" if cell is None else quoted(str(cell)) for cell in row)
            database.run(f"INSERT INTO manifest VALUES (DEFAULT, {', '.join(cells)})")
        yield lambda question: database.run("SELECT answers(:question)", question=question)[0][0]


def check(test, ask):
    note(test.ours)
    theirs = ask(test.postgres)
    answered = [number for number, answer in enumerate(theirs) if answer != FAILS]
    failed = [number for number, answer in enumerate(theirs) if answer == FAILS]
    expected = [{"true": True, "false": False, None: None}[theirs[number]] for number in answered]
    try:
        condition = parse_filter(test.ours)
    except UsageError as refusal:
        # A fault among constants is refused at once, even if only some rows would meet it.
        if failed or OUR_LIMITS.search(str(refusal)):
            return
        if re.search("64 bits|negative|counts from 1|does not fit|out of range", str(refusal)):
            reject()
        raise
    assert parse_filter(condition.sql) == condition
    rows = ROWS[answered].with_row_index().lazy()
    try:
        ours = rows.with_columns(answer=condition.expression).collect()["answer"].to_list()
        kept = rows.filter(condition.expression).collect(engine="streaming")["index"].to_list()
    except pl.exceptions.InvalidOperationError as error:
        if OUR_LIMITS.search(str(error)) or MAY_SKIP.search(test.ours):
            reject()
        raise
    assert ours == expected
    assert kept == [number for number, answer in enumerate(expected) if answer]
    for number in failed[:2]:
        with pytest.raises(pl.exceptions.InvalidOperationError):
            ROWS[number].select(condition.expression)


def searching(test):
    options = settings(
        max_examples=EXAMPLES, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )
    return seed(EXAMPLES)(options(test))


@searching
@given(test=sql.expressions("truth", 3))
@pytest.mark.slow
def test_conditions(ask, test):
    check(test, ask)


@searching
@given(test=sql.pattern_tests())
def test_patterns(ask, test):
    check(test, ask)


@pytest.mark.parametrize("kinds", ["text", "whole decimal float real", "timestamp date span"])
@searching
@given(data=st.data())
@pytest.mark.slow
def test_values(ask, kinds, data):
    """Most comparisons are false whatever the value, so this compares with the right ones."""
    kind = data.draw(st.sampled_from(kinds.split()))
    value = data.draw(sql.expressions(kind, 2))
    answers = sorted(set(ask(value.postgres)) - {None, FAILS}) or [None]
    if answers == [None]:
        tail = "IS NULL"
    else:
        tail = f"IN ({', '.join(map(quoted, answers[:: data.draw(st.integers(1, 2))]))})"
    if kind in ("timestamp", "date") and re.search(r"BC'|'\d{5}-", tail):
        reject()  # A filter can't write such a year.
    check(sql.Sql(f"{value.ours} {tail}", f"{value.postgres} {tail}"), ask)
