"""What reaches the terminal, and what happens when the terminal goes."""

import os
import random
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pyte
import pytest

from attestrum_tui import painting
from tests.support import COMMAND
from tests.support.driving import opened

SIZE = 100, 30
WALKS = [
    ["2", "down", "s", "p", "p"],
    ["2", "enter", "n", "tab", "m", "f", "escape"],
    ["2", "m", "n", "escape", "G"],
    ["1", "right", "z", "b", "z", "enter", "escape"],
    ["r", "enter", "escape"],
    ["?", "escape", "e", "escape"],
    ["3", "v", "x", "5", "4"],
    ["/", "a", "escape", "t"],
]


class Emulator:
    """A terminal that is sent what Textual would send to a real one."""

    def __init__(self, console):
        self.console, self.screen = console, pyte.Screen(*SIZE)

    def send(self, update):
        sequences = update.render_segments(self.console)
        pyte.Stream(self.screen).feed(sequences.replace("\n", "\r\n"))

    @property
    def cells(self):
        width, height = SIZE
        return [[self.screen.buffer[y][x] for x in range(width)] for y in range(height)]


@pytest.mark.parametrize("hold", [0.001, 0.03], ids=["cut short", "whole"])
@pytest.mark.slow(keep=1)
async def test_held_paints_add_up_to_the_whole_screen(story, monkeypatch, hold):
    monkeypatch.setattr(painting, "FIRST_HOLD_SECONDS", hold)
    async with opened("v4", "v5", size=SIZE) as user:
        app, display = user.app, user.app._display
        terminal = Emulator(app.console)

        def send(screen, update):
            if update is not None and not app._batch_count:
                terminal.send(update)
            display(screen, update)

        monkeypatch.setattr(app, "_display", send)
        app.screen.refresh()
        for walk in random.Random(hold).sample(WALKS, len(WALKS)):
            for key in walk:
                await user.press(key)
                for _ in range(3):  # A cursor may blink in between.
                    fresh = Emulator(app.console)
                    with app._context():
                        compositor = app.screen._compositor
                        dirty = set(compositor._dirty_regions)
                        fresh.send(compositor.render_update(True, app._background_screens))
                        compositor._dirty_regions.update(dirty)
                    if fresh.cells == terminal.cells:
                        break
                    await user.settle()
                assert terminal.screen.display == fresh.screen.display, (walk, key)
                assert terminal.cells == fresh.cells, (walk, key)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("is_signalled", [False, True])
@pytest.mark.slow(keep=1)
def test_the_app_ends_with_its_terminal_and_leaves_nothing(is_signalled):
    Path("temporary").mkdir()
    ours, theirs = os.openpty()
    app = subprocess.Popen(
        [*COMMAND, "demo"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TMPDIR": os.path.abspath("temporary")},
        start_new_session=True,  # It has no controlling terminal, so it gets no SIGHUP unasked.
    )
    os.close(theirs)
    try:
        seen, deadline = b"", time.monotonic() + 60
        while b"scan 1/" not in seen:
            assert time.monotonic() < deadline and app.poll() is None
            if select.select([ours], [], [], 1)[0]:
                seen += os.read(ours, 1 << 16)
        children = psutil.Process(app.pid).children(recursive=True)
        assert os.listdir("temporary")
        os.close(ours)
        if is_signalled:
            app.send_signal(signal.SIGHUP)
        assert app.wait(30) == 129
    finally:
        app.kill()
    _, alive = psutil.wait_procs(children, 10)
    assert not [one for one in alive if one.status() != psutil.STATUS_ZOMBIE]
    assert not os.listdir("temporary")
