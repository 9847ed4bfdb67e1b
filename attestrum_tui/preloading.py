"""Loads what later keys will need, while the user does nothing.

The app opens without its other screens, the SQL parser or Numba. Each takes longer to load than a key
may, so they are loaded one at a time, in a job, once the keys and the other jobs rest.
"""

from collections.abc import Callable
from importlib import import_module

from textual import events
from textual.timer import Timer

from attestrum_engine import query
from attestrum_tui import jobs

REST_SECONDS = 0.3


def _load_screens() -> None:
    import_module("attestrum_tui.screens.help")  # It imports every screen that has keys.


def _load_sql_parser() -> None:
    query.completions("", [], {})


def _load_preview() -> None:
    import_module("attestrum_tui.panes.documents.preview")
    _ = query.shown_text, query.known_about  # A package loads each name on first use.


def _load_phrase_search() -> None:
    query.Sought("word").spans("word")


class AppWithPreloading(jobs.AppWithJobs):
    def __init__(self) -> None:
        super().__init__()
        self._to_preload: list[Callable[[], None]] = []
        self._preload_timer: Timer | None = None

    def preload_when_idle(self, *, has_texts: bool) -> None:
        self._to_preload = [_load_screens, _load_sql_parser]
        if has_texts:  # Without a store, Numba would only take up memory.
            self._to_preload += [_load_preview, _load_phrase_search]
        if self._preload_timer is None:
            self._preload_timer = self.set_interval(REST_SECONDS, self._preload_next)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.InputEvent) and self._preload_timer:
            self._preload_timer.reset()
        await super().on_event(event)

    def _preload_next(self) -> None:
        is_busy = self.job_status is not None or any(
            worker.group == "preload" and not worker.is_finished for worker in self.workers
        )
        if self._to_preload and not is_busy:
            load = self._to_preload.pop(0)
            jobs.start_unawaited(self, "preload", lambda _: load())
