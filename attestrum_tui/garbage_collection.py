"""A full garbage collection takes as long as a key may, so it waits until the keys rest."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from textual import events
from textual.app import App
from textual.timer import Timer

REST_SECONDS = 3
POSTPONED = 50
"""If the keys never rest, full collections still come, this many times less often."""


@contextmanager
def collections_put_off() -> Iterator[None]:
    """Even the small ones add a tenth to a paint, which makes many objects."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class AppWithIdleCollection(App[None]):
    def __init__(self) -> None:
        super().__init__()
        self._usual_thresholds = gc.get_threshold()
        self._rest: Timer | None = None
        self._has_opened = self._has_closed_versions = False

    def on_mount(self) -> None:
        young, middle, old = self._usual_thresholds
        gc.set_threshold(young, middle, old * POSTPONED)
        self._rest = self.set_interval(REST_SECONDS, self._collect_if_due)

    def on_unmount(self) -> None:
        gc.set_threshold(*self._usual_thresholds)
        gc.unfreeze()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.InputEvent) and self._rest:
            self._rest.reset()
        await super().on_event(event)

    def _collect_if_due(self) -> None:
        if self._has_closed_versions or gc.get_count()[2] > self._usual_thresholds[2]:
            self._has_closed_versions = False
            gc.collect()

    def note_opened_versions(self) -> None:
        """Leave what is alive at the first opening out of collections. It is mostly the libraries'.

        A later opening undoes that for good: the screen that it replaces may live a moment longer,
        and if that were frozen, its versions would stay in memory.
        """
        if self._has_opened:
            gc.unfreeze()
            gc.collect()
            self._has_closed_versions = True
        else:
            gc.freeze()
            self._has_opened = True
