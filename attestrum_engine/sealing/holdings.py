"""What became of each distinct document of a seal: stored now, left to the store, or excluded.

A task skips what the store's catalog lists. Only when the rows are merged is it known which
documents rest on an earlier copy alone, and those copies are then checked.
"""

from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.base.errors import writing
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.arrays import contiguous, raw_values, valid_rows
from attestrum_engine.sealing.hashing import Hashed
from attestrum_engine.sealing.rows import PLACE
from attestrum_engine.sealing.runs import ids_of
from attestrum_engine.store.checking import readable
from attestrum_engine.store.segment import STEP
from attestrum_engine.store.tables import ID, read_rows
from attestrum_engine.store.writing import NewSegment

_FILES = {"relied-on": ID, "excluded": ID, "excluded-rows": np.dtype(np.int64)}


class Holdings:
    """Takes the merged rows, in order of id."""

    def __init__(self, scratch: Path, segment: NewSegment | None, hashed: Hashed) -> None:
        self.excluded_copies = 0
        """Excluded rows whose bytes an included row has too."""
        self.purged = 0
        """Included documents that were not stored because they are purged. `find_lost` counts them."""
        self._scratch, self._segment = scratch, segment
        # A task of an earlier run may have relied on content that has gone since.
        may_rely = segment and (segment.had_content or hashed.resumed_rows)
        self._is_needed = bool(hashed.totals["excluded"] or may_rely)
        # The last document so far, whose rows may go on: its included, excluded and stored ones.
        self._last_id, self._last_counts = ids.from_bytes(b""), np.empty((0, 3), np.int64)
        with writing(scratch):
            for name in _FILES:
                (scratch / name).write_bytes(b"")

    def add(self, rows: pa.Table) -> None:
        if self._segment:
            is_stored = valid_rows(places := contiguous(rows[PLACE]))
            if is_stored.any():
                self._segment.index(
                    ids_of(rows).compress(is_stored, axis=0),
                    raw_values(places, np.uint64)[is_stored],
                    rows["size_bytes"].to_numpy()[is_stored],
                )
        if not self._is_needed:
            return
        counts = np.zeros((len(rows), 3), np.int64)
        has_column = "included" in rows.column_names
        counts[:, 0] = rows["included"].fill_null(True).to_numpy() if has_column else 1
        counts[:, 1] = 1 - counts[:, 0]
        if self._segment:
            counts[:, 2] = rows[PLACE].is_valid().to_numpy()
        found = np.concatenate([self._last_id, ids_of(rows)])
        starts = np.flatnonzero(ids.steps(found, ids.from_bytes(b"")))
        documents = found.take(starts, 0)
        totals = np.add.reduceat(np.concatenate([self._last_counts, counts]), starts)
        self._note(documents[:-1], totals[:-1])
        self._last_id, self._last_counts = documents[-1:], totals[-1:]

    def finish(self) -> None:
        self._note(self._last_id, self._last_counts)

    def _note(self, documents: ids.Ids, totals: NDArray[np.int64]) -> None:
        included, excluded, stored = totals.T
        self.excluded_copies += int(excluded[included > 0].sum())
        if self._segment:
            self._append("relied-on", documents.compress((included > 0) & (stored == 0), axis=0))
            self._append("excluded", documents[included == 0])
            self._append("excluded-rows", excluded[included == 0])

    def _append(self, name: str, values: NDArray[Any]) -> None:
        if len(values):
            with writing(self._scratch), (self._scratch / name).open("ab") as file:
                file.write(values.tobytes())

    def _read(self, name: str) -> NDArray[Any]:
        with writing(self._scratch):
            return read_rows(self._scratch / name, _FILES[name])

    def find_lost(
        self, open_executor: Callable[[], AbstractContextManager[Executor]], progress: Progress
    ) -> Path | None:
        """A file of the sorted ids that were not stored and have no sound copy, if there are any."""
        wanted = self._read("relied-on")
        if not (self._segment and len(wanted)):
            return None
        with open_executor() as executor:
            sound = readable(
                self._segment.earlier_holders(wanted),
                wanted,
                executor,
                lambda done: progress(Status("Checking the store", done, len(wanted))),
            )
        is_purged = self._segment.opened.purged().among(wanted)  # Also during the check.
        self.purged = int(is_purged.sum())
        sound |= is_purged
        if sound.all():
            return None
        path = self._scratch / "lost"
        with writing(self._scratch), path.open("wb") as file:
            for start in range(0, len(wanted), STEP):
                file.write(wanted[start : start + STEP][~sound[start : start + STEP]].tobytes())
        return path

    def excluded_but_stored(self) -> int:
        """Rows of documents that no row includes, and that an earlier seal stored."""
        wanted = self._read("excluded")
        if not (self._segment and len(wanted)):
            return 0
        held = self._segment.opened.lists(wanted, self._segment.earlier_holders(wanted))
        return int(self._read("excluded-rows").sum(where=held))
