"""Ending early, with no draft or temporary folder left behind."""

import atexit
import os
import signal
import sys
import threading
import time
from collections.abc import Callable

from attestrum_engine import base

HUNG_UP = 129
LOOK_SECONDS = 0.5


def exit_on_signals() -> None:
    """By default, these would end the process where it stands."""
    signal.signal(signal.SIGTERM, _exit_by_signal)
    if _minds_hang_up():
        signal.signal(signal.SIGHUP, _exit_by_signal)


def _exit_by_signal(number: int, _: object) -> None:
    sys.exit(128 + number)


def quit_on_termination(quit_with: Callable[[int], object]) -> None:
    """An exit from within the app's loop would leave the terminal raw, and wait for its threads."""
    signal.signal(signal.SIGTERM, lambda number, _: quit_with(128 + number))


def _minds_hang_up() -> bool:
    """Not on Windows, or under nohup."""
    return sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN


def exit_with_terminal(stop_work: Callable[[], object]) -> None:
    """Once its terminal is gone, Textual spins on the input and blocks on the output, so it can't quit."""
    is_hung_up = False

    def hang_up(*_: object) -> None:
        nonlocal is_hung_up
        is_hung_up = True

    def watch() -> None:
        while os.isatty(0) and not is_hung_up:
            time.sleep(LOOK_SECONDS)
        try:
            stop_work()
        finally:
            exit_now(HUNG_UP)

    if _minds_hang_up():
        signal.signal(signal.SIGHUP, hang_up)
    threading.Thread(target=watch, daemon=True).start()


def exit_now(code: int) -> None:
    """Python would wait for the threads before it cleared anything away."""
    try:
        atexit._run_exitfuncs()  # Temporary folders, among others.
        base.discard_drafts()
        sys.stdout.flush()
    finally:
        os._exit(code)
