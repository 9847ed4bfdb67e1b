"""The documents that only one of two versions has."""

import numpy as np

from attestrum_engine.base.merging import Cursor, in_step
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.content import documents
from attestrum_engine.content.documents import DocumentList
from attestrum_engine.manifest import ids
from attestrum_engine.store.tables import release


def removed_and_added(old: DocumentList, new: DocumentList, progress: Progress) -> list[ids.Mask]:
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
