"""The sets of labels that a relabelled document's copies had, and have.

A frame holds each set as a number, since one set can be large and stand on many rows. A condition
on `old_X` or `new_X` holds if it holds for any choice of one label from each set that it names.
"""

from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from attestrum_engine.base import limits
from attestrum_engine.base.errors import UsageError
from attestrum_engine.composing.vocabulary import Codes, Vocabulary
from attestrum_engine.diffing.documents import Pairs
from attestrum_engine.filters.columns import COMPARISON_COLUMNS, RELABEL_COLUMNS
from attestrum_engine.filters.condition import Condition

CHOICES_AT_ONCE = 1 << 20


class LabelSets:
    """Numbers for one column's sets.

    0 is no set: the label did not change. One label is its code plus 1, and sets of several count
    down from -1.
    """

    def __init__(self, column: str, vocabulary: Vocabulary) -> None:
        self._type, self._vocabulary = COMPARISON_COLUMNS[f"old_{column}"], vocabulary
        self._several: dict[bytes, int] = {}

    def numbers(self, sets: Pairs) -> Codes:
        codes = (sets & 0xFFFFFFFF).astype(np.int32)
        starts = np.flatnonzero(np.diff(sets >> 32, prepend=-1))
        stops = np.append(starts[1:], len(sets))
        numbers = codes[starts] + 1
        for position in np.flatnonzero(stops - starts > 1):
            members = codes[starts[position] : stops[position]].tobytes()
            numbers[position] = self._several.setdefault(members, -1 - len(self._several))
        return numbers

    @cached_property
    def lists(self) -> pl.Series:
        """Each set as a sorted list, indexed by number. Ask only once the first pass has ended."""
        labels = self._vocabulary.whole_labels()
        several = [
            [labels[code] for code in np.frombuffer(members, np.int32)]
            for members in reversed(self._several)
        ]
        sets = [None, *([label] for label in labels), *several]
        return pl.Series(sets, dtype=pl.List(self._type)).list.sort(nulls_last=True)


def as_lists(rows: pl.DataFrame, label_sets: Mapping[str, LabelSets]) -> pl.DataFrame:
    return rows.with_columns(
        _sets_of(name, label_sets).gather(rows[name]).alias(name)
        for name in rows.columns
        if name in RELABEL_COLUMNS
    )


def holds_for_any(
    condition: Condition, rows: pl.DataFrame, label_sets: Mapping[str, LabelSets]
) -> pl.Series:
    """For each row: true if any choice of labels gives true, or else null if any gives null."""
    named = [name for name in RELABEL_COLUMNS if name in condition.columns]
    # A document's copies, and rows that did not change, are often alike in all that matters here.
    runs = rows.select(pl.struct(sorted(condition.columns)).rle_id()).to_series()
    distinct = rows.select(sorted(condition.columns)).filter(runs.ne_missing(runs.shift()))

    choices = np.ones(len(distinct))
    for name in named:
        lengths = _sets_of(name, label_sets).list.len().fill_null(1).to_numpy()
        choices *= lengths[distinct[name].to_numpy()]
    if choices.max(initial=0) > limits.LABEL_CHOICES:
        raise UsageError(
            f"One document's copies have more than {limits.LABEL_CHOICES:,} combinations of "
            f"{' and '.join(named)}. Ask about fewer of these columns at once."
        )
    cuts = np.flatnonzero(np.diff(np.cumsum(choices) // CHOICES_AT_ONCE)) + 1
    answers = [
        _any_choice(condition, distinct[start:stop], named, label_sets)
        for start, stop in pairwise([0, *cuts.tolist(), len(distinct)])
    ]
    return pl.concat(answers).gather(runs)


def _any_choice(
    condition: Condition, rows: pl.DataFrame, named: list[str], label_sets: Mapping[str, LabelSets]
) -> pl.Series:
    choices = rows.with_row_index("position")
    for name in named:
        lists = _sets_of(name, label_sets).gather(choices[name]).alias(name)
        choices = choices.with_columns(lists).explode(name, keep_nulls=True)
    tested = choices.select("position", holds=condition.expression)
    by_row = tested.group_by("position", maintain_order=True)
    return by_row.agg(pl.col("holds").any(ignore_nulls=False))["holds"]


def _sets_of(column: str, label_sets: Mapping[str, LabelSets]) -> pl.Series:
    return label_sets[column.partition("_")[2]].lists
