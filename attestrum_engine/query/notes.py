"""What the first pass learns about each row that no column says: its copies, and its fate.

Most documents have one copy and did not change. Only the others are noted.
"""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from attestrum_engine.base.names import CHANGES, COMPARED_LABELS
from attestrum_engine.composing.tally import Amounts
from attestrum_engine.diffing.documents import Documents
from attestrum_engine.diffing.join import Window
from attestrum_engine.filters.columns import RELABEL_COLUMNS
from attestrum_engine.manifest.ids import Indices, Mask
from attestrum_engine.query.label_sets import LabelSets
from attestrum_engine.query.ledger import Ledger, Stretch

NOTED_COLUMNS = frozenset({"row", "document", "copies", "other_copies", *CHANGES, *RELABEL_COLUMNS})


class Notes:
    """One version's notes. `alone` is what it is called when the other version lacks a document."""

    def __init__(self, alone: str, label_sets: Mapping[str, LabelSets]) -> None:
        self._alone, self.label_sets = alone, label_sets
        self._fates = Ledger([("other_copies", "u4"), ("relabelled", "?"), ("moved", "?")])
        self.relabels = {label: Ledger([("old", "i4"), ("new", "i4")]) for label in COMPARED_LABELS}
        self._rows = 0

    def add(
        self, documents: Documents, other_copies: Amounts, relabelled: Mask, moved: Mask
    ) -> Indices:
        """Returns the number of each document's first row."""
        copies = documents.copies
        firsts = np.cumsum(copies) - copies + self._rows
        self._rows += int(copies.sum())
        noted = np.flatnonzero((copies != 1) | (other_copies != 1) | relabelled | moved)
        self._fates.add(
            firsts[noted],
            copies[noted],
            other_copies=other_copies[noted],
            relabelled=relabelled[noted],
            moved=moved[noted],
        )
        return firsts

    def columns(self, start: int, stop: int, names: Collection[str]) -> Iterator[pl.Series]:
        """`document` is the number of a document's first row. A set of labels is its number."""
        fates: Stretch | None = None
        for name in names:
            if name == "row":
                yield pl.Series(name, np.arange(start, stop))
            elif name in RELABEL_COLUMNS:
                side, _, label = name.partition("_")
                stretch = self.relabels[label].between(start, stop)
                numbers = stretch.spread(stretch.entries[side], np.zeros(stop - start, np.int32))
                yield pl.Series(name, numbers)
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
            "moved": entries["moved"],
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
        other_copies = np.zeros(len(side), np.int64)
        relabelled, moved = np.zeros((2, len(side)), bool)
        other_copies[members] = copies
        relabelled[members[window.relabelled_pairs]] = True
        moved[members[window.moved]] = True
        firsts = notes.add(side, other_copies, relabelled, moved)
        for label, (before, after) in relabels.items():
            changed = members[window.relabelled[label]]
            notes.relabels[label].add(firsts[changed], side.copies[changed], old=before, new=after)
