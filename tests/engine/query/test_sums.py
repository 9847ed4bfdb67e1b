"""Sums and joins that are done a partition at a time give what the whole would."""

from collections import Counter
from random import Random

import polars as pl
import pytest

from attestrum_engine.base.index import frame_bytes, frame_from
from attestrum_engine.query.counts import sums


@pytest.mark.parametrize("seed", range(8))
def test_sums_agree_with_a_counter(seed, monkeypatch):
    random = Random(seed)
    monkeypatch.setattr(sums, "HELD_ROWS", random.choice([1, 8, 1000]))
    labels = [None, "", *(f"a label that is long, {number}" for number in range(20))]
    schema = {"label": pl.String, "flag": pl.Boolean, "count": pl.Int64}
    found, expected = sums.Sums(["count"]), Counter()
    for _ in range(random.randint(1, 8)):
        rows = [
            (random.choice(labels), random.choice([None, True]), random.randint(1, 9))
            for _ in range(random.choice([0, 3, 30]))
        ]
        found.add(pl.DataFrame(rows, schema, orient="row"))
        for *key, count in rows:
            expected[tuple(key)] += count
    answer = pl.concat(found.partitions())
    assert answer.schema == schema
    assert Counter(answer.rows()) == Counter((*key, count) for key, count in expected.items())


def test_a_part_of_a_frame_is_kept_without_the_texts_of_the_rest():
    part = pl.DataFrame({"text": [f"{number:0100}" for number in range(10_000)]})[5:15]
    assert len(frame_bytes(part)) < 5000
    assert frame_from(frame_bytes(part)).equals(part)


def test_a_text_that_rows_share_is_kept_once():
    rows = pl.DataFrame({"text": ["x" * 100_000, "y"]})[[0, 1] * 500][3:]
    assert len(frame_bytes(rows)) < 200_000
