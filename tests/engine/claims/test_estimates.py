"""Estimates in words, and their intervals against published ones and against chance."""

from pathlib import Path
from random import Random

import polars as pl
import pytest

import attestrum_engine as engine
from attestrum_engine.claims.estimates import wilson
from tests.support import manifests


@pytest.fixture(autouse=True)
def corpus():
    rows = [
        manifests.row(number, language="de" if number < 100 else "en") for number in range(1000)
    ]
    manifests.write("m", manifests.in_order(rows))


@pytest.fixture
def told(attestrum):
    """Marks a sample's rows in their order, and gives what `list` then says."""

    def run(marks, *options, then=()):
        command = ["list", "m", "--seed", "s", "--columns", "document_id", *options]
        rows = attestrum(*command).out.splitlines()
        lines = [f'{row[:-1]},"mark":"{mark}"}}' for row, mark in zip(rows, marks, strict=False)]
        Path("r").write_text("\n".join(['{"format":"attestrum-review/1"}', *lines]))
        return (
            attestrum(*command, *then, "--review", "r")
            .err.replace("attestrum list: ", "")
            .splitlines()
        )

    return run


@pytest.mark.parametrize(
    ("hits", "size", "low", "high"),
    [
        (81, 263, 0.2553, 0.3662),
        (15, 148, 0.0624, 0.1605),
        (0, 20, 0, 0.1611),
        (1, 29, 0.0061, 0.1718),
    ],
)
def test_the_interval_solves_the_score_equation(hits, size, low, high):
    interval = wilson(hits / size, size)
    assert interval[1:] == pytest.approx((low, high), abs=5e-5)
    for end in interval[1:]:
        assert (hits / size - end) ** 2 == pytest.approx(1.959964**2 * end * (1 - end) / size)


def test_a_reviewed_sample(told):
    marks = ["problem"] * 3 + ["fine"] * 197
    sentence = "3 of 200 are problems: 1.5%, 95% interval 0.5–4.3%."
    assert told(marks, "--sample", 200) == [sentence]
    assert told(marks, "--sample", 200, then=["--then", "mark = 'problem'"]) == [
        f"{sentence} This is of the whole sample, not only of these rows."
    ]


def test_unmarked_and_unsure_documents_are_not_taken_for_fine(told):
    assert told(["unsure"] + ["fine"] * 19, "--sample", 50) == [
        "So far 0 of 20 are problems: 0.0%, 95% interval 0.0–16.1%, if the 30 unmarked are alike. "
        "With the 1 unsure: 5.0%, 95% interval 0.9–23.6%."
    ]


def test_the_whole_scope_needs_no_interval(told):
    assert told(
        ["problem", "fine", "fine", "fine"], "--sample", 9, "--where", "input_ordinal < 4"
    ) == ["1 of 4 is a problem: 25.0%. That is the whole scope, so there is no sampling error."]
    assert told([], "--sample", 9, "--where", "false") == ["The scope has no documents to draw."]


def test_buckets_weigh_as_their_populations(told):
    options = "--sample", 20, "--by", "language"
    overall, *buckets = told(["problem"] * 20 + ["fine"] * 20, *options)
    assert overall.startswith(
        "20 of 40 are problems. Weighted by the sizes of the 2 buckets: 10.0%, "
    )
    assert buckets == [
        "en: 0 of 20 are problems: 0.0%, 95% interval 0.0–16.1%.",
        "de: 20 of 20 are problems: 100.0%, 95% interval 83.9–100.0%.",
    ]
    assert told(["fine"], *options)[0].endswith("a mark in each bucket: 1 of 2 have one.")


def test_a_sample_that_marks_chose_has_no_estimate(told):
    (sentence,) = told(["fine"], "--sample", 5, "--where", "mark IS NULL")
    assert (
        sentence
        == "Drew 5 of 999 documents. They were chosen by their marks, so there is no estimate."
    )


def test_a_weighted_interval_covers_the_truth():
    random, covered = Random(1), 0
    populations, shares = [90_000, 9_000, 1_000], [0.05, 0.3, 0.9]
    for _ in range(200):
        problems = [sum(random.random() < share for _ in range(30)) for share in shares]
        counts = pl.DataFrame({"population": populations, "problem": problems})
        counts = counts.with_columns(drawn=30, fine=30 - pl.col("problem"), unsure=0)
        interval = engine.Estimate(counts).problems
        covered += interval.low <= 0.081 <= interval.high
    assert covered >= 186
