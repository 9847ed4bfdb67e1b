"""`in_list('urls.csv')`: the rows that a list's entries name.

Once read, its SQL also holds a digest of the entries. So the index never takes one list's answer
for another's, and a command that is repeated fails if the list has changed.
"""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
import pyarrow as pa
from blake3 import blake3

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.filters.condition import Condition, quoted
from attestrum_engine.lists.entries import Entries
from attestrum_engine.lists.matching import Targets
from attestrum_engine.lists.reading import read_list

_DIGITS = 16
_last_read: dict[str, "Listed"] = {}
"""The last list, by its digest. A scope's SQL is parsed again, as for a sample."""


@dataclass(frozen=True, eq=False)
class Listed:
    """A list that has been read."""

    entries: Entries
    digest: str
    doubtful: int
    """The entries that are not surely a URL, a domain, an id or a file."""

    @classmethod
    def read(cls, path: str, progress: Progress = unwatched) -> Self:
        entries, hasher, doubtful = read_list(os.path.expanduser(path), progress), blake3(), 0
        for part in entries.parts():
            lines = part.select(pl.format("{} {}\n", "kind", "key").str.join(""))
            hasher.update(lines.item().encode())
            doubtful += int(part["is_doubtful"].sum())
        return cls(entries, hasher.hexdigest()[:_DIGITS], doubtful)

    @property
    def summary(self) -> str:
        count = len(self.entries)
        text = f"{count:,} {'entry' if count == 1 else 'entries'}"
        return f"{text}, {self.doubtful:,} perhaps unreadable" if self.doubtful else text

    def condition(self, path: str) -> Condition:
        _last_read.clear()
        _last_read[self.digest] = self
        rows = pl.struct(self._targets.columns)
        return Condition(
            f"in_list({quoted(path)}, '{self.digest}')",
            rows.map_batches(self._holds, pl.Boolean, is_elementwise=True),
            notes=tuple(
                f"{path}: {note}"
                for note in [self.summary, *self.entries.remarks, *self.entries.notes]
            ),
        )

    @cached_property
    def _targets(self) -> Targets:
        return Targets(self.entries)

    def _holds(self, rows: pl.Series) -> pl.Series:
        digests = pl.selectors.by_name("document_id", "sha256", require_all=False)
        columns = rows.struct.unnest().with_columns(digests.str.decode("hex"))
        batch = pa.record_batch({column.name: column.to_arrow() for column in columns})
        matches = self._targets.matches(batch)
        holds = np.zeros(len(rows), bool)
        holds[matches.rows] = True
        return pl.Series(holds)


def in_list(path: str, digest: str | None = None) -> Condition:
    listed = _last_read.get(digest or "") or Listed.read(path)
    if digest not in (None, listed.digest):
        raise UsageError(
            f"{path}: has other entries than when this filter was written. "
            f"To take it as it is now, write in_list({quoted(path)})."
        )
    return listed.condition(path)
