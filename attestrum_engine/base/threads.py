"""Overlap the stages of a pass. pyarrow, NumPy and the hashes release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def has_spare_cores() -> bool:
    """Whether more threads would help. A pass keeps two cores busy by its stages alone."""
    return usable_cores() > 2


def ahead(items: Iterable[T], depth: int = 2) -> Generator[T, None, None]:
    """The items, made on another thread up to `depth` steps before their use. None ends them."""
    source = iter(items)

    def step() -> T | None:
        return next(source, None)

    pool = ThreadPoolExecutor(1, thread_name_prefix="attestrum-ahead")
    try:
        pending = deque(pool.submit(step) for _ in range(depth))
        while (item := pending.popleft().result()) is not None:
            pending.append(pool.submit(step))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)
        if isinstance(source, Generator):
            source.close()


def mapped(function: Callable[[T], U], items: Iterable[T]) -> Generator[U, None, None]:
    """As `map`, on two threads. Only a few items are in hand at a time."""
    pool = ThreadPoolExecutor(2, thread_name_prefix="attestrum-map")
    pending: deque[Future[U]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
