"""Where tasks run."""

import gc
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from attestrum_engine.base import waiting
from attestrum_engine.base.errors import AttestrumError, Cancelled
from attestrum_engine.base.messages import Option
from attestrum_engine.base.threads import usable_cores

PROCESSES_FROM_BYTES = 1 << 25
"""For less work than this, starting processes takes longer than it saves."""


class Pool(NamedTuple):
    executor: Executor
    workers: int


def default_workers() -> int:
    """The cores that this process may use, within a container's CPU quota."""
    from loky import cpu_count

    return int(cpu_count())


@contextmanager
def reporting_deaths() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor as error:
        raise AttestrumError(
            "A worker died, perhaps for want of memory. Try fewer ", Option("workers"), "."
        ) from error


@contextmanager
def pool_for(cost: int, workers: int | None, executor: Executor | None) -> Iterator[Pool]:
    if workers is None:
        workers = default_workers() if executor or cost >= PROCESSES_FROM_BYTES else 1
    if executor:
        yield Pool(executor, workers)
        return
    if workers == 1:
        with _one_thread() as thread:
            yield Pool(thread, 1)
        return
    # Unlike the standard pool, loky neither forks nor imports the caller's script again.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(os.getpid(),), env=_WORKER_SETTINGS
    )
    try:
        yield Pool(pool, workers)
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def thread_pool_for(workers: int | None, executor: Executor | None) -> Iterator[Pool]:
    """For tasks that hold the GIL half of the time, so that more than two threads gain nothing."""
    if executor:
        yield Pool(executor, workers or default_workers())
        return
    workers = workers or min(2, usable_cores())
    with ThreadPoolExecutor(workers) as threads:
        yield Pool(threads, workers)


@contextmanager
def _one_thread() -> Iterator[Executor]:
    """A thread can't be killed, so its task is told to stop waiting for a server."""
    closing = threading.Event()

    def check() -> None:
        if closing.is_set():
            raise Cancelled

    with ThreadPoolExecutor(1, initializer=waiting.CHECK.set, initargs=(check,)) as thread:
        try:
            yield thread
        finally:
            closing.set()


_WORKER_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",
    "POLARS_MAX_THREADS": "1",
    # The next block reuses a block's memory. That of a large record is handed back explicitly.
    "JE_ARROW_MALLOC_CONF": "dirty_decay_ms:-1",
}
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # Imports and blocks of records make many, and few cycles.


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)

    if os.name == "posix":  # Windows does not give an orphan another parent.
        threading.Thread(target=end_with_parent, daemon=True).start()
