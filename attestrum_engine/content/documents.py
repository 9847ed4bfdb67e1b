"""A version's distinct documents in order of id. A document's place among them is its number."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
from blake3 import blake3
from numpy.typing import NDArray

from attestrum_engine.base.errors import writing
from attestrum_engine.base.names import MODALITIES
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.composing.tally import Weight
from attestrum_engine.content.coverage import READ, Coverage, Unread
from attestrum_engine.content.texts import Reading
from attestrum_engine.labels.media import bare_mime_type
from attestrum_engine.manifest.ids import Ids, Indices, Mask, from_arrow
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.store.tables import ID, release, rows_in

STEP = 1 << 18
_INCLUDED = 8  # A flag above those of a `Reading`.

States = NDArray[np.uint8]
"""For each document, `READ` or a reason of `Unread`."""


@dataclass(frozen=True, eq=False)
class DocumentList:
    """A row for each document. Two bytes of it are in memory, and the rest in temporary files."""

    ids: Ids
    sizes: NDArray[np.uint64]
    first_rows: Indices
    readings: NDArray[np.uint8]
    """The `Reading` that its included rows allow, or where it has none, its other rows."""
    is_included: Mask

    @classmethod
    def of(cls, manifest: Manifest, progress: Progress) -> Self:
        columns = ["size_bytes", "included", "modality", "mime_type"]
        flags = np.zeros((2, manifest.rows), np.uint8)  # Of the included rows, and of all.
        count = done = 0  # Documents and rows.
        with (
            writing(tempfile.gettempdir()),
            tempfile.TemporaryFile() as ids,
            tempfile.TemporaryFile() as sizes,
            tempfile.TemporaryFile() as first_rows,
        ):
            for batch, firsts in manifest.batches(columns, dictionaries=["mime_type"]):
                rows = np.flatnonzero(firsts)
                ids.write(from_arrow(batch["document_id"]).take(rows, 0).data)
                sizes.write(batch["size_bytes"].to_numpy().take(rows).data)
                first_rows.write((rows + done).data)
                # A batch may start among the copies of the last document.
                starts = rows if firsts[0] else np.append(0, rows)
                count += len(rows)
                flags[:, count - len(starts) : count] |= np.bitwise_or.reduceat(
                    _flags(batch), starts, axis=1
                )
                done += batch.num_rows
                progress(Status("Reading", done, manifest.rows))
            tables = rows_in(ids, ID), rows_in(sizes, "u8"), rows_in(first_rows, "i8")
        for start in range(0, count, STEP):  # In place, since a copy would be as large.
            of_included, of_all = flags[:, start : start + STEP]
            of_all[:] = np.where(of_included, of_included, of_all) % _INCLUDED
            of_included[:] = of_included > 0
        return cls(*tables, flags[1, :count], flags[0, :count].view(bool))

    def __len__(self) -> int:
        return len(self.ids)

    def of_rows(self, rows: Indices) -> Indices:
        """The number of each row's document."""
        if len(rows) > 1 and (np.diff(rows) == 1).all():  # To count is quicker than to search.
            first, stop = np.searchsorted(self.first_rows, rows[[0, -1]], "right")
            is_first = np.zeros(len(rows), np.int64)
            is_first[self.first_rows[first:stop] - rows[0]] = 1
            numbers: Indices = np.cumsum(is_first) + (first - 1)
        else:
            numbers = np.searchsorted(self.first_rows, rows, "right") - 1
        release(self.first_rows)
        return numbers

    def states(self, among: Mask | None = None, *, excluded_too: bool = False) -> States:
        """Each document's state, by its labels alone. `READ` stands for those to look for in a store."""
        states = np.full(len(self), READ, np.uint8)
        states[self.readings == 0] = Unread.NO_TEXT
        if not excluded_too:
            states[~self.is_included] = Unread.EXCLUDED
        if among is not None:
            states[~among] = Unread.NOT_ASKED
        return states

    def coverage(self, states: States) -> Coverage:
        weights, digest = dict.fromkeys([READ, *Unread], Weight()), blake3()
        for some, their_ids, sizes in self._in_steps(states):
            for state in np.flatnonzero(np.bincount(some)).tolist():
                own = sizes[some == state]
                weights[state] = weights[state].plus(Weight(len(own), int(own.sum())))
            is_unread = (some != READ) & (some != Unread.NOT_ASKED)
            digest.update(their_ids.compress(is_unread, axis=0).tobytes())
        del weights[Unread.NOT_ASKED]
        read = weights.pop(READ)
        unread = {Unread(state): weight for state, weight in weights.items() if weight.documents}
        return Coverage(read, unread, digest.hexdigest())

    def _in_steps(self, states: States) -> Iterator[list[NDArray[Any]]]:
        for start in range(0, len(self), STEP):
            yield [one[start : start + STEP] for one in (states, self.ids, self.sizes)]
            release(self.ids, self.sizes)


def numbers_where(chosen: Mask, step: int) -> Iterator[Indices]:
    """The numbers of the chosen documents, in order. Each batch is from `step` documents."""
    for start in range(0, len(chosen), step):
        if len(found := np.flatnonzero(chosen[start : start + step])):
            yield start + found


def reading_for(modality: str, mime_type: str | None) -> int:
    """The `Reading` that a row's labels allow."""
    by_modality = {"text": Reading.TEXT, "other": Reading.IF_UTF8}.get(modality, 0)
    is_json = bare_mime_type(mime_type or "") == "application/json"
    return by_modality | (Reading.JSON if is_json else 0)


def readings_of(batch: pa.RecordBatch) -> NDArray[np.uint8]:
    """The `Reading` that each row allows."""
    types = batch["mime_type"].dictionary_encode()
    by_type = [reading_for("", one) for one in [*types.dictionary.to_pylist(), None]]
    by_modality = [reading_for(one, None) for one in MODALITIES]
    codes = types.indices.fill_null(-1).to_numpy()  # A null takes the last of `by_type`.
    readings: NDArray[np.uint8] = np.array(by_type, np.uint8)[codes]
    readings |= np.array(by_modality, np.uint8)[batch["modality"].to_numpy()]
    return readings


def _flags(batch: pa.RecordBatch) -> NDArray[np.uint8]:
    """Each row's `Reading` twice: with `_INCLUDED`, or 0 if it is excluded, and then as it is."""
    readings, included = readings_of(batch), batch["included"].to_numpy(zero_copy_only=False)
    return np.stack([np.where(included, readings | _INCLUDED, 0), readings])
