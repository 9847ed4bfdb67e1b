"""Two streams of documents, walked together a window of ids at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attestrum_engine.diffing.documents import Documents
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.names import MAIN_LABELS
from attestrum_engine.tally import Amounts

NOTHING = Documents(
    ids.from_bytes(b""),
    np.empty(0, np.int64),
    np.empty(0, np.int64),
    np.zeros(1, np.int64),
    {name: np.empty(0, np.int32) for name in MAIN_LABELS},
)


@dataclass(frozen=True)
class Window:
    """All documents of both versions in one range of ids.

    `old[in_old[n]]` and `new[in_new[n]]` are the same document, pair n.
    """

    old: Documents
    new: Documents
    in_old: ids.Indices
    in_new: ids.Indices
    relabelled: Mapping[str, ids.Indices]
    """For each column, the pairs whose set of labels differs."""

    old_copies: Amounts
    new_copies: Amounts
    """Of each pair."""

    @cached_property
    def relabelled_pairs(self) -> ids.Indices:
        return _distinct(np.concatenate(list(self.relabelled.values())), len(self.in_old))


def windows(olds: Iterator[Documents], news: Iterator[Documents]) -> Iterator[Window]:
    old = new = NOTHING
    while True:
        old, new = old or next(olds, NOTHING), new or next(news, NOTHING)
        if not old and not new:
            return
        last = min(side.ids[-1].tobytes() for side in (old, new) if side)
        old_end, new_end = ids.count_through(old.ids, last), ids.count_through(new.ids, last)
        yield _window(old[:old_end], new[:new_end])
        old, new = old[old_end:], new[new_end:]


def _window(old: Documents, new: Documents) -> Window:
    in_old, in_new = ids.match(old.ids, new.ids)
    old_rows, new_rows = old.bounds.take(in_old), new.bounds.take(in_new)
    old_copies, new_copies = old.copies.take(in_old), new.copies.take(in_new)
    copied = np.flatnonzero(old_copies + new_copies > 2)
    relabelled = {}
    for column in MAIN_LABELS:
        differs = old.codes[column].take(old_rows) != new.codes[column].take(new_rows)
        if len(copied):
            sets = old.label_sets(column, in_old[copied]), new.label_sets(column, in_new[copied])
            differs[copied] = False
            differs[copied[np.setxor1d(*sets, assume_unique=True) >> 32]] = True
        relabelled[column] = np.flatnonzero(differs)
    return Window(old, new, in_old, in_new, relabelled, old_copies, new_copies)


def _distinct(positions: ids.Indices, length: int) -> ids.Indices:
    present = np.zeros(length, bool)
    present[positions] = True
    return np.flatnonzero(present)
