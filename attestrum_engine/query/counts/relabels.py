"""From which label to which the documents went."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

import polars as pl

from attestrum_engine.base.progress import Progress
from attestrum_engine.composing.tally import Weight
from attestrum_engine.composing.vocabulary import Label
from attestrum_engine.filters.condition import Condition
from attestrum_engine.query.counts.breakdown import MOST_BUCKETS
from attestrum_engine.query.counts.first_copies import FirstCopies
from attestrum_engine.query.counts.grouping import summed, weighed
from attestrum_engine.query.first_pass.label_sets import changed_labels, sets_of
from attestrum_engine.query.rows.table import Table


class Relabel(NamedTuple):
    """The distinct documents that had a copy labelled `before`, and have one labelled `after`."""

    column: str
    before: Label
    after: Label
    weight: Weight


def commonest_relabels(
    table: Table, columns: Sequence[str], where: Sequence[Condition], progress: Progress
) -> list[Relabel]:
    found = [
        relabel
        for column, sets in _weights_of_sets(table, columns, where, progress).items()
        for relabel in _relabels(
            column, sets, sets_of(f"old_{column}", table.first_pass.label_sets)
        )
    ]
    found.sort(key=lambda one: (-one.weight.documents, one.column, str(one.before), str(one.after)))
    return found[:MOST_BUCKETS]


def _weights_of_sets(
    table: Table, columns: Sequence[str], where: Sequence[Condition], progress: Progress
) -> dict[str, pl.DataFrame]:
    """For each column, the documents that went from each set of labels to each other one."""
    sides = {column: (f"old_{column}", f"new_{column}") for column in columns}
    read = ["document", "size_bytes", *(name for names in sides.values() for name in names)]
    parts: dict[str, list[pl.DataFrame]] = {column: [] for column in columns}
    firsts = FirstCopies()
    for chunk in table.chunks(
        read, Condition.all_of([Condition.ours("relabelled"), *where]), progress
    ):
        documents = firsts.among(chunk)
        for column, (old, new) in sides.items():
            changed = documents.lazy().filter(pl.col(old) != 0)
            keys = [pl.col(old).alias("before"), pl.col(new).alias("after")]
            parts[column].append(table.collect(weighed(changed, keys)))
    return {column: summed(frames) for column, frames in parts.items()}


def _relabels(column: str, weights: pl.DataFrame, sets: pl.Series) -> Iterator[Relabel]:
    moves = list(
        zip(
            sets.gather(weights["before"]).to_list(),
            sets.gather(weights["after"]).to_list(),
            weights["documents"],
            weights["bytes"],
            strict=True,
        )
    )
    successors: Mapping[Label, set[Label]] = defaultdict(set)
    for old, new, *_ in moves:
        for before, after in _changed_pairs(old, new):
            successors[before].add(after)
    documents, sizes = Counter[tuple[Label, Label]](), Counter[tuple[Label, Label]]()
    for old, new, count, size in moves:
        now = set(new)
        for before in old:
            for after in successors[before] & now:
                documents[before, after] += count
                sizes[before, after] += size
    for pair, count in documents.items():
        yield Relabel(column, *pair, Weight(count, sizes[pair]))


def _changed_pairs(old: list[Label], new: list[Label]) -> Iterator[tuple[Label, Label]]:
    return islice(product(*changed_labels(old, new)), MOST_BUCKETS)
