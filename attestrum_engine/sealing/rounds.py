"""The merge of any number of sorted streams, in rounds of tasks that each merge one range.

Every process holds at most `FAN_IN` streams open. The files of one round go as the next reads them.
"""

import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path

import pyarrow as pa

from attestrum_engine.base.errors import writing
from attestrum_engine.base.executors import Pool, reporting_deaths
from attestrum_engine.base.merging import within_fan_in
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.sealing import runs
from attestrum_engine.sealing.ranges import LongRun, Range, RunFile, ranges_of

FAN_IN = 32
THREADS = 2
RANGES_AHEAD = 8
"""How many merged ranges may wait for the writer. A few workers are enough to outrun it."""
_TICK_SECONDS = 0.2

OpenPool = Callable[[], AbstractContextManager[Pool]]


@contextmanager
def merged(
    streams: Sequence[runs.Stream],
    scratch: Path,
    progress: Progress,
    open_workers: OpenPool | None = None,
) -> Iterator[Iterator[pa.Table]]:
    """All rows in order. Without workers, or with few streams, the last round runs as it is read."""
    with reporting_deaths(), ExitStack() as stack:
        if len(streams) <= FAN_IN:
            yield _merged_here(streams)
        elif open_workers is None:
            threads = Pool(stack.enter_context(ThreadPoolExecutor(THREADS)), THREADS)
            rounds = stack.enter_context(_Rounds(threads, scratch, progress))
            yield _merged_here(within_fan_in(streams, FAN_IN, rounds.merge_each))
        else:
            workers = stack.enter_context(open_workers())
            rounds = stack.enter_context(_Rounds(workers, scratch, progress))
            # All take part in the first round, since only what it writes can be read by range.
            count = max(-(-len(streams) // FAN_IN), min(workers.workers, FAN_IN))
            streams = rounds.merge_each([streams[start::count] for start in range(count)])
            yield rounds.merge_last(within_fan_in(streams, FAN_IN, rounds.merge_each))


def _merged_here(streams: Sequence[runs.Stream]) -> Iterator[pa.Table]:
    for part in ranges_of(streams):
        yield from part.rows()
        part.remove_spent_files()


class _Rounds:
    def __init__(self, pool: Pool, scratch: Path, progress: Progress) -> None:
        self._pool, self._progress = pool, progress
        self._running: deque[Future[list[RunFile]]] = deque()
        with writing(scratch):
            self._folder = Path(tempfile.mkdtemp(dir=scratch))

    def __enter__(self) -> "_Rounds":
        return self

    def __exit__(self, *_: object) -> None:
        for future in self._running:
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

        results = self._in_order([part for _, part in tasks], 4 * self._pool.workers, report)
        for (number, _), written in zip(tasks, results, strict=True):
            files[number] += written
            done += 1
        return [LongRun(some) for some in files]

    def merge_last(self, streams: Sequence[runs.Stream]) -> Iterator[pa.Table]:
        for written in self._in_order(ranges_of(streams), RANGES_AHEAD, lambda: None):
            for file in written:
                yield runs.joined(runs.read_run(file.path))
                file.path.unlink()

    def _in_order(
        self, parts: Sequence[Range], at_once: int, report: Callable[[], None]
    ) -> Iterator[list[RunFile]]:
        waiting, running = iter(parts), self._running
        for part in parts:
            for later in islice(waiting, at_once - len(running)):
                running.append(self._pool.executor.submit(later.write, self._folder))
            report()
            while not wait([running[0]], _TICK_SECONDS).done:
                report()
            written = running.popleft().result()
            with writing(self._folder):
                part.remove_spent_files()
            yield written
