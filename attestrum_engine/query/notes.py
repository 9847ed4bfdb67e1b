"""What the first pass learns about each row that no column says: its copies, and its fate.

Most documents have one copy and did not change. Only the others are noted.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from attestrum_engine.diffing.documents import Documents, Pairs
from attestrum_engine.diffing.join import Window
from attestrum_engine.filters.columns import RELABEL_COLUMNS
from attestrum_engine.manifest.ids import Indices, Mask
from attestrum_engine.manifest.names import CHANGES, MAIN_LABELS
from attestrum_engine.query.ledger import Ledger, Stretch
from attestrum_engine.tally import Amounts
from attestrum_engine.vocabulary import Codes, Label, Vocabulary

NOTED_COLUMNS = frozenset({"row", "document", "copies", "other_copies", *CHANGES, *RELABEL_COLUMNS})
UNSPECIFIED = "(unspecified)"


class LabelSets:
    """Numbers for the sets of labels that documents have in one column.

    0 is no set. One label is its code plus 1, and sets of several count down from -1.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._single, self._several = vocabulary, Vocabulary("sets")

    def numbers(self, sets: Pairs) -> Codes:
        labels, codes = self._single.labels, (sets & 0xFFFFFFFF).astype(np.int32)
        starts = np.flatnonzero(np.diff(sets >> 32, prepend=-1))
        stops = np.append(starts[1:], len(sets))
        numbers, several = codes[starts] + 1, np.flatnonzero(stops - starts > 1)
        listed = (
            sorted(_spelt(labels[code]) for code in codes[starts[n] : stops[n]]) for n in several
        )
        numbers[several] = -self._several.learn([", ".join(names) for names in listed])
        return numbers

    @cached_property
    def texts(self) -> pl.Series:
        """Indexed by number. Ask only once the first pass has ended."""
        return pl.Series(
            [None, *map(_spelt, self._single.labels), *self._several.labels[:0:-1]], dtype=pl.String
        )


def _spelt(label: Label) -> str:
    return (
        UNSPECIFIED if label is None else str(label).lower() if isinstance(label, bool) else label
    )


class Notes:
    """One version's notes. `alone` is what it is called when the other version lacks a document."""

    def __init__(self, alone: str, label_sets: Mapping[str, LabelSets]) -> None:
        self._alone, self.label_sets = alone, label_sets
        self._fates = Ledger([("other_copies", "u4"), ("relabelled", "?")])
        self.relabels = {label: Ledger([("old", "i4"), ("new", "i4")]) for label in MAIN_LABELS}
        self._rows = 0

    def add(self, documents: Documents, other_copies: Amounts, relabelled: Mask) -> Indices:
        """Returns the number of each document's first row."""
        copies = documents.copies
        firsts = np.cumsum(copies) - copies + self._rows
        self._rows += int(copies.sum())
        noted = np.flatnonzero((copies != 1) | (other_copies != 1) | relabelled)
        self._fates.add(
            firsts[noted],
            copies[noted],
            other_copies=other_copies[noted],
            relabelled=relabelled[noted],
        )
        return firsts

    def columns(self, start: int, stop: int, names: Collection[str]) -> Iterator[pl.Series]:
        """`document` is the number of a document's first row."""
        fates: Stretch | None = None
        for name in names:
            if name == "row":
                yield pl.Series(name, np.arange(start, stop))
            elif name in RELABEL_COLUMNS:
                side, _, label = name.partition("_")
                stretch = self.relabels[label].between(start, stop)
                numbers = stretch.spread(stretch.entries[side], np.zeros(stop - start, np.int32))
                yield self.label_sets[label].texts.gather(pl.Series(numbers)).alias(name)
            else:
                fates = fates or self._fates.between(start, stop)
                yield pl.Series(name, self._fate(name, fates, start, stop))

    def _fate(self, name: str, fates: Stretch, start: int, stop: int) -> NDArray[np.generic]:
        entries = fates.entries
        if name not in CHANGES:
            usual = (
                np.arange(start, stop) if name == "document" else np.ones(stop - start, np.int64)
            )
            return fates.spread(entries[name], usual)
        others = entries["other_copies"]
        changed = {
            self._alone: others == 0,
            "relabelled": entries["relabelled"],
            "shifted": (others != 0) & (others != entries["copies"]),
        }
        return fates.spread(
            changed.get(name, np.zeros(len(entries), bool)), np.zeros(stop - start, bool)
        )


def note_window(old: Notes, new: Notes, window: Window) -> None:
    sides = (window.old, window.in_old), (window.new, window.in_new)
    relabels = {
        label: [
            new.label_sets[label].numbers(side.label_sets(label, members[pairs]))
            for side, members in sides
        ]
        for label, pairs in window.relabelled.items()
        if len(pairs)
    }
    others = window.new_copies, window.old_copies
    for notes, (side, members), copies in zip((old, new), sides, others, strict=True):
        other_copies, relabelled = np.zeros(len(side), np.int64), np.zeros(len(side), bool)
        other_copies[members] = copies
        relabelled[members[window.relabelled_pairs]] = True
        firsts = notes.add(side, other_copies, relabelled)
        for label, (before, after) in relabels.items():
            changed = members[window.relabelled[label]]
            notes.relabels[label].add(firsts[changed], side.copies[changed], old=before, new=after)
