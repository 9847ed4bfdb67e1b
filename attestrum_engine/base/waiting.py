"""Waits that can be cancelled on any thread. A signal interrupts only the main one."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Check = Callable[[], None]
"""Called now and then during a wait, and cancels it by raising."""

_STEP_SECONDS = 0.2
CHECK: ContextVar[Check] = ContextVar("check", default=lambda: None)


@contextmanager
def checking(check: Check) -> Iterator[None]:
    token = CHECK.set(check)
    try:
        yield
    finally:
        CHECK.reset(token)


def sleep(seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        CHECK.get()()
        time.sleep(min(left, _STEP_SECONDS))


def call(blocking: Callable[[], T]) -> T:
    """Run it on a thread of its own, which is left behind if the wait is cancelled."""
    result = Future[T]()

    def run() -> None:
        try:
            result.set_result(blocking())
        except BaseException as error:
            result.set_exception(error)

    CHECK.get()()
    threading.Thread(target=run, name="attestrum-waiting", daemon=True).start()
    while not wait([result], _STEP_SECONDS).done:
        CHECK.get()()
    return result.result()
