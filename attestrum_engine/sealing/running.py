"""Runs a seal's tasks on an executor, and watches them."""

import shutil
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, Executor, wait
from contextlib import suppress
from functools import partial

from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.sealing.finished import Finished, finish
from attestrum_engine.sealing.journal import Journal
from attestrum_engine.sealing.task import REPORT_SECONDS, Task


def run_tasks(
    tasks: Sequence[Task],
    executor: Executor,
    total_bytes: int,
    journal: Journal | None,
    progress: Progress,
) -> list[Finished]:
    """`total_bytes` includes what an earlier run has read."""
    if not tasks:
        return []
    progress_folder = tasks[0].progress_file.parent
    progress_folder.mkdir()
    work = partial(finish, may_be_reused=journal is not None)
    waiting = {executor.submit(work, task): task for task in tasks}
    sizes = {task.number: task.size for task in tasks}
    unread, finished = dict(sizes), []
    try:
        while waiting:
            done = wait(waiting, 2 * REPORT_SECONDS, FIRST_EXCEPTION).done
            # What has succeeded is kept before any failure is raised.
            for future in sorted(
                done, key=lambda one: (bool(one.exception()), waiting[one].number)
            ):
                finished.append(journal.add(future.result()) if journal else future.result())
                del unread[waiting.pop(future).number]
            for task in waiting.values():
                with suppress(OSError, ValueError):  # The task has not begun, or is writing it now.
                    unread[task.number] = sizes[task.number] - int(task.progress_file.read_bytes())
            progress(Status("Sealing", total_bytes - sum(unread.values()), total_bytes, "bytes"))
        return finished
    finally:
        for future in waiting:
            future.cancel()
        shutil.rmtree(progress_folder, ignore_errors=True)
