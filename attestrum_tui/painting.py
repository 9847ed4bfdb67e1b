"""A key's answer is laid out and painted once, if it is quick.

Textual would paint every step on the way: the emptied lists, and then each job's result. A paint
costs more than most jobs do, and holds up their threads.
"""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from textual import events
from textual.widget import Widget

from attestrum_tui.jobs import AppWithJobs
from attestrum_tui.key_order import AppWithOrderedKeys

FIRST_HOLD_SECONDS = 0.035
"""After this, what there is gets painted, such as "Counting…"."""
SECOND_HOLD_SECONDS = 0.1
"""What comes in during this is painted together. Later results are painted as they come."""
POLL_SECONDS = 0.001
QUIET_POLLS = 3
"""A job's result may post a message that starts another job."""


class AppWithHeldPaint(AppWithOrderedKeys, AppWithJobs):
    def __init__(self) -> None:
        super().__init__()
        self.is_holding_paint = False
        self.after_hold: list[Callable[[], object]] = []
        self._holding: asyncio.Task[None] | None = None
        self._deadline = 0.0
        self._has_dropped_paint = False

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.awaited.clear()
            self._hold(FIRST_HOLD_SECONDS, then=self._hold_again)
        await super().on_event(event)

    @property
    def _is_answering(self) -> bool:
        return self.is_handling_keys or not all(one.is_finished for one in self.awaited)

    def _hold_again(self) -> None:
        if self._is_answering and not self.is_holding_paint:
            self._hold(SECOND_HOLD_SECONDS)

    def _hold(self, seconds: float, then: Callable[[], object] | None = None) -> None:
        """Hold the paint. A hold is never made longer, or a held-down key would stop all painting."""
        deadline = time.monotonic() + seconds
        if self.is_holding_paint:
            self._deadline = min(self._deadline, deadline)
        else:
            self.is_holding_paint, self._deadline = True, deadline
            self._holding = asyncio.create_task(self._wait_for_answer(then))

    async def _wait_for_answer(self, then: Callable[[], object] | None) -> None:
        quiet, screens = 0, self.screen_stack
        with self.batch_update():
            while quiet < QUIET_POLLS and time.monotonic() < self._deadline:
                await asyncio.sleep(POLL_SECONDS)
                quiet = 0 if self._is_answering else quiet + 1
                if any(one.is_modal and one not in screens for one in self.screen_stack):
                    quiet = QUIET_POLLS  # A dialog's first paint is whole.
        self.is_holding_paint = False
        if self.screen_stack:
            self._release()
            if then and not quiet:
                self.screen.call_after_refresh(then)

    def _release(self) -> None:
        """Paint what was held, and run the callbacks that waited for that."""
        for screen in self.screen_stack[-2 if self.screen.is_modal else -1 :]:
            screen.check_idle()  # The end of a batch does not wake them.
        if self._has_dropped_paint:
            self.screen.refresh()
        waiting, self.after_hold, self._has_dropped_paint = self.after_hold, [], False
        for callback in waiting:
            callback()

    def post_display_hook(self) -> None:
        """A screen that is new or resized paints even in a batch, and Textual throws that away."""
        self._has_dropped_paint |= self.is_holding_paint


def after_layout(widget: Widget, callback: Callable[[], object]) -> None:
    """Call back once the widget has been laid out.

    Use it in place of `call_after_refresh`, which does not wait while the paint is held.
    """
    app = widget.app
    if isinstance(app, AppWithHeldPaint) and app.is_holding_paint:
        app.after_hold.append(partial(after_layout, widget, callback))
    else:
        widget.call_after_refresh(callback)
