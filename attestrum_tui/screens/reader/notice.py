"""A line that says why a key did nothing, or what a screen is waiting for."""

from collections.abc import Callable
from typing import TypeVar

from textual.widgets import Static

from attestrum_engine.base import AttestrumError, Progress, Status
from attestrum_tui import jobs
from attestrum_tui.display import safe
from attestrum_tui.wording import worded

T = TypeVar("T")


class Notice(Static):
    def __init__(self) -> None:
        super().__init__()
        self.display = False
        self._waits: dict[str, tuple[str, Status]] = {}
        self._is_waiting = False

    def on_mount(self) -> None:
        self.set_interval(2 * jobs.REPORT_SECONDS, self._show_wait)

    def say(self, text: str) -> None:
        self._is_waiting = False
        if text or self.display:
            self.display = bool(text)
            self.update(safe(text))

    def start(
        self,
        name: str,
        doing: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[AttestrumError], object] | None = None,
    ) -> None:
        """A job of the screen's, whose progress is shown here if it takes a while."""

        def watched(progress: Progress) -> T:
            def report(status: Status) -> None:
                progress(status)
                self._waits[name] = doing, status

            try:
                return work(report)
            finally:
                self._waits.pop(name, None)

        def ended(result: T) -> None:
            self._show_wait()
            done(result)

        jobs.start(
            self.screen, name, watched, ended, failed or (lambda error: self.say(worded(error)))
        )

    def _show_wait(self) -> None:
        if self.display and not self._is_waiting:
            return
        waits = list(self._waits.values())
        if waits:
            doing, status = waits[-1]
            self.say(f"{doing}… {status.stage}: {status.done / max(1, status.total):.0%}")
            self._is_waiting = True
        else:
            self.say("")
