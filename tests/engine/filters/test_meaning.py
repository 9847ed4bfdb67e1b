"""What users meet of the language, through the command line."""

import json
import random
import re
from contextlib import suppress
from datetime import datetime
from itertools import product
from string import ascii_lowercase

import polars as pl
import pytest

from attestrum_engine.base.errors import UsageError
from attestrum_engine.filters.columns.declared import columns_of
from attestrum_engine.filters.condition import Condition, exactly
from attestrum_engine.filters.spellings import spellings
from attestrum_engine.filters.sql.parsing import parse_filter
from attestrum_engine.labels.fields import LABELS
from attestrum_engine.labels.languages import exact_tags_of
from tests.support import corpora, manifests, sql
from tests.support.manifests import row


def at(time):
    return int(datetime.fromisoformat(f"{time}Z").timestamp() * 1000)


ROWS = [
    row(
        0,
        size_bytes=49,
        source_url="https://a.example/user_data/7",
        registered_domain="a.example",
        license_spdx="CC-BY-NC-4.0",
        language="en",
        fetched_at=at("2023-01-01 12:00"),
    ),
    row(
        1,
        size_bytes=5 << 30,
        source_url="https://a.example/userXdata/é",
        registered_domain="www.a.example",
        license_spdx="cc-by-nc-4.0",
        language="EN",
        fetched_at=at("2023-01-01 14:00"),
    ),
    row(2, size_bytes=0, language="de", source_type=1, fetched_at=at("2022-12-31 23:00")),
    row(3, size_bytes=3, source_dataset_id="https://db.example/x"),
]


@pytest.fixture
def listing(attestrum):
    manifests.write("m.parquet", manifests.in_order(ROWS))
    return lambda where, code=0: attestrum("list", "m.parquet", "--where", where, code=code)


def nested(form, start, depth=22):
    for _ in range(depth):
        start = form.format(start)
    return start


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("size_bytes < 4*1024*1024*1024", [0, 2, 3]),
        ("size_bytes < 1e100 AND size_bytes > -1e100", [0, 1, 2, 3]),
        ("size_bytes / 49 = 1 OR size_bytes / 10 = 0.3", [0, 3]),
        ("size_bytes * 0.1 = 0.3", [3]),
        ("-size_bytes % 2 = -1", [0, 3]),
        ("1 / size_bytes IS NULL AND 1 % size_bytes IS NULL", [2]),
        ("size_bytes < 100 AND size_bytes * size_bytes * size_bytes > 27", [0]),
        (r"source_url LIKE '%/user\_data/%'", [0]),
        ("source_url LIKE '%/user!_data/%' ESCAPE '!'", [0]),
        ("source_url LIKE '%//' || registered_domain || '/%'", [0]),
        ("source_url LIKE '%7' AND CAST(right(source_url, 1) AS int) = 7", [0]),
        ("CASE WHEN source_url ~ 'é' THEN 0 ELSE right(source_url, 1)::int END = 7", [0]),
        ("fetched_at > DATE '2023-01-01' + INTERVAL '13 hours'", [1]),
        ("fetched_at = TIMESTAMP '2023-01-01 14:00:00 +02:00'", [0]),
        ("fetched_at + INTERVAL '1 day' > '2023-01-02'", [0, 1]),
        ("license_spdx = 'cc-by-nc-4.0'", [0, 1]),
        ("language = 'EN'", [0, 1]),
        ("language <> 'EN'", [2]),
        ("language LIKE 'EN'", [1]),
        ("trim(coalesce(language, '')) NOT IN ('German', 'EN')", [3]),
        ("registered_domain = 'www.a.example'", [0, 1]),
        ("source_type = 'Public dataset'", [2]),
        ("source_dataset_id = 'https://bob:pw@db.example/x'", [3]),
        ("substring(source_url, 1, size_bytes - 48) = 'h'", [0]),
        ("chunk_refs IS NULL", [0, 1, 2, 3]),
        (nested("left({}, 9)", "language") + " = 'de'", [2]),
        (nested("nullif({}, 'en')", "language") + " IS NOT NULL", [1, 2]),
        (nested("({} BETWEEN true AND true)", "(size_bytes = 3)"), [3]),
        (nested("({} % 50)", "size_bytes") + " = 49", [0]),
        (nested("CASE {} WHEN 3 THEN 3 WHEN 0 THEN 0 END", "size_bytes") + " = 3", [3]),
        (" OR ".join(f"size_bytes * 2 = {n}" for n in range(90)), [2, 3]),
        (f"CASE size_bytes {' '.join(f'WHEN {n} THEN {n}' for n in range(900))} END > 3", [0]),
        (f"size_bytes IN ({', '.join(map(str, range(1, 2000)))})", [0, 3]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_answers(listing, where, rows):
    assert [json.loads(line)["input_ordinal"] for line in listing(where).out.splitlines()] == rows


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("size_bytes / 0 > 1", "division by zero"),
        ("size_bytes * size_bytes > 1", "64 bits"),
        ("size_bytes < 9223372036854775807 + 1", "64 bits"),
        ("size_bytes * 1e37 > 1", "38 digits"),
        ("language::int = 1", "is not a whole number"),
        ("language::date IS NULL", "not plainly a time"),
        ("language = 5", "can't compare text with a whole number"),
        ("language AND included", "AND needs a condition"),
        ("chunk_refs = 'a'", "can't compare a list"),
        ("(size_bytes / 2)::text = '1'", "can't turn"),
        ("language::char = 'e'", "no type char"),
        ("length(language, 'utf8') = 2", "not among them"),
        ("replace(language, 'e') = 'n'", "lacks an argument"),
        ("language IN ()", "broken"),
        ("size_bytes IS 3", "IS takes"),
        ("substring(language, 1, -1) = ''", "negative"),
        ("substring(language FROM 'e.') = 'en'", "not a pattern"),
        ("language LIKE 'e\\'", "escape character"),
        (r"language ~ '\ben'", "edge of a word"),
        (r"language ~ '(e)\1'", "not allowed"),
        (r"language ~ '((\w{255}){255}){255}'", "too large"),
        ("fetched_at + 1 > '2023-01-01'", "Move a time with an interval"),
        ("fetched_at + INTERVAL '1.5' DAY > '2023-01-01'", "inside the quotes"),
        ("fetched_at + INTERVAL '1 dya' > '2023-01-01'", "not plainly an interval"),
        ("fetched_at - INTERVAL '5000 years' IS NULL", "before the year 1"),
        ("fetched_at > 'now'", "not plainly a time"),
        ("extract(yaer FROM fetched_at) = 2023", "Did you mean year?"),
        (nested("replace({}, 'e', 'eeeeeeee')", "'e'") + " = language", "too long"),
        (f"coalesce({', '.join(['size_bytes + 1'] * 3000)}) = 1", "too many steps"),
    ],
    ids=lambda value: value[:40],
)
def test_refusals(listing, where, words):
    run = listing(where, code=2)
    assert words in run.err and not run.out


