"""Engine calls, run off the UI thread. A job that is replaced stops, and its result is never shown."""

import asyncio
import threading
from collections.abc import Callable
from typing import ClassVar, TypeVar

from textual.dom import DOMNode

from attestrum_engine.base import AttestrumError, Cancelled, Progress, Status, visible
from attestrum_tui.display import shortened

T = TypeVar("T")


class Job:
    running: ClassVar[list["Job"]] = []
    """Oldest first. The progress bar reads their `status`."""

    def __init__(self) -> None:
        self.status: Status | None = None
        self.stopped = threading.Event()

    def progress(self, status: Status) -> None:
        if self.stopped.is_set():
            raise Cancelled
        self.status = status


def start(
    owner: DOMNode,
    name: str,
    work: Callable[[Progress], T],
    done: Callable[[T], object],
    failed: Callable[[AttestrumError], object] | None = None,
) -> None:
    """Run `work` in a thread, in place of the owner's last job of this name."""

    async def run() -> None:
        job = Job()
        Job.running.append(job)
        try:
            result = await asyncio.to_thread(work, job.progress)
        except AttestrumError as error:
            if failed:
                failed(error)
            else:
                tell(owner, str(error), is_error=True)
        else:
            done(result)
        finally:
            job.stopped.set()
            Job.running.remove(job)

    owner.run_worker(run, name, group=name, exclusive=True)  # type: ignore[arg-type]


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
    owner.app.notify(
        visible(shortened(message, 1000)),
        severity="error" if is_error else "information",
        markup=False,
        timeout=8 if is_error else 3,
    )


def copy(owner: DOMNode, text: str) -> None:
    """What is copied may be pasted into a shell, so it is made harmless as the screen's text is."""
    owner.app.copy_to_clipboard(visible(text))
    tell(owner, f"Copied {shortened(text, 200)}")
