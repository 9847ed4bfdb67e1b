"""From batches of documents to runs: their rows, hashed, labelled, stored and sorted."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa

from attestrum_engine.base.errors import writing
from attestrum_engine.manifest import ids
from attestrum_engine.sealing import runs
from attestrum_engine.sealing.digests import ids_and_checksums
from attestrum_engine.sealing.outcome import Outcome
from attestrum_engine.sealing.storing import Storer
from attestrum_engine.sources.corpus import Group
from attestrum_engine.sources.documents import DocumentBatch
from attestrum_engine.sources.labelling.further_fields import labels_of
from attestrum_engine.sources.labelling.labeller import cleaned
from attestrum_engine.sources.labelling.relabelled import Relabelled
from attestrum_engine.sources.options import Options

RUN_BYTES = 1 << 24
PLACE = "place"
_TABLE_BYTES = 1 << 13  # What a table takes beside its buffers.


class RowWriter:
    """Numbers its rows from 0, and keeps its counts and the names of its runs in `outcome`."""

    def __init__(
        self,
        outcome: Outcome,
        scratch: Path,
        storer: Storer | None,
        recipe_version: int,
        on_read: Callable[[int], None],
    ) -> None:
        self._outcome, self._scratch, self._storer = outcome, scratch, storer
        self._recipe_version, self._on_read = recipe_version, on_read
        self._pending: list[pa.Table] = []
        self._pending_bytes = self._rows = 0

    def add(self, documents: DocumentBatch, group: Group) -> None:
        relabelled = Relabelled(self._recipe_version)
        rows = self._rows_of(documents, group.options, relabelled)
        if group.exclusions:
            rows = self._with_exclusions(rows, group, relabelled)
        included = np.ones(len(rows), bool)
        if "included" in rows.column_names:
            included = rows["included"].fill_null(True).to_numpy()
        if self._storer:
            rows = rows.append_column(PLACE, self._storer.add(documents.contents, rows, included))
        self._count(rows, included)
        for name, column in relabelled.columns.items():
            rows = rows.append_column(name, column)
        self._rows += len(rows)
        self._pending.append(rows)
        self._pending_bytes += rows.get_total_buffer_size() + _TABLE_BYTES
        if self._pending_bytes >= RUN_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._pending:
            rows, self._pending, self._pending_bytes = runs.joined(self._pending), [], 0
            with writing(self._scratch):
                self._outcome.runs.append(runs.write_run(self._scratch, [runs.sort(rows)]))

    def _rows_of(
        self, documents: DocumentBatch, options: Options, relabelled: Relabelled
    ) -> pa.Table:
        counts = self._outcome.labels
        digests, checksums = ids_and_checksums(documents.contents, self._on_read)
        return pa.table(
            {
                "document_id": ids.to_arrow(digests),
                "sha256": ids.to_arrow(checksums),
                "size_bytes": documents.contents.sizes(),
                runs.ORDINAL: np.arange(self._rows, self._rows + len(documents), dtype=np.uint64),
                **labels_of(documents, options, counts, relabelled),
                **dict(self._outcome.keeping.columns(documents, options, counts.cleaned)),
            }
        )

    def _with_exclusions(self, rows: pa.Table, group: Group, relabelled: Relabelled) -> pa.Table:
        from attestrum_engine.sealing.exclusions import excluded, note_new_answers  # Loads polars.

        rows, undecided = excluded(rows, group.exclusions, group.files[0].shown)
        self._outcome.totals["undecided"] += undecided
        note_new_answers(rows, group.exclusions, relabelled)
        name = "exclusion_reason"  # A reason is a label too, and may hold a secret.
        reasons = cleaned(name, rows[name].combine_chunks(), self._outcome.labels, relabelled)
        return rows.drop_columns(name).append_column(name, reasons)

    def _count(self, rows: pa.Table, included: ids.Mask) -> None:
        size = int(rows["size_bytes"].to_numpy().sum())
        self._outcome.totals.update(bytes=size, excluded=len(rows) - int(included.sum()))
        self._outcome.coverage.update(
            {name: len(rows) - rows[name].null_count for name in rows.column_names}
        )