def test_a_limit_past_32_bits_excludes_nothing_smaller(attestrum):
    corpora.save("corpus/a.jsonl", [{"text": "a", "language": "en"}, {"text": "b"}])
    corpora.put(
        "corpus/corpus.toml",
        '[[source]]\npath = "a.jsonl"\n[[exclude]]\nreason = "r"\n'
        "where = \"size_bytes * 2 > 4*1024*1024*1024 OR language = 'EN'\"\n",
    )
    attestrum("seal", "corpus", "--out", "v")
    excluded = attestrum("list", "v", "--where", "NOT included").out.splitlines()
    assert [json.loads(line)["language"] for line in excluded] == ["en"]


def test_both_versions_labels_are_normalised_and_checked():
    columns = dict.fromkeys(("old_language", "new_modality"), pl.String())
    rows = pl.DataFrame({"old_language": ["en", "de"], "new_modality": "text"})
    condition = parse_filter("old_language = 'EN' AND new_modality = 'Text'", columns)
    assert rows.select(condition.expression).to_series().to_list() == [True, False]
    with pytest.raises(UsageError, match="Did you mean text"):
        parse_filter("new_modality = 'txet'", columns)


@pytest.mark.parametrize("column", ["language", "license_spdx", "registered_domain", "source_url"])
def test_an_exact_condition_can_be_pasted(column):
    texts = ["en", "EN", "en_US", "enXUS", "en-US", "mit", "MIT", "a.example", "%.a.example"]
    texts += ["\\.a.example", "//b:p@c/%", "//c/%", *manifests.HOSTILE]
    rows = pl.DataFrame({column: [*texts, None]})
    for text in texts:
        condition = exactly(column, text)
        for expression in condition.expression, parse_filter(condition.sql).expression:
            assert rows.filter(expression)[column].to_list() == [text]


def test_values_that_skip_the_label_tables_are_spelt_as_a_seal_would():
    codes = list(map("".join, product(ascii_lowercase, repeat=2)))
    domains = ["a.example", "co.uk", "www.ck", "a.ck", "github.io", "1.com", "www.com"]
    for label, values in ("language", codes), ("registered_domain", domains):
        for value in values:
            normal = LABELS[label].normalise(value)
            earlier = exact_tags_of(normal) if normal and label == "language" else []
            assert set(spellings(label, value)) == {value, normal or value, *earlier}


def test_conditions_keep_their_meaning_when_joined():
    rows = pl.DataFrame({"size_bytes": [1, 2, 3, None]})
    either = parse_filter("size_bytes=1/* one */or\nsize_bytes*2=4 -- two", columns_of([]).types)
    for condition, sizes in (
        (Condition.all_of([either, parse_filter("size_bytes > 1")]), [2]),
        (either.null_as(False).negated(), [3, None]),
    ):
        for expression in condition.expression, parse_filter(condition.sql).expression:
            assert rows.filter(expression)["size_bytes"].to_list() == sizes


def test_an_ill_typed_filter_is_refused_and_never_crashes():
    """Every form of the language, with operands of any type."""
    choose = random.Random(0).choice
    operands = ["NULL", "''", "'1'", "'2023-01-01'", "0", "-1", "1.5", "1e30", "true", "modality"]
    operands += ["language", "size_bytes", "size_bytes / 2", "fetched_at", "fetched_at::date"]
    operands += ["included", "chunk_refs", "signals", "INTERVAL '1 mon'", "TIME '12:00'"]
    rows = pl.DataFrame(schema=columns_of([]).types).clear(2)
    rows = rows.with_columns(language=pl.Series(["en", None]), size_bytes=pl.Series([3, 0]))
    forms = [re.sub("«.*?»", "", form) for forms in sql.FORMS.values() for form in forms]
    answered = 0
    for form in forms * 8:
        where = re.sub(r"\{\w+\}", lambda _: f"({choose(operands)})", f"({form}) IS NULL")
        with suppress(UsageError):
            expression = parse_filter(where).expression
            try:
                assert rows.select(expression).dtypes == [pl.Boolean], where
            except pl.exceptions.InvalidOperationError as error:
                assert "python_udf" in str(error), where  # One of our own checks.
            answered += 1
    assert len(forms) < answered < 7 * len(forms)
