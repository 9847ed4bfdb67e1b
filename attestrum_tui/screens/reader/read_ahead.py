"""The reader's rows. The next one is read while the user reads this one."""

from collections.abc import Callable

from textual.timer import Timer
from textual.widget import Widget

from attestrum_engine.base import Progress, Recent, Status
from attestrum_engine.query import Document, Selection, document_at
from attestrum_tui import jobs

KEPT_ROWS = 8
REST_SECONDS = 0.1
"""Any sooner, it would slow the paint of the row that was asked for."""


class RowsReadAhead:
    def __init__(self, owner: Widget) -> None:
        self._owner = owner
        self._rows = Recent[tuple[Selection, int], Document](KEPT_ROWS)
        self._rest: Timer | None = None

    def read(self, selection: Selection, position: int, done: Callable[[Document], object]) -> None:
        def read_next() -> None:
            if position + 1 < len(selection):
                jobs.start_unawaited(self._owner, "next row", self._work(selection, position + 1))

        if self._rest:
            self._rest.stop()
        self._rest = self._owner.set_timer(REST_SECONDS, read_next)
        jobs.start(self._owner, "row", self._work(selection, position), done)

    def forget(self) -> None:
        jobs.stop(self._owner, "row")
        if self._rest:
            self._rest.stop()
        self._rows = Recent(KEPT_ROWS)

    def _work(self, selection: Selection, position: int) -> Callable[[Progress], Document]:
        rows = self._rows

        def read(progress: Progress) -> Document:
            progress(Status("Reading", 0, 1))  # It may have been replaced while it waited its turn.
            return document_at(selection, position)

        return lambda progress: rows.answer((selection, position), lambda: read(progress))
