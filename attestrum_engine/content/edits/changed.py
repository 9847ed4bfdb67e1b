"""The documents that only one of two versions has."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.base.index import NO_INDEX, Index
from attestrum_engine.base.merging import Cursor, in_step
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.content import documents
from attestrum_engine.content.documents import DocumentList
from attestrum_engine.content.edits.sparse import Places
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.values import disk_array
from attestrum_engine.manifest import ids
from attestrum_engine.store.tables import release


class ChangedReader(Reader):
    """A reader of only the changed documents, so that what is kept for each stays small."""

    def __init__(self, whole: Reader, changed: ids.Mask) -> None:
        self.manifest, self.settings = whole.manifest, whole.settings
        self.index, self.stores = whole.index, whole.stores
        self.whole, self.places = whole, Places(changed)
        """`places` turns the numbers of the `whole` into its own."""
        every = whole.documents
        tables = every.ids, every.sizes, every.first_rows, every.readings, every.is_included
        self.documents = DocumentList(*(_chosen(table, changed) for table in tables))

    def version_index(self) -> Index:
        return NO_INDEX  # Its answers are not the version's.


def changed_readers(old: Reader, new: Reader, progress: Progress) -> list[ChangedReader]:
    """A reader of the removed documents, and one of the added ones."""
    removed, added = _removed_and_added(old.documents, new.documents, progress)
    return [ChangedReader(old, removed), ChangedReader(new, added)]


def _chosen(table: NDArray[Any], mask: ids.Mask) -> NDArray[Any]:
    """The rows of a table that `mask` picks, with neither held in memory."""
    chosen, done = disk_array(int(mask.sum()), (table.dtype, table.shape[1:])), 0
    for rows in documents.numbers_where(mask, documents.STEP):
        chosen[done : done + len(rows)] = table.take(rows, 0)
        done += len(rows)
        release(table, chosen)
    return chosen


def _removed_and_added(old: DocumentList, new: DocumentList, progress: Progress) -> list[ids.Mask]:
    changed, done = [np.ones(len(old), bool), np.ones(len(new), bool)], [0, 0]
    for window in in_step([_cursor(old.ids), _cursor(new.ids)]):
        if len(window) < 2:
            break
        for side, in_both in enumerate(ids.match(window[0], window[1])):
            changed[side][done[side] + in_both] = False
            done[side] += len(window[side])
        release(old.ids, new.ids)
        progress(Status("Comparing", sum(done), len(old) + len(new)))
    return changed


def _cursor(every: ids.Ids) -> Cursor[ids.Ids]:
    step = documents.STEP
    batches = (every[start : start + step] for start in range(0, len(every), step))
    return Cursor(batches, lambda batch, row: batch[row].tobytes())
