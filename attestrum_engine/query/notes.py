"""What the first pass learns about each row that no column says: its copies, and its fate.

Most documents have one copy and did not change. Only the others are noted.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from attestrum_engine.diffing.documents import Documents, Pairs
from attestrum_engine.diffing.join import Window
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.manifest.names import CHANGES, MAIN_LABELS
from attestrum_engine.query.columns import RELABEL_COLUMNS
from attestrum_engine.query.spool import Spool
from attestrum_engine.tally import Amounts
from attestrum_engine.vocabulary import Label, Vocabulary

NOTED_COLUMNS = frozenset(
    {"row", "document", "copies", "other_copies", "relabel", *CHANGES, *RELABEL_COLUMNS}
)
UNSPECIFIED = "(unspecified)"
_NOTE = np.dtype([("document", "i8"), ("copies", "u4"), ("other_copies", "u4"), ("relabel", "u4")])


class Relabels:
    """Each distinct way in which documents were relabelled, under a number. 0 is no change."""

    def __init__(self, vocabularies: Mapping[str, Vocabulary]) -> None:
        self._vocabularies = vocabularies
        self._texts = Vocabulary("text")
        self._numbers = {(0,) * len(RELABEL_COLUMNS): 0}

    def numbers(self, window: Window) -> Amounts:
        """One for each pair of the window."""
        changed = window.relabelled_pairs
        texts = np.zeros((len(RELABEL_COLUMNS), len(changed)), np.int64)
        for position, label in enumerate(MAIN_LABELS):
            pairs = window.relabelled[label]
            sides = (window.old, window.in_old), (window.new, window.in_new)
            for row, (side, members) in enumerate(sides if len(pairs) else (), 2 * position):
                texts[row, np.searchsorted(changed, pairs)] = self._described(
                    label, side.label_sets(label, members[pairs])
                )
        ways = np.zeros(len(changed), np.int64)
        for row in texts[texts.any(axis=1)]:
            ways = np.unique(ways << 32 | row, return_inverse=True)[1]
        distinct = texts[:, np.unique(ways, return_index=True)[1]].T.tolist()
        known = [self._numbers.setdefault(tuple(way), len(self._numbers)) for way in distinct]
        numbers = np.zeros(len(window.in_old), np.int64)
        numbers[changed] = np.array(known, np.int64)[ways]
        return numbers

    def _described(self, label: str, sets: Pairs) -> NDArray[np.int32]:
        """For each document, the code of the text that lists its labels."""
        labels, codes = self._vocabularies[label].labels, sets & 0xFFFFFFFF
        starts = np.flatnonzero(np.diff(sets >> 32, prepend=-1))
        stops = np.append(starts[1:], len(sets))
        distinct, inverse = np.unique(codes[starts], return_inverse=True)
        described = self._texts.learn([_spelt(labels[code]) for code in distinct])[inverse]
        several = np.flatnonzero(stops - starts > 1)
        listed = (
            sorted(_spelt(labels[code]) for code in codes[starts[n] : stops[n]]) for n in several
        )
        described[several] = self._texts.learn([", ".join(names) for names in listed])
        return described

    @cached_property
    def frame(self) -> pl.DataFrame:
        """Row n describes number n. A column is null where its label did not change."""
        texts, ways = pl.Series(self._texts.labels, dtype=pl.String), np.array(list(self._numbers))
        return pl.DataFrame(
            {name: texts.gather(ways[:, at]) for at, name in enumerate(RELABEL_COLUMNS)}
        )


def _spelt(label: Label) -> str:
    return (
        UNSPECIFIED if label is None else str(label).lower() if isinstance(label, bool) else label
    )


class Notes:
    """One version's notes. `alone` is what it is called when the other version lacks a document."""

    def __init__(self, alone: str, relabels: Relabels) -> None:
        self._alone, self._relabels = alone, relabels
        self._spool = Spool(_NOTE)
        self._rows, self._offsets = [0], [0]

    def add(self, documents: Documents, other_copies: Amounts, relabel: Amounts) -> None:
        ends = np.cumsum(documents.copies) + self._rows[-1]
        noted = np.flatnonzero((documents.copies != 1) | (other_copies != 1) | (relabel != 0))
        notes = np.empty(len(noted), _NOTE)
        notes["copies"], notes["other_copies"] = documents.copies[noted], other_copies[noted]
        notes["document"], notes["relabel"] = ends[noted] - notes["copies"], relabel[noted]
        if len(ends):
            self._spool.append(notes)
            self._rows.append(int(ends[-1]))
            self._offsets.append(len(self._spool))

    def columns(self, start: int, stop: int, names: Collection[str]) -> Iterator[pl.Series]:
        """`document` is the number of a document's first row."""
        first, last = (
            bisect_right(self._rows, start) - 1,
            min(bisect_left(self._rows, stop), len(self._rows) - 1),
        )
        notes = self._spool.read(self._offsets[first], self._offsets[last])
        lows = np.clip(notes["document"], start, stop)
        lengths = np.clip(notes["document"] + notes["copies"], start, stop) - lows
        rows = np.arange(lengths.sum()) + np.repeat(
            lows - start - (np.cumsum(lengths) - lengths), lengths
        )

        def spread(name: str, usual: NDArray[np.generic], noted: NDArray[np.generic]) -> pl.Series:
            usual[rows] = np.repeat(noted, lengths)
            return pl.Series(name, usual)

        def column(name: str) -> pl.Series:
            if name == "row":
                return pl.Series(name, np.arange(start, stop))
            if name == "document":
                return spread(name, np.arange(start, stop), notes[name])
            if name in ("copies", "other_copies"):
                return spread(name, np.ones(stop - start, np.int64), notes[name])
            if name in CHANGES:
                return spread(name, np.zeros(stop - start, bool), self._changed(notes, name))
            numbers = spread(name, np.zeros(stop - start, np.uint32), notes["relabel"])
            return numbers if name == "relabel" else self._relabels.frame[name].gather(numbers)

        return map(column, names)

    def _changed(self, notes: NDArray[np.void], change: str) -> NDArray[np.bool_]:
        others = notes["other_copies"]
        changed: NDArray[np.bool_] = {
            self._alone: others == 0,
            "relabelled": notes["relabel"] != 0,
            "shifted": (others != 0) & (others != notes["copies"]),
        }.get(change, np.zeros(len(notes), bool))
        return changed


def note_window(old: Notes, new: Notes, relabels: Relabels, window: Window) -> None:
    numbers = relabels.numbers(window)
    sides = (window.old, window.in_old), (window.new, window.in_new)
    for notes, (side, members), (other, counterparts) in zip(
        (old, new), sides, sides[::-1], strict=True
    ):
        notes.add(
            side,
            _placed(other.copies.take(counterparts), members, len(side)),
            _placed(numbers, members, len(side)),
        )


def _placed(values: Amounts, positions: Indices, length: int) -> Amounts:
    placed = np.zeros(length, np.int64)
    placed[positions] = values
    return placed
