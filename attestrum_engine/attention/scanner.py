"""The process that `process.py` starts. It works out the columns that it is asked for."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from attestrum_engine.base.errors import AttestrumError, InputError, cause
from attestrum_engine.base.index import discard_drafts
from attestrum_engine.base.index_entry import DRAFT_TAG
from attestrum_engine.base.progress import Status
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.rows.content_columns import ContentColumns, SideColumn

NICENESS = 5
STATUS_SECONDS = 0.1


class _Pipes:
    def __init__(self) -> None:
        self._out, self._lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
        os.dup2(2, 1)  # What a library prints must not pass for an answer.
        self.requests = SimpleQueue[Any]()
        self.status: Status | None = None
        for task in self._listen, self._report:
            threading.Thread(target=task, daemon=True).start()

    def send(self, message: object) -> None:
        with self._lock:
            pickle.dump(message, self._out)
            self._out.flush()

    def progress(self, status: Status) -> None:
        self.status = status

    def _report(self) -> None:
        """Send the status at intervals, even unchanged: the parent looks for a cancellation at each."""
        while True:
            time.sleep(STATUS_SECONDS)
            if status := self.status:
                self.send(status)

    def _listen(self) -> None:
        """The pipe closes when the parent ends, however it does."""
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                self.requests.put(pickle.load(sys.stdin.buffer))
        discard_drafts()
        os._exit(0)


def _answer(content: ContentColumns, columns: Sequence[SideColumn], pipes: _Pipes) -> None:
    """Work out the columns. Send the side of each analysis first, and then what each found."""
    pipes.status = Status("Starting", 0, 1)
    for side in sorted({side for side, _ in columns}):
        content.prepare(side, [name for own, name in columns if own == side], pipes.progress)
    pipes.status = None
    sides = {content.found(side, name): side for side, name in columns}
    pipes.send(list(sides.values()))
    for found in sides:
        for piece in found.dump():
            pipes.send(piece)


def _serve(pipes: _Pipes) -> None:
    pipes.send(DRAFT_TAG)
    (files, settings, index), manifests = pipes.requests.get(), []
    for path, location, identity, is_download in files:
        manifests.append(Manifest(path, shown_as=location, keep_alive=is_download or None))
        if manifests[-1].identity != identity:
            raise InputError(f"{location}: has changed since it was opened.")
    content = ContentColumns(manifests, settings, index)
    while True:
        _answer(content, pipes.requests.get(), pipes)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        os.nice(NICENESS)
    pipes = _Pipes()
    try:
        _serve(pipes)
    except AttestrumError as error:
        pipes.send(error)
    except Exception as error:  # Nobody would see a traceback.
        pipes.send(AttestrumError(f"The scan failed: {type(error).__name__}: {cause(error)}."))
    pipes.status = None
    threading.Event().wait()  # The parent ends this process when it has read why.


if __name__ == "__main__":
    main()
