"""Many conditions weighed in one pass, by rows or by distinct documents."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from attestrum_engine.base.names import MAIN_LABELS
from attestrum_engine.base.progress import Progress
from attestrum_engine.composing.tally import Weight
from attestrum_engine.filters.condition import EVERYTHING, Condition
from attestrum_engine.query.table import Table


class Question(NamedTuple):
    test: Condition
    distinct: bool = False
    """Count a document once if any of its copies passes, and not each row that does."""


def weigh(
    table: Table,
    questions: Sequence[Question],
    progress: Progress,
    within: Condition = EVERYTHING,
) -> list[Weight]:
    """Questions about the main labels alone are answered from the cube, and the rest in one pass."""
    answers = [Weight()] * len(questions)
    streamed, cube = {}, table.cube
    for number, question in enumerate(questions):
        if (
            cube is None
            or question.distinct
            or not question.test.columns | within.columns <= set(MAIN_LABELS)
        ):
            streamed[number] = question
        else:
            cells = cube.lazy().filter(question.test.expression, within.expression)
            answers[number] = Weight(
                *table.collect(cells.select(pl.col("documents", "bytes").sum())).row(0)
            )
    if not streamed:
        return answers

    def totals(rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.select(
            _totals(f"passes_{number}", question).alias(str(number))
            for number, question in streamed.items()
        )

    tests = {f"passes_{number}": question.test for number, question in streamed.items()}
    columns = {"size_bytes"}
    if any(question.distinct for question in streamed.values()):
        columns.add("document")
    last_document: dict[int, int] = {}
    for chunk in table.chunks(columns, within, progress, totals, tests=tests):
        for number, found in zip(streamed, chunk.row(0), strict=True):
            answers[number] = answers[number].plus(Weight(found["documents"], found["bytes"]))
            if found.get("first") is not None:
                if found["first"] == last_document.get(number):  # Its copies span two chunks.
                    answers[number] = answers[number].minus(Weight(1, found["first_size"]))
                last_document[number] = found["last"]
    return answers


def _totals(passes: str, question: Question) -> pl.Expr:
    sizes = pl.col("size_bytes").filter(passes)
    if not question.distinct:
        return pl.struct(documents=sizes.len(), bytes=sizes.sum())
    documents = pl.col("document").filter(passes)
    is_new = documents.ne_missing(documents.shift())
    return pl.struct(
        documents=is_new.sum(),
        bytes=sizes.filter(is_new).sum(),
        first=documents.first(),
        first_size=sizes.first(),
        last=documents.last(),
    )
