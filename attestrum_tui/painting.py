"""A key's answer is painted once, if it is quick.

Textual would paint every step on the way: the emptied lists, each job's result, and each layout that
those lead to. A paint costs more than most jobs do, and holds up their threads.
"""

import asyncio
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from textual import events
from textual.geometry import Size
from textual.screen import Screen

from attestrum_tui.display import width_class
from attestrum_tui.garbage_collection import collections_put_off
from attestrum_tui.jobs import AppWithJobs
from attestrum_tui.key_order import AppWithOrderedKeys

T = TypeVar("T")

FIRST_HOLD_SECONDS = 0.024
"""After this, what there is gets painted, such as "Counting…". The paint has the rest of 50 ms."""
SECOND_HOLD_SECONDS = 0.1
"""What comes in during this is painted together. Later results are painted as they come."""
LAYOUT_SECONDS = 0.006
"""The end of each hold is for laying out, even if jobs still run."""
POLL_SECONDS = 0.001
QUIET_POLLS = 2
"""A job's result may post a message that starts another job, and a layout waits for the next frame."""


class AppWithHeldPaint(AppWithOrderedKeys, AppWithJobs):
    def __init__(self) -> None:
        super().__init__()
        self.is_holding_paint = False
        self._holding: asyncio.Task[None] | None = None
        self._deadline = 0.0

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.awaited.clear()
            deadline = time.monotonic() + FIRST_HOLD_SECONDS
            if self._holding and self.is_holding_paint:
                self._holding.cancel()
                # A later deadline would let a held-down key stop all paints.
                deadline = min(deadline, self._deadline)
            self.is_holding_paint, self._deadline = True, deadline
            self._holding = asyncio.create_task(self._hold())
        await super().on_event(event)

    @property
    def is_holding_layout(self) -> bool:
        has_time = time.monotonic() < self._deadline - LAYOUT_SECONDS
        return self.is_holding_paint and has_time and self._is_answering

    @property
    def _is_answering(self) -> bool:
        # A worker that is cancelled before it starts never finishes.
        has_jobs = not all(one.is_finished or one.is_cancelled for one in self.awaited)
        return has_jobs or self.is_handling_keys

    async def _hold(self) -> None:
        with collections_put_off():
            is_answered = await self._is_answered_in_time()
            has_painted = self._paint()
        # A screen that was still being mounted must not wait for its first paint.
        if has_painted and not is_answered:
            self.is_holding_paint, self._deadline = True, time.monotonic() + SECOND_HOLD_SECONDS
            await self._is_answered_in_time()
            self._paint()

    async def _is_answered_in_time(self) -> bool:
        """Wait until the key's jobs have ended, and the UI's thread has nothing more to do."""
        quiet = 0
        while quiet < QUIET_POLLS and time.monotonic() < self._deadline:
            before = time.thread_time()
            await asyncio.sleep(POLL_SECONDS)
            was_idle = time.thread_time() - before < POLL_SECONDS / 2
            quiet = quiet + 1 if was_idle and not self._is_answering else 0
        return quiet == QUIET_POLLS

    def _paint(self) -> bool:
        """Returns whether the top screen had anything to paint."""
        self.is_holding_paint = has_painted = False
        with _ahead_of_jobs():
            for screen in self.screen_stack:
                has_painted = isinstance(screen, HeldScreen) and screen.paint_what_was_held()
        return has_painted


@contextmanager
def _ahead_of_jobs() -> Iterator[None]:
    """Keep the GIL. Jobs' threads would take up to half of it."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(FIRST_HOLD_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


class HeldScreen(Screen[T]):
    """It is not laid out while a key's jobs run, and not painted until its layout has settled.

    Textual's `batch_update` holds both or neither, so each layout after it would cost a paint.
    """

    def __init__(
        self, name: str | None = None, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(name, id, classes)
        self._has_held_paint = False
        # Textual would add it after the first layout, then style and lay out everything again.
        self.add_class(width_class(self.app.size.width), update=False)

    def _on_timer_update(self) -> None:
        if not (isinstance(self.app, AppWithHeldPaint) and self.app.is_holding_layout):
            super()._on_timer_update()

    def _refresh_layout(self, size: Size | None = None, scroll: bool = False) -> None:
        """Mend two ways in which Textual leaves a widget as it was for an earlier size."""
        # A look at a widget's place can lay out ahead of this, and then no one is told of a new size.
        places = self._compositor._full_map
        untold = [one for one, place in places.items() if place.region.size != one.outer_size]
        super()._refresh_layout(size, scroll)
        for widget in untold:
            sizes = widget.outer_size, widget.virtual_size, widget.container_size
            widget.post_message(events.Resize(*sizes))
        for widget in places:
            # It would keep this measure, even if its text changes before the layout that it awaits.
            if widget._layout_required:
                widget._box_model_cache.clear()

    def _compositor_refresh(self) -> None:
        if isinstance(self.app, AppWithHeldPaint) and self.app.is_holding_paint:
            self._has_held_paint = True
            self._dirty_widgets.clear()
        else:
            super()._compositor_refresh()

    def paint_what_was_held(self) -> bool:
        had_held_paint, self._has_held_paint = self._has_held_paint, False
        if had_held_paint:
            self._compositor.update_widgets(self._dirty_widgets)
            self._compositor_refresh()
        return had_held_paint

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # Each widget was styled as it was mounted.
