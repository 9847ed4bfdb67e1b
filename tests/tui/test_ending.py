"""However the app is ended, it goes, and leaves nothing half written."""

import os
import select
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.support.driving import opened
from tests.support.texts import seal_records

ENDLESS_EXPORT = """
import glob, runpy, time
import attestrum_engine as engine

save_rows = engine.save_rows

def endless(audit, scope, path, progress):
    def dawdle(status):
        progress(status)
        while glob.glob(".attestrum-work-*"):
            time.sleep(0.01)
            progress(type(status)("Dawdling", 1, 4))

    return save_rows(audit, scope, path, dawdle)

engine.save_rows = endless
runpy.run_module("attestrum_tui", run_name="__main__")
"""
LEAVES_THE_APP_SCREEN = b"\x1b[?1049l"


def read_until(terminal, wanted):
    seen, deadline = b"", time.monotonic() + 60
    while wanted not in seen:
        assert time.monotonic() < deadline, seen[-2000:]
        if select.select([terminal], [], [], 1)[0]:
            seen += os.read(terminal, 1 << 16)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("how", "code"), [("closed", 129), ("terminated", 143), ("ctrl+c", 0)])
@pytest.mark.slow(keep=1)
def test_ending_during_an_export_leaves_nothing(how, code):
    seal_records("v1", [{"text": "a mill"}])
    shutil.rmtree(".attestrum")  # So that no scan starts.
    before = set(os.listdir())
    ours, theirs = os.openpty()
    app = subprocess.Popen(
        [sys.executable, "-c", ENDLESS_EXPORT, "v1"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    )
    os.close(theirs)
    try:
        read_until(ours, b"Drill in")
        os.write(ours, b"e\x1b[B\r")
        read_until(ours, "Writing… Dawdling 25%".encode())
        assert set(os.listdir()) != before
        if how == "terminated":
            app.send_signal(signal.SIGTERM)
        elif how == "ctrl+c":
            os.write(ours, b"\x03")
        if how == "closed":
            os.close(ours)
        else:
            read_until(ours, LEAVES_THE_APP_SCREEN)
        assert app.wait(30) == code
    finally:
        app.kill()
        if how != "closed":
            os.close(ours)
    assert set(os.listdir()) == before


@pytest.mark.parametrize("keys", [["?"], ["2", "m"], ["ctrl+p"]])
async def test_ctrl_c_quits_from_a_dialog(keys):
    seal_records("v1", [{"text": "a mill"}])
    async with opened("v1") as user:
        await user.press(*keys[:-1])
        await user.pilot.press(keys[-1])
        await user.pilot.pause()
        await user.pilot.press("ctrl+c")
        assert user.app.return_code == 0
