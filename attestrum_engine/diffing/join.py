"""Two streams of documents, walked together a window of ids at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from attestrum_engine.base.merging import Cursor, in_step
from attestrum_engine.base.names import CHANGES, COMPARED_LABELS
from attestrum_engine.composing.tally import Amounts
from attestrum_engine.diffing.documents import DistinctDocuments
from attestrum_engine.diffing.origins import Origins
from attestrum_engine.manifest import ids

NOTHING = DistinctDocuments(
    ids.from_bytes(b""),
    np.empty(0, np.int64),
    np.empty(0, np.int64),
    np.zeros(1, np.int64),
    {name: np.empty(0, np.int32) for name in COMPARED_LABELS},
)


@dataclass(frozen=True)
class Side:
    """One version's part of a window."""

    documents: DistinctDocuments
    in_both: ids.Indices
    """Those that the other version has too. The nth on each side is the same document: pair n."""
    changes: Mapping[str, ids.Indices]
    """The documents with each kind of change."""
    other_copies: Amounts
    """Of each shifted document, in the other version."""


@dataclass(frozen=True)
class Window:
    """All documents of both versions in one range of ids."""

    old: Side
    new: Side
    relabelled: Mapping[str, ids.Indices]
    """For each column, the pairs whose set of labels differs."""

    def relabelled_in(self, columns: Sequence[str]) -> ids.Indices:
        """The documents of the new version whose labels differ in any of these."""
        pairs = _union([self.relabelled[column] for column in columns], len(self.new.in_both))
        return self.new.in_both[pairs]


def windows(
    olds: Iterator[DistinctDocuments], news: Iterator[DistinctDocuments]
) -> Iterator[Window]:
    for parts in in_step(Cursor(side, _id_at) for side in (olds, news)):
        yield _window(parts.get(0, NOTHING), parts.get(1, NOTHING))


def _id_at(documents: DistinctDocuments, number: int) -> bytes:
    return bytes(documents.ids[number])


def _window(old: DistinctDocuments, new: DistinctDocuments) -> Window:
    in_old, in_new = ids.match(old.ids, new.ids)
    old_rows, new_rows = old.bounds.take(in_old), new.bounds.take(in_new)
    old_copies, new_copies = old.copies.take(in_old), new.copies.take(in_new)
    copied = np.flatnonzero(old_copies + new_copies > 2)
    relabelled = {}
    for column in COMPARED_LABELS:
        if column not in old.codes or column not in new.codes:  # Only ids were read.
            relabelled[column] = in_old[:0]
            continue
        differs = old.codes[column].take(old_rows) != new.codes[column].take(new_rows)
        if len(copied):
            sets = old.label_sets(column, in_old[copied]), new.label_sets(column, in_new[copied])
            differs[copied] = False
            differs[copied[np.setxor1d(*sets, assume_unique=True) >> 32]] = True
        relabelled[column] = np.flatnonzero(differs)
    pairs = {
        "relabelled": _union(list(relabelled.values()), len(in_old)),
        "shifted": np.flatnonzero(old_copies != new_copies),
        "moved": _moved(old, new, in_old, in_new) if old.origins and new.origins else in_old[:0],
    }
    return Window(
        _side(old, in_old, "removed", pairs, new_copies),
        _side(new, in_new, "added", pairs, old_copies),
        relabelled,
    )


def _side(
    documents: DistinctDocuments,
    in_both: ids.Indices,
    when_alone: str,
    pairs: Mapping[str, ids.Indices],
    other_copies: Amounts,
) -> Side:
    is_alone = np.ones(len(documents), bool)
    is_alone[in_both] = False
    changes = dict.fromkeys(CHANGES, in_both[:0]) | {when_alone: np.flatnonzero(is_alone)}
    changes |= {kind: in_both[changed] for kind, changed in pairs.items()}
    return Side(documents, in_both, changes, other_copies[pairs["shifted"]])


def _moved(
    old: DistinctDocuments, new: DistinctDocuments, in_old: ids.Indices, in_new: ids.Indices
) -> ids.Indices:
    """Row is held against row where that settles it. Only the other pairs need their sets."""
    is_moved, is_open = np.zeros(len(in_old), bool), np.ones(len(in_old), bool)
    if isinstance(old.origins, Origins) and isinstance(new.origins, Origins):
        copies = old.copies.take(in_old)
        is_open = copies != new.copies.take(in_new)
        alike = np.flatnonzero(~is_open)
        (old_rows, numbers), (new_rows, _) = old.rows_of(in_old[alike]), new.rows_of(in_new[alike])
        is_moved[alike[numbers[old.origins.unlike(old_rows, new.origins, new_rows)]]] = True
        is_open |= is_moved & (copies > 1)
    if len(pairs := np.flatnonzero(is_open)):
        before, after = (
            old.origin_fingerprints(in_old[pairs]),
            new.origin_fingerprints(in_new[pairs]),
        )
        is_moved[pairs] = before != after
    return np.flatnonzero(is_moved)


def _union(sets: Sequence[ids.Indices], length: int) -> ids.Indices:
    present = np.zeros(length, bool)
    present[np.concatenate(sets)] = True
    return np.flatnonzero(present)
