"""A row group as a worker's task. Its rows are on the disk already, so only their keys are sent."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
from blake3 import blake3

from attestrum_engine.base.errors import writing
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.recorded import with_stand_ins
from attestrum_engine.manifest.schema import SCHEMA
from attestrum_engine.manifest.writer import encode_group
from attestrum_engine.sealing import runs
from attestrum_engine.sealing.ranges import LongRun, RunFile


@dataclass(frozen=True)
class RowGroup:
    rows: LongRun
    earlier_copies: int
    """Of its first document, in the groups before it."""
    digest: bytes
    """Of the keys that the client read, and so of the ids that the root covers."""

    @classmethod
    def of(cls, group: pa.Table, files: Sequence[RunFile]) -> Self:
        """`files` hold the merged rows, at least as far as the group's last."""
        last_id, last_ordinal = runs.key_at(group, len(group) - 1)
        rows = LongRun(files).between(runs.key_at(group, 0), (last_id, last_ordinal + 1))
        return cls(rows, group["occurrence_index"][0].as_py(), _digest_of_keys([group]))

    def write(self, folder: Path) -> Path:
        path = folder / f"{os.urandom(8).hex()}.parquet"  # A new name, in case the task runs twice.
        with writing(folder):
            tables = list(self.rows())
            if _digest_of_keys(tables) != self.digest:
                raise runs.changed_on_disk(folder)
            rows = self._numbered(runs.joined(tables))
            path.write_bytes(encode_group(with_stand_ins(runs.complete(rows)).cast(SCHEMA)))
        return path

    def _numbered(self, rows: pa.Table) -> pa.Table:
        numbers = ids.Occurrences().next(runs.ids_of(rows))
        is_first_document = numbers == np.arange(len(numbers))
        numbers[is_first_document] += self.earlier_copies
        return rows.append_column("occurrence_index", pa.array(numbers, pa.uint32()))


def _digest_of_keys(tables: Sequence[pa.Table]) -> bytes:
    """It does not depend on how the rows are cut into tables."""
    of_ids, of_ordinals = blake3(), blake3()
    for table in tables:
        for batch in table.select(["document_id", runs.ORDINAL]).to_batches():
            of_ids.update(ids.from_arrow(batch["document_id"]).ravel().data)
            of_ordinals.update(batch[runs.ORDINAL].to_numpy().view(np.uint8).data)
    return of_ids.digest() + of_ordinals.digest()
