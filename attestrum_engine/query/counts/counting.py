"""Many conditions weighed in one pass, by rows or by distinct documents."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from attestrum_engine.base.names import MAIN_LABELS
from attestrum_engine.base.progress import Progress
from attestrum_engine.composing.tally import Weight
from attestrum_engine.filters.condition import EVERYTHING, Condition
from attestrum_engine.query.counts.first_copies import FirstCopies
from attestrum_engine.query.rows import table as tables
from attestrum_engine.query.rows.table import Table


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
    streamed, cube = {}, table.first_pass.cube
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
    tests = {f"passes_{number}": question.test for number, question in streamed.items()}
    firsts = {number: FirstCopies() for number, question in streamed.items() if question.distinct}
    columns = ["size_bytes", "document"] if firsts else ["size_bytes"]
    tested = {name for test in tests.values() for name in test.columns}
    usual_rows = tables.SIGNAL_ROWS if table.columns.need_signals(tested) else tables.CHUNK_ROWS
    chunk_rows = usual_rows // 2  # Since each chunk is held, and not only its totals.
    for chunk in table.chunks(columns, within, progress, chunk_rows=chunk_rows, tests=tests):
        for number in streamed:
            rows = chunk.select(columns).filter(chunk[f"passes_{number}"])
            if number in firsts:
                rows = firsts[number].among(rows)
            answers[number] = answers[number].plus(Weight(len(rows), int(rows["size_bytes"].sum())))
    return answers
