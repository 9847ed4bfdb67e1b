"""A scan for a caller that must stay responsive, and end at once."""

from collections.abc import Collection, Sequence
from contextlib import closing
from functools import cached_property, partial
from weakref import WeakSet

from attestrum_engine.attention.process import ScanProcess
from attestrum_engine.attention.stages import Stage, has_store, stages_of
from attestrum_engine.base.errors import Cancelled
from attestrum_engine.base.progress import Progress
from attestrum_engine.filters.columns.content import EDIT_NAMES
from attestrum_engine.query.audit import Audit

ROW_BYTES = 1000
"""What a row counts for, however short its text is."""
UNCHANGED_ROW_BYTES = 20
"""What it counts for in finding edits, where only its id and name are read."""


class BackgroundScan:
    """One thread calls `run` for each stage, and any may `close` it.

    Until then, a content column that another question needs is worked out in a process too.
    """

    def __init__(self, audit: Audit, *, in_processes: bool = True) -> None:
        self._audit, self._content, self._in_processes = audit, audit.content, in_processes
        self._process, self._others = ScanProcess(audit.content), WeakSet[ScanProcess]()
        self._is_closed = False
        if in_processes:
            self._content.elsewhere = self._on_demand

    @cached_property
    def stages(self) -> list[Stage]:
        return stages_of(self._audit)

    def reads_at_most(self, most_bytes: int) -> bool:
        """Whether the scan reads no more than this. The larger version counts, as the other is alike."""
        weights = (one.everything.total for one in self._audit.compositions[-2:])
        return max(one.bytes + ROW_BYTES * one.documents for one in weights) <= most_bytes

    def pairs_at_most(self, most_bytes: int) -> bool:
        """Whether finding the edits alone reads no more than this."""
        audit = self._audit
        changed = audit.changes(audit.whole, kinds=["removed", "added"]).values()
        texts = sum(one.bytes + ROW_BYTES * one.documents for one in changed)
        rows = sum(manifest.rows for manifest in audit.manifests[-2:])
        return texts + UNCHANGED_ROW_BYTES * rows <= most_bytes

    def run(self, stage: Stage, progress: Progress) -> None:
        """Work out one stage, after which the audit has its columns."""
        if not self._in_processes:
            self._content.prepare(stage.sides[-1], stage.columns, progress)
            return
        try:
            self._take_in(self._process, stage.sides, stage.columns, progress)
        finally:
            if stage == self.stages[-1]:
                self._process.end()

    def close(self) -> None:
        self._is_closed = True
        for process in self._process, *self._others:
            process.close()

    def _on_demand(self, side: int, names: Collection[str], progress: Progress) -> None:
        if not has_store(self._audit.tables[side]):
            return
        edits = list(EDIT_NAMES)
        with closing(ScanProcess(self._content)) as process:
            self._others.add(process)
            if self._is_closed:
                raise Cancelled
            if not set(names).isdisjoint(edits):
                self._take_in(process, (0, 1), edits, progress)
            self._take_in(process, (side,), names, progress)

    def _take_in(
        self, process: ScanProcess, sides: Sequence[int], names: Collection[str], progress: Progress
    ) -> None:
        columns = [(side, name) for side in sides for name in names]
        self._content.take_in(columns, partial(process.found, progress=progress), progress)
