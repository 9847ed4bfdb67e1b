"""Many topics counted in one pass over a version's rows, in flat memory."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from attestrum_engine.attention.result import Origin
from attestrum_engine.attention.topics import Topic
from attestrum_engine.base.progress import Progress
from attestrum_engine.filters.condition import Condition
from attestrum_engine.manifest.ids import Mask
from attestrum_engine.query.counts.first_copies import FirstCopies
from attestrum_engine.query.findings.label_counts import LabelCounts, shown_label
from attestrum_engine.query.listing.masking import masked
from attestrum_engine.query.rows.table import Table
from attestrum_engine.query.scope import Scope

CHUNK_ROWS = 1 << 19
ORIGINS = ("registered_domain", "source_dataset_id")


class Count(NamedTuple):
    documents: int
    rows: int
    origin: Origin | None


def counts_of(
    table: Table, topics: Sequence[Topic], scope: Scope, progress: Progress
) -> list[Count]:
    where = scope.counting("all").where
    tests = [topic.within(Scope()).where for topic in topics]
    index = table.index_for(where.columns.union(*(test.columns for test in tests)))
    return index.value(
        ("attention", where.sql, *(test.sql for test in tests)),
        lambda: _counted(table, topics, where, progress),
        list[Count],
    )


def documents_of(table: Table, where: Condition, progress: Progress) -> Mask:
    """For each document, by its number, whether one of its rows matches."""
    documents = table.content.reader(table.side, progress).documents
    matches = np.zeros(len(documents), bool)
    for chunk in table.chunks(["row"], where, progress, chunk_rows=CHUNK_ROWS):
        matches[documents.of_rows(chunk["row"].to_numpy())] = True
    return matches


def _counted(
    table: Table, topics: Sequence[Topic], where: Condition, progress: Progress
) -> list[Count]:
    tests = {f"is {number}": one.within(Scope()).where for number, one in enumerate(topics)}
    located = [flag for flag, topic in zip(tests, topics, strict=True) if topic.has_origin]
    by_label = {label: LabelCounts([label], located) for label in ORIGINS if located}
    firsts = {flag: FirstCopies() for flag in tests}
    documents, rows = dict.fromkeys(tests, 0), dict.fromkeys(tests, 0)
    columns = ["document", "copies", *by_label]

    def matching(frame: pl.LazyFrame) -> pl.LazyFrame:
        flagged = frame.select(*columns, pl.col(list(tests)).fill_null(False))
        return flagged.filter(pl.any_horizontal(list(tests)))

    for chunk in table.chunks(columns, where, progress, matching, CHUNK_ROWS, tests):
        for flag in tests:
            own = chunk.select("document").filter(chunk[flag])
            rows[flag] += len(own)
            documents[flag] += len(firsts[flag].among(own))
        if located:
            some = chunk.filter(pl.any_horizontal(located))
            some = some.with_columns(*masked(some.select(ORIGINS)))
            for counts in by_label.values():
                counts.add(some)

    origins: dict[str, Origin] = {}
    for label, counts in by_label.items():
        for flag, ranked in counts.ranked(located, 1).items():
            if ranked.first and (name := ranked.first[0][label]):
                origins.setdefault(
                    flag, Origin(label, str(shown_label(name)), ranked.first[0][flag])
                )
    return [Count(documents[flag], rows[flag], origins.get(flag)) for flag in tests]
