"""Keys that arrive together act as if they were typed one by one.

Textual gives each key to the focused widget as it arrives, but runs its binding only once it has
bubbled up to the app. So in a burst, letters would overtake Backspace and Enter, and would go to a
widget that an earlier key was about to take the focus from.
"""

import asyncio
from collections import deque

from textual import events
from textual.app import App
from textual.message_pump import MessagePump

ROUNDS = 3
"""A key bubbles up, then the message that its action posts, and then a new screen takes focus."""
PATIENCE_SECONDS = 2
"""A widget that is being removed may never answer."""


class AppWithOrderedKeys(App[None]):
    def __init__(self) -> None:
        super().__init__()
        self._waiting: deque[events.Event] = deque()
        self._turn: events.Event | None = None
        """The key that is being handled."""
        self._handling: asyncio.Task[None] | None = None

    @property
    def is_handling_keys(self) -> bool:
        return self._turn is not None

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif self._turn is None or self._turn is event:
            self._turn = event
            await super().on_event(event)
            self._handling = asyncio.create_task(self._pass_turn_on())
        else:
            self._waiting.append(event)

    async def _pass_turn_on(self) -> None:
        for _ in range(ROUNDS):
            if self.screen_stack:
                for node in (self.focused or self.screen).ancestors_with_self:
                    await _caught_up(node)
        self._turn = self._waiting.popleft() if self._waiting else None
        if self._turn:
            self.post_message(self._turn)


async def _caught_up(node: MessagePump) -> None:
    """Wait until the node has handled every message that it has now."""
    done = asyncio.get_running_loop().create_future()
    # Textual reads each callback's signature, which is slow for a built-in method.
    if node.call_later(lambda: done.set_result(None)):
        await asyncio.wait([done], timeout=PATIENCE_SECONDS)
