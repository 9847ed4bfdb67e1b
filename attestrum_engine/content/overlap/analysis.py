"""The column `overlap`. Its map finds the probes' runs in texts, and its reduce counts words."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa

from attestrum_engine.base.errors import AttestrumError, InputError
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.content.analysis import Analysis, Reduce
from attestrum_engine.content.documents import DocumentList, States
from attestrum_engine.content.overlap import results
from attestrum_engine.content.overlap.covering import Cover
from attestrum_engine.content.overlap.files import ProbeFile, probe_files
from attestrum_engine.content.overlap.probes import Probes, read_probes
from attestrum_engine.content.overlap.table import (
    FEWEST_WORDS,
    RUN_WORDS,
    Table,
    hits_of,
    hits_of_long,
)
from attestrum_engine.content.overlap.walking import BOILERPLATE_DOCUMENTS
from attestrum_engine.content.parts import Pieces
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.texts import Texts
from attestrum_engine.manifest.ids import Indices

SENT_BYTES = 1 << 22
"""A larger table does not go with each task. Each worker makes it once, from the files."""

_READING = Lock()


class ProbeOverlap(Analysis):
    name, version = "overlap", 1
    schema = pa.schema([("hits", pa.binary())])

    def __init__(self, files: Sequence[ProbeFile], table: Table | None = None) -> None:
        self.files, self._table = files, table
        self._probes: Probes | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        is_small = self._table is not None and self._table.size <= SENT_BYTES
        return ProbeOverlap, (self.files, self._table if is_small else None)

    @property
    def parameters(self) -> Mapping[str, Any]:
        return {
            "run_words": RUN_WORDS,
            "fewest_words": FEWEST_WORDS,
            "found_from": 0.5,
            "boilerplate_documents": BOILERPLATE_DOCUMENTS,
            "against": [{"name": file.name, "blake3": file.blake3} for file in self.files],
        }

    def prepare(self, progress: Progress) -> None:
        if self._probes is None:
            self._probes = read_probes(self.files, progress)
            self._table = self._probes.table

    def map(self, texts: Texts) -> pa.RecordBatch:
        return pa.record_batch([hits_of(self._own_table(), texts.words)], self.schema)

    def map_long(self, pieces: Pieces) -> pa.RecordBatch:
        words = (piece.words.hashes for piece in pieces())
        return pa.record_batch([hits_of_long(self._own_table(), words)], self.schema)

    def reduce(self, reader: Reader) -> Reduce:
        assert self._probes
        return _Reduce(self.files, self._probes, reader.documents)

    def _own_table(self) -> Table:
        if self._table is None:
            with _READING:
                wanted = tuple((file.source.location, file.blake3) for file in self.files)
                self._table = _table_on_worker(wanted)
        return self._table


@lru_cache(1)
def _table_on_worker(wanted: tuple[tuple[str, str], ...]) -> Table:
    advice = "Large files of probes must be on storage that every worker mounts at the same path."
    try:
        files = probe_files([location for location, _ in wanted])
    except AttestrumError as error:
        raise InputError("On a worker: ", error.message, " ", advice) from None
    for file in files:
        if (file.source.location, file.blake3) not in wanted:
            raise file.source.fault(f"is another file on a worker, or has changed. {advice[:-1]}")
    return read_probes(files, unwatched).table


class _Reduce(Reduce):
    def __init__(self, files: Sequence[ProbeFile], probes: Probes, documents: DocumentList) -> None:
        super().__init__(pa.schema([("overlap", pa.float64())]), len(documents))
        self._files, self._read, self._words = files, probes.files, probes.layout.words
        self._ids, self._cover = documents.ids, Cover(probes)

    def add(self, numbers: Indices, rows: pa.RecordBatch) -> None:
        self.columns["overlap"].put(numbers, pa.array(np.zeros(len(numbers))))
        self._cover.add(numbers, rows["hits"])

    def finish(self, states: States, progress: Progress) -> Mapping[str, Any]:
        holding = 0
        for numbers, shares in self._cover.shares(progress):
            self.columns["overlap"].put(numbers, pa.array(shares))
            holding += len(numbers)
        runs, boilerplate = self._cover.boilerplate()
        best, self.lists = self._cover.best, self._cover.holders
        del self._cover
        rows = results.rows_of(self._words, best, boilerplate, self._ids)
        return results.details_of(
            self._files, self._read, rows, documents=holding, boilerplate_runs=runs
        )
