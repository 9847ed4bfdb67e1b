"""The merge of any number of sorted streams, in rounds of tasks that each merge one range.

Every process holds at most `FAN_IN` streams open. The files of one round go as the next reads them.
"""

import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from attestrum_engine.base.errors import writing
from attestrum_engine.base.executors import Pool, reporting_deaths
from attestrum_engine.base.merging import within_fan_in
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.threads import ahead, mapped
from attestrum_engine.manifest.writer import EncodeEach, encode_on_threads
from attestrum_engine.sealing import runs
from attestrum_engine.sealing.encoding import RowGroup
from attestrum_engine.sealing.ranges import LongRun, Range, RunFile, ranges_of

FAN_IN = 32
THREADS = 2
RANGES_AHEAD = GROUPS_AHEAD = 8
"""How many merged ranges, and encoded row groups, may wait for the writer."""
_TICK_SECONDS = 0.2

T = TypeVar("T")
OpenPool = Callable[[], AbstractContextManager[Pool]]


class Merge(NamedTuple):
    tables: Generator[pa.Table, None, None]
    """All rows in order."""
    encode_each: EncodeEach = encode_on_threads
    """On the workers, if they do the merge."""


@contextmanager
def merged(
    streams: Sequence[runs.Stream],
    scratch: Path,
    progress: Progress,
    open_workers: OpenPool | None = None,
) -> Iterator[Merge]:
    """Without workers, or with few streams, the last round runs as it is read."""
    with reporting_deaths(), ExitStack() as stack:
        if len(streams) <= FAN_IN:
            merge = Merge(_merged_here(streams))
        elif open_workers is None:
            threads = Pool(stack.enter_context(ThreadPoolExecutor(THREADS)), THREADS)
            rounds = stack.enter_context(_Rounds(threads, scratch, progress))
            merge = Merge(_merged_here(within_fan_in(streams, FAN_IN, rounds.merge_each)))
        else:
            workers = stack.enter_context(open_workers())
            rounds = stack.enter_context(_Rounds(workers, scratch, progress))
            # All take part in the first round, since only what it writes can be read by range.
            count = max(-(-len(streams) // FAN_IN), min(workers.workers, FAN_IN))
            streams = rounds.merge_each([streams[start::count] for start in range(count)])
            streams = within_fan_in(streams, FAN_IN, rounds.merge_each)
            merge = Merge(mapped(_read, rounds.merge_last(streams)), rounds.encode_each)
        with closing(merge.tables):
            yield merge


def _merged_here(streams: Sequence[runs.Stream]) -> Generator[pa.Table, None, None]:
    for part in ranges_of(streams):
        with closing(ahead(part.steps())) as steps:
            yield from map(runs.sort, steps)
        part.remove_spent_files()


def _read(file: RunFile) -> pa.Table:
    return runs.with_whole_ids(runs.chained(runs.read_run(file.path)))


class _Rounds:
    def __init__(self, pool: Pool, scratch: Path, progress: Progress) -> None:
        self._pool, self._progress = pool, progress
        self._queues: list[deque[Future[Any]]] = []
        self._last_files: list[RunFile] = []
        with writing(scratch):
            self._folder = Path(tempfile.mkdtemp(dir=scratch))

    def __enter__(self) -> "_Rounds":
        return self

    def __exit__(self, *_: object) -> None:
        for future in chain(*self._queues):
            future.cancel()
        with suppress(OSError):  # Renamed first, so that a task which still runs can add no file.
            shutil.rmtree(self._folder.rename(self._folder.with_suffix(".old")))

    def merge_each(self, groups: Sequence[Sequence[runs.Stream]]) -> list[runs.Stream]:
        """One round, which makes a long run of each group."""
        tasks = [(number, part) for number, some in enumerate(groups) for part in ranges_of(some)]
        files: list[list[RunFile]] = [[] for _ in groups]
        done = 0

        def report() -> None:
            self._progress(Status("Sorting", done, len(tasks), "parts"))

        results = self._merge([part for _, part in tasks], 4 * self._pool.workers, report)
        for (number, _), written in zip(tasks, results, strict=True):
            files[number] += written
            done += 1
        return [LongRun(some) for some in files]

    def merge_last(self, streams: Sequence[runs.Stream]) -> Iterator[RunFile]:
        """Its files stay until `encode_each` is done with them.

        It waits for workers, so it is drawn on the thread that Ctrl-C interrupts.
        """
        for written in self._merge(ranges_of(streams), RANGES_AHEAD, lambda: None):
            self._last_files += written
            yield from written

    def encode_each(self, groups: Iterable[pa.Table]) -> Generator[pa.Buffer, None, None]:
        """The groups are made of the rows of `merge_last`."""
        parts, done = tee(RowGroup.of(group, self._last_files) for group in groups)
        tasks = (partial(part.write, self._folder) for part in parts)
        for path, part in zip(self._in_order(tasks, GROUPS_AHEAD, lambda: None), done, strict=True):
            yield pa.py_buffer(path.read_bytes())
            path.unlink()
            part.rows.remove_spent_files()

    def _merge(
        self, parts: Sequence[Range], at_once: int, report: Callable[[], None]
    ) -> Iterator[list[RunFile]]:
        tasks = (partial(part.write, self._folder) for part in parts)
        for part, written in zip(parts, self._in_order(tasks, at_once, report), strict=True):
            with writing(self._folder):
                part.remove_spent_files()
            yield written

    def _in_order(
        self, tasks: Iterator[Callable[[], T]], at_once: int, report: Callable[[], None]
    ) -> Iterator[T]:
        running: deque[Future[T]] = deque()
        self._queues.append(running)
        while True:
            for task in islice(tasks, at_once - len(running)):
                running.append(self._pool.executor.submit(task))
            if not running:
                return
            report()
            while not wait([running[0]], _TICK_SECONDS).done:
                report()
            yield running.popleft().result()
