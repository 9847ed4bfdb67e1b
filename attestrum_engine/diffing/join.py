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
    pairs = _Pairs(old, new, in_old, in_new)
    relabelled = pairs.relabelled()
    changed = {
        "relabelled": _union(list(relabelled.values()), len(in_old)),
        "shifted": np.flatnonzero(pairs.old_copies != pairs.new_copies),
        "moved": pairs.moved(),
    }
    return Window(
        _side(old, in_old, "removed", changed, pairs.new_copies),
        _side(new, in_new, "added", changed, pairs.old_copies),
        relabelled,
    )


class _Pairs:
    """The documents that both versions have. For most, their first rows settle what changed."""

    def __init__(
        self,
        old: DistinctDocuments,
        new: DistinctDocuments,
        in_old: ids.Indices,
        in_new: ids.Indices,
    ) -> None:
        self._old, self._new, self._in_old, self._in_new = old, new, in_old, in_new
        self._old_rows, self._new_rows = old.bounds.take(in_old), new.bounds.take(in_new)
        self.old_copies, self.new_copies = old.copies.take(in_old), new.copies.take(in_new)
        self._copied = np.flatnonzero(self.old_copies + self.new_copies > 2)

    def relabelled(self) -> dict[str, ids.Indices]:
        old, new, copied = self._old, self._new, self._copied
        mixed = copied[
            old.have_mixed_labels(self._in_old[copied])
            | new.have_mixed_labels(self._in_new[copied])
        ]
        relabelled = dict.fromkeys(COMPARED_LABELS, copied[:0])
        for column in COMPARED_LABELS:
            if column in old.codes and column in new.codes:  # Or only ids were read.
                relabelled[column] = self._relabelled_in(column, mixed)
        return relabelled

    def _relabelled_in(self, column: str, mixed: ids.Indices) -> ids.Indices:
        old, new = self._old, self._new
        differs = old.codes[column].take(self._old_rows) != new.codes[column].take(self._new_rows)
        if len(mixed):
            before = old.label_sets(column, self._in_old[mixed])
            after = new.label_sets(column, self._in_new[mixed])
            differs[mixed] = False
            differs[mixed[np.setxor1d(before, after, assume_unique=True) >> 32]] = True
        return np.flatnonzero(differs)

    def moved(self) -> ids.Indices:
        old, new = self._old, self._new
        if not (old.origins and new.origins):
            return self._copied[:0]
        if isinstance(old.origins, Origins) and isinstance(new.origins, Origins):
            is_moved = old.origins.unlike(self._old_rows, new.origins, self._new_rows)
            unsettled = self._copied[self._copies_differ(old.origins, new.origins)]
        else:
            is_moved, unsettled = np.zeros(len(self._in_old), bool), np.arange(len(self._in_old))
        if len(unsettled):
            before = old.origin_fingerprints(self._in_old[unsettled])
            is_moved[unsettled] = before != new.origin_fingerprints(self._in_new[unsettled])
        return np.flatnonzero(is_moved)

    def _copies_differ(self, old: Origins, new: Origins) -> ids.Mask:
        """For each pair that has copies: whether they differ in number, or row for row."""
        differ: ids.Mask = self.old_copies[self._copied] != self.new_copies[self._copied]
        as_many = np.flatnonzero(~differ)
        old_rows, numbers = self._old.rows_of(self._in_old[self._copied[as_many]])
        new_rows, _ = self._new.rows_of(self._in_new[self._copied[as_many]])
        differ[as_many[numbers[old.unlike(old_rows, new, new_rows)]]] = True
        return differ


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


def _union(sets: Sequence[ids.Indices], length: int) -> ids.Indices:
    present = np.zeros(length, bool)
    present[np.concatenate(sets)] = True
    return np.flatnonzero(present)
