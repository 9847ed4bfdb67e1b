"""The sets of labels that a relabelled document's copies had, and have.

A frame holds each set as a number, since one set can be large and stand on many rows. A condition
on `old_X` or `new_X` holds if it holds for any choice of one label from each set that it names.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import TypeVar

import numpy as np
import polars as pl
import pyarrow as pa

from attestrum_engine.base import limits
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.names import BOOLEAN_LABELS
from attestrum_engine.composing.vocabulary import Codes, Vocabulary
from attestrum_engine.diffing.join import Side
from attestrum_engine.filters.columns.declared import RELABEL_COLUMNS
from attestrum_engine.filters.condition import Condition
from attestrum_engine.manifest.ids import Indices

T = TypeVar("T")

CHOICES_AT_ONCE = 1 << 20


LabelSets = Mapping[str, pl.Series]
"""For each label, its sets as sorted lists, indexed by their numbers.

0 is no set: the label did not change. One label is its code plus 1, and sets of several count down
from -1. There are no sets at all for a label whose texts were too long to hold.
"""


class LabelSetsBuilder:
    def __init__(self, vocabularies: Mapping[str, Vocabulary]) -> None:
        self._vocabularies = vocabularies
        self._several: dict[str, dict[bytes, int]] = {}
        """Only for the labels that changed."""

    def numbers(self, label: str, side: Side, pairs: Indices) -> Codes:
        sets = side.documents.label_sets(label, side.in_both[pairs])
        several = self._several.setdefault(label, {})
        codes = (sets & 0xFFFFFFFF).astype(np.int32)
        starts = np.flatnonzero(np.diff(sets >> 32, prepend=-1))
        stops = np.append(starts[1:], len(sets))
        numbers = codes[starts] + 1
        for position in np.flatnonzero(stops - starts > 1):
            members = codes[starts[position] : stops[position]].tobytes()
            numbers[position] = several.setdefault(members, -1 - len(several))
        return numbers

    def result(self) -> LabelSets:
        return {label: self._lists(label) for label in self._vocabularies}

    def _lists(self, label: str) -> pl.Series:
        kind = pl.Boolean() if label in BOOLEAN_LABELS else pl.String()
        if label not in self._several:
            return pl.Series([None], dtype=pl.List(kind))
        if self._vocabularies[label].is_abridged:
            return pl.Series([], dtype=pl.List(kind))
        labels = pl.Series(self._vocabularies[label].labels, dtype=kind)
        several = list(reversed(self._several[label]))
        members = np.frombuffer(b"".join(several), np.int32)
        lengths = np.fromiter(map(len, several), np.int64, len(several)) // members.itemsize
        ranks = labels.arg_sort(nulls_last=True).arg_sort().to_numpy()
        in_order = np.lexsort([ranks[members], np.repeat(np.arange(len(several)), lengths)])
        values = pl.concat([labels, labels.gather(members[in_order])], rechunk=True)
        offsets = np.concatenate([np.arange(len(labels) + 1), len(labels) + np.cumsum(lengths)])
        sets = pa.LargeListArray.from_arrays(
            offsets, values.to_arrow(compat_level=pl.CompatLevel.newest())
        )
        return pl.concat([pl.Series([None], dtype=pl.List(kind)), pl.Series(sets)], rechunk=True)


def as_lists(rows: pl.DataFrame, label_sets: LabelSets) -> pl.DataFrame:
    named = [name for name in rows.columns if name in RELABEL_COLUMNS]
    if not named:
        return rows
    return rows.with_columns(
        pl.lit(sets_of(name, label_sets)).gather(pl.col(name)).alias(name) for name in named
    )


def holds_for_any(condition: Condition, rows: pl.DataFrame, label_sets: LabelSets) -> pl.Series:
    """For each row: true if any choice of labels gives true, or else null if any gives null."""
    named = [name for name in RELABEL_COLUMNS if name in condition.columns]
    # A document's copies, and rows that did not change, are often alike in all that matters here.
    runs = rows.select(pl.struct(sorted(condition.columns)).rle_id()).to_series()
    distinct = rows.select(sorted(condition.columns)).filter(runs.ne_missing(runs.shift()))

    choices = np.ones(len(distinct))
    for name in named:
        lengths = sets_of(name, label_sets).list.len().fill_null(1).to_numpy()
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
    condition: Condition, rows: pl.DataFrame, named: list[str], label_sets: LabelSets
) -> pl.Series:
    choices = rows.with_row_index("position")
    for name in named:
        lists = sets_of(name, label_sets).gather(choices[name]).alias(name)
        choices = choices.with_columns(lists).explode(name, keep_nulls=True)
    tested = choices.select("position", holds=condition.expression)
    by_row = tested.group_by("position", maintain_order=True)
    return by_row.agg(pl.col("holds").any(ignore_nulls=False))["holds"]


def changed_labels(old: list[T], new: list[T]) -> tuple[list[T], list[T]]:
    """A label that both sets have is named only where no other was lost, or gained."""
    common = set(old) & set(new)
    lost = [label for label in old if label not in common]
    gained = [label for label in new if label not in common]
    return lost or old, gained or new


def sets_of(column: str, label_sets: LabelSets) -> pl.Series:
    label = column.partition("_")[2]
    if label_sets[label].is_empty():
        raise UsageError(
            f"{label} has over {limits.LONG_LABEL_CHARACTERS:,} characters of distinct long "
            "labels, which is too many to compare old and new ones by their text."
        )
    return label_sets[label]
