"""Text that PostgreSQL does not read is refused, and operators group as they do there."""

import random
from itertools import product

import polars as pl
import pytest

from attestrum_engine.base.errors import UsageError
from attestrum_engine.filters.sql.parsing import parse_filter
from tests.support import manifests, postgres

COLUMNS = {"a": pl.Boolean(), "b": pl.Boolean(), "t": pl.String(), "n": pl.Int64()}
ROWS = list(product([True, False, None], [True, False, None], ["x", "true", None], [0, 2, None]))
SOUND = [
    "coalesce ( t , 'x' ) NOT LIKE 'x' ESCAPE '!'",
    "n NOT BETWEEN SYMMETRIC .5 AND 1e1",
    "CASE WHEN a THEN n ELSE - 1 END < 2",
    "CASE n WHEN 2 THEN a WHEN 0 THEN b END",
    "t NOT IN ( 'x' , 'y' ) ;",
    "CAST ( n AS numeric ( 5 , 1 ) ) > 1",
    "substring ( t FROM 1 FOR 2 ) = substring ( t , 1 , 2 )",
    "trim ( BOTH 'x' FROM t ) = trim ( t , 'e' )",
    "position ( 'x' IN t ) = 1",
    "extract ( year FROM DATE '2020-01-01' + INTERVAL '1' DAY ) > n",
    "TIMESTAMP WITHOUT TIME ZONE '2020-01-01' < '2021-01-01' :: timestamp",
    "n :: real IS NOT DISTINCT FROM 2",
    "a IS NOT NULL = b AND NOT b",
    "\"t\" :: character varying ( 1 ) !~~* 'X'",
    "t !~ ( '^' || lower ( t ) )",
]
OPERATORS = [
    *("= b", "< b", "= NOT b", "= t", "= n", "AND b", "OR b", "IS NULL", "IS NOT FALSE", "NOTNULL"),
    *("IS DISTINCT FROM b", "NOT IN (b, false)", "BETWEEN b AND true", "LIKE 't%'", "~ 't'"),
    *("|| t", "::text", "+ n"),
]


def mutated():
    choose = random.Random(0).choice
    words = [*" ".join(SOUND).split(), "==", "<=>", "!", "??", "REGEXP", "[", "."]
    for parts in map(str.split, SOUND):
        for at in range(len(parts)):
            for put in [], [choose(words)], [choose(words), parts[at]]:
                yield " ".join([*parts[:at], *put, *parts[at + 1 :]])


def test_whatever_is_answered_is_answered_alike_by_postgresql():
    rows, answered = pl.DataFrame(ROWS, COLUMNS, orient="row"), set()
    chains = map(" ".join, product(["a", "t"], OPERATORS, OPERATORS))
    with postgres.connected() as database:
        database.run("CREATE TABLE m (number serial, a bool, b bool, t text, n int4)")
        for row in ROWS:
            cells = dict(zip(COLUMNS, row, strict=True))
            database.run("INSERT INTO m VALUES (DEFAULT, :a, :b, :t, :n)", **cells)
        for where in [*SOUND, *mutated(), *chains]:
            try:
                ours = rows.with_columns(answer=parse_filter(where, COLUMNS).expression)["answer"]
            except (UsageError, pl.exceptions.InvalidOperationError):
                continue
            theirs = database.run(f"SELECT ({where.rstrip('; ')}) FROM m ORDER BY number")
            assert ours.to_list() == [answer for (answer,) in theirs], where
            answered.add(where)
    assert answered >= set(SOUND) and len(answered) > 200


@pytest.mark.parametrize(
    "where",
    [
        "size_bytes BETWEEN 0 int 500",
        "size_bytes BETWEEN 0 500",
        "coalesce( , , 'x') = language",
        "language IN ('de',)",
        "size_bytes < 5 = included",
        "language == 'de'",
        "CASE WHEN included 1 END = 1",
        "position('d' IN language = 1",
        "source_url ~ '^' || language",
    ],
)
def test_the_command_refuses(attestrum, where):
    manifests.write("m.parquet", manifests.in_order([manifests.row(0, language="de")]))
    run = attestrum("list", "m.parquet", "--where", where, code=2)
    assert "The condition is" in run.err and not run.out
