"""A term goes through SQL text again, so random filters on `content` are held against the same on a label."""

import re

import polars as pl
from hypothesis import given, reject

from attestrum_engine.base.errors import UsageError
from attestrum_engine.content.search.sql_terms import SqlTerm
from attestrum_engine.content.texts import Texts
from attestrum_engine.filters.sql.parsing import parse_filter
from attestrum_engine.filters.terms import is_term
from tests.engine.filters.test_against_postgres import ROWS, searching
from tests.support import sql

TEXT_COLUMNS = re.compile(r"exclusion_reason|(signals\.)?(rsl_permits|c2pa_training_mining)")


@searching
@given(test=sql.expressions("truth", 3) | sql.pattern_tests())
def test_a_term_means_what_it_would_of_a_label(test):
    if not TEXT_COLUMNS.search(test.ours):
        return
    rows = ROWS.drop_nulls("exclusion_reason")
    try:
        on_label = parse_filter(TEXT_COLUMNS.sub("exclusion_reason", test.ours))
        expected = rows.with_columns(answer=on_label.expression)["answer"].to_list()
    except (UsageError, pl.exceptions.PolarsError):
        reject()
    texts = Texts.of(rows["exclusion_reason"])
    try:
        condition = parse_filter(TEXT_COLUMNS.sub("content", test.ours))
        for term in filter(is_term, condition.columns):
            rows = rows.with_columns(pl.Series(term, SqlTerm(term).map(texts)[0]))
    except UsageError as refusal:
        assert re.search("can't meet another column|can guard it", str(refusal))
        return
    assert rows.with_columns(answer=condition.expression)["answer"].to_list() == expected
