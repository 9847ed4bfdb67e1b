"""Drives the app by keys, and reads what a user would see."""

import re
import time
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key

from attestrum_tui.app import AttestrumApp
from attestrum_tui.launch import Launch
from attestrum_tui.screens.explorer.screen import Explorer


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def settle(self):
        """Until no job has run for a few turns, as each may start another."""
        deadline, quiet = time.monotonic() + 60, 0
        while quiet < 3:
            assert time.monotonic() < deadline
            await self.pilot.pause(0.01)
            is_loading = any(
                isinstance(one, Explorer) and not one.is_ready for one in self.app.screen_stack
            )
            is_busy = (
                self.app.jobs
                or self.app.is_handling_keys
                or self.app.is_holding_paint
                or is_loading
                or any(bar.display for bar in self.app.screen.query("#progress"))
            )
            # A job that was just asked for has a worker, but is not yet running.
            is_starting = any(not worker.is_finished for worker in self.app.workers)
            quiet = 0 if is_busy or is_starting else quiet + 1

    async def wait_for(self, present, absent="\0"):
        deadline = time.monotonic() + 60
        while present not in self.text or absent in self.text:
            assert time.monotonic() < deadline, self.text
            await self.pilot.pause(0.01)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def type(self, text):
        # The pilot rests after each key, so it presses only the last.
        for character in text[:-1]:
            self.app.post_message(events.Key(_character_to_key(character), character))
        await self.pilot.press(*text[-1:])
        await self.press("enter")

    async def find(self, text):
        await self.press("/")
        await self.type(text)

    async def go_to(self, panel, label=None):
        """Move to a panel, and down to the row that shows `label`."""
        for _ in range(12):
            if self.app.focused.id != panel:
                await self.press("right")
        await self.press("g")
        for _ in range(self.app.focused.count):
            if label and not re.search(rf"▸(. )?{re.escape(label)}[ █▏▎▍▌▋▊▉░]", self.text):
                await self.press("down")

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def panel(self, name):
        """Each line of a list, as its words without the bar."""
        widget = self.app.screen.query_one(f"#{name}")
        lines = (
            "".join(text for text, _ in widget.row(index, 100)) for index in range(widget.count)
        )
        return [re.sub("[█▏▎▍▌▋▊▉░]", "", line).split() for line in lines]

    def picture(self):
        svg = re.sub(r"terminal-\d+", "terminal", self.app.export_screenshot(simplify=True))
        return re.sub(r"(?s)@font-face \{.*?\}\s*", "", svg).encode()


@asynccontextmanager
async def opened(*manifests, size=(80, 24), wait=True, toasts=False, **options):
    # A scan and a process each take seconds, so tests ask for them.
    options = {"scans_unasked": 0, "scans_in_processes": False} | options
    async with AttestrumApp(Launch(**options).of_versions(manifests)).run_test(
        size=size, notifications=toasts
    ) as pilot:
        driver = Driver(pilot)
        if wait:
            await driver.settle()
        yield driver
