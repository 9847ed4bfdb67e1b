"""Engine calls, run off the UI thread. A job that is replaced stops, and its result is never shown.

A job's thread only works out a result. The app's state changes in `done`, on the UI thread.
"""

import asyncio
import threading
import time
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakSet

from textual.app import App
from textual.dom import DOMNode
from textual.reactive import var
from textual.worker import Worker

from attestrum_engine.base import AttestrumError, Cancelled, Progress, Status, visible
from attestrum_tui.display import shortened
from attestrum_tui.wording import worded

T = TypeVar("T")

REPORT_SECONDS = 0.15
"""How long a status waits before it shows. Quick work would only make the progress bar flicker."""
GRACE_SECONDS = 0.05
"""How long quitting waits for the threads that write nothing."""
CLEARING_SECONDS = 10
"""How long an app with no terminal waits for a job to clear its drafts away."""


class Job:
    """Carries a status from the job's thread to the UI's, and the order to stop the other way."""

    def __init__(self, report: Callable[["Job", Status], object]) -> None:
        self.stopped = threading.Event()
        self._report, self._loop = report, asyncio.get_running_loop()
        self._is_report_due = False

    def progress(self, status: Status) -> None:
        """The engine's `Progress`. It may be called at any rate: only the latest status is reported."""
        if self.stopped.is_set():
            raise Cancelled
        self._latest = status
        if not self._is_report_due:
            self._is_report_due = True
            self._loop.call_soon_threadsafe(
                self._loop.call_later, REPORT_SECONDS, self._report_latest
            )

    def _report_latest(self) -> None:
        self._is_report_due = False
        if not self.stopped.is_set():
            self._report(self, self._latest)


class AppWithJobs(App[None]):
    job_status: var[Status | None] = var(None, init=False)
    """The status of the oldest job that has one. The progress bar watches it."""

    def __init__(self) -> None:
        super().__init__()
        self.jobs: dict[Job, Status | None] = {}
        """The running jobs, oldest first, with the last status of each."""
        self.live_threads: dict[Job, bool] = {}
        """The jobs whose threads have not returned, even if stopped, and whether each writes files."""
        self.awaited: WeakSet[Worker[None]] = WeakSet()
        """The workers of the jobs since the last key, but for those that go on in the background."""

    def has_stuck_threads(self) -> bool:
        """Wait briefly for the jobs' threads once the app has ended, and say if any still runs.

        A compile, or a step on a huge text, does not hear the order to stop.
        """
        deadline = time.monotonic() + GRACE_SECONDS
        while self.live_threads:
            is_writing = any(list(self.live_threads.values()))  # A copy, as the threads change it.
            if not is_writing and time.monotonic() >= deadline:
                break
            time.sleep(0.005)
        return bool(self.live_threads)

    def stop_writing(self) -> None:
        """Stop the jobs that write files, and let them clear up. Any thread may call it."""
        deadline = time.monotonic() + CLEARING_SECONDS
        while time.monotonic() < deadline:
            writers = [job for job, writes in self.live_threads.copy().items() if writes]
            if not writers:
                return
            for job in writers:
                job.stopped.set()
            time.sleep(0.005)

    def begin_job(self, watch: Callable[[Status], object] | None = None) -> Job:
        job = Job((lambda _, status: watch(status)) if watch else self._job_reported)
        self.jobs[job] = None
        return job

    def end_job(self, job: Job) -> None:
        job.stopped.set()
        del self.jobs[job]
        self._choose_status()

    def _job_reported(self, job: Job, status: Status) -> None:
        self.jobs[job] = status
        self._choose_status()

    def _choose_status(self) -> None:
        self.job_status = next(filter(None, self.jobs.values()), None)


def start(
    owner: DOMNode,
    name: str,
    work: Callable[[Progress], T],
    done: Callable[[T], object],
    failed: Callable[[AttestrumError], object] | None = None,
    *,
    watch: Callable[[Status], object] | None = None,
    writes: bool = False,
) -> None:
    """Run `work` in a thread, in place of the owner's last job of this name.

    With `watch`, its statuses go there and leave the progress bar to others.
    Quitting waits only for a job that `writes`, so that it can clear its drafts away.
    """
    app = owner.app
    assert isinstance(app, AppWithJobs)

    def in_thread(job: Job) -> T:
        app.live_threads[job] = writes
        try:
            return work(job.progress)
        finally:
            del app.live_threads[job]

    async def run() -> None:
        job = app.begin_job(watch)
        try:
            result = await asyncio.to_thread(in_thread, job)
        except AttestrumError as error:
            if failed:
                failed(error)
            else:
                tell(owner, worded(error), is_error=True)
        else:
            done(result)
        finally:
            app.end_job(job)

    worker: Worker[None] = owner.run_worker(run, name, group=name, exclusive=True)
    if watch is None:
        app.awaited.add(worker)


def start_unawaited(owner: DOMNode, name: str, work: Callable[[Progress], object]) -> None:
    """Do work ahead of need. No paint waits for it, and a fault shows when a key needs the same."""

    def ignore(_: object) -> None:
        pass

    start(owner, name, work, ignore, ignore, watch=ignore)


def after(
    owner: DOMNode, name: str, awaited: asyncio.Future[T], then: Callable[[T], object]
) -> None:
    """Call `then` with the result, unless the job of this name is stopped or replaced first."""

    async def wait() -> None:
        then(await asyncio.shield(awaited))

    if awaited.done():
        then(awaited.result())
    else:
        owner.run_worker(wait, name, group=name, exclusive=True)  # type: ignore[arg-type]


def stop(owner: DOMNode, name: str) -> None:
    owner.workers.cancel_group(owner, name)


def tell(owner: DOMNode, message: str, *, is_error: bool = False) -> None:
    """Show a toast."""
    owner.app.notify(
        visible(shortened(message, 1000)),
        severity="error" if is_error else "information",
        markup=False,
        timeout=8 if is_error else 3,
    )


def copy(owner: DOMNode, text: str) -> None:
    """Put text on the clipboard, without hidden characters, since it may be pasted into a shell."""
    owner.app.copy_to_clipboard(visible(text))
    tell(owner, f"Copied {shortened(text, 200)}")
