"""Content columns, worked out in a process of their own. `scanner.py` is what runs there.

Compiling and parts of the analyses hold the GIL, and a thread can't be stopped in either.
"""

import os
import pickle
import subprocess
import sys
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from threading import Lock
from typing import IO, TYPE_CHECKING, Any

from attestrum_engine.base.errors import AttestrumError, Cancelled, cause
from attestrum_engine.base.index import discard_drafts
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.query.rows.content_columns import ContentColumns, SideColumn

if TYPE_CHECKING:
    from attestrum_engine.content.analysis import Found


class ScanProcess:
    """Starts its process at the first question. One thread asks, and any may end it."""

    def __init__(self, content: ContentColumns) -> None:
        self._content = content
        self._child: _Child | None = None
        self._is_closed, self._lock = False, Lock()

    def found(self, columns: Sequence[SideColumn], progress: Progress) -> "dict[SideColumn, Found]":
        """Work out these columns, and the others of their analyses."""
        try:
            return self._asked(columns, progress)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.end()
            if self._is_closed:
                raise Cancelled from None
            reason = cause(error) if isinstance(error, OSError) else "its process was ended"
            raise AttestrumError(f"The scan stopped: {reason}.") from None
        except BaseException:  # The pipe may hold the rest of an answer.
            self.end()
            raise

    def end(self) -> None:
        """Kill the process. Unlike after `close`, the next question starts another."""
        with self._lock:
            child, self._child = self._child, None
            if child:
                child.kill()

    def close(self) -> None:
        self._is_closed = True
        self.end()

    def _asked(
        self, columns: Sequence[SideColumn], progress: Progress
    ) -> "dict[SideColumn, Found]":
        from attestrum_engine.content.analysis import Found
        from attestrum_engine.content.edits.sparse import by_number

        child = self._started()
        child.send(columns)
        for side in {side for side, _ in columns}:  # Its columns need it here too.
            self._content.reader(side, progress)
        answers, found = child.answers(progress), dict[SideColumn, Found]()
        for side in next(answers):
            one = Found.load(answers)
            one = by_number(one) if "edit" in one.columns else one
            found |= {(side, name): one for name in one.columns}
        return found

    def _started(self) -> "_Child":
        with self._lock:
            if self._is_closed:
                raise Cancelled
            if self._child:
                return self._child
            self._child = child = _Child()
        content = self._content
        files = [
            (one.path, one.location, one.identity, one.is_download) for one in content.manifests
        ]
        child.draft_tag = next(child.answers(lambda _: None))
        child.send((files, replace(content.settings, executor=None), content.index))
        return child


class _Child:
    def __init__(self) -> None:
        # With -P and our own path, nothing is imported from a folder that is being audited.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.scanner"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        assert self._process.stdin and self._process.stdout
        self._in, self._out = self._process.stdin, self._process.stdout
        weakref.finalize(self, _close, self._in, self._out)  # Once no thread can be using them.
        self.draft_tag = ""

    def send(self, message: object) -> None:
        pickle.dump(message, self._in)
        self._in.flush()

    def answers(self, progress: Progress) -> Iterator[Any]:
        while True:
            answer = pickle.load(self._out)
            if isinstance(answer, AttestrumError):
                raise answer
            if isinstance(answer, Status):
                progress(answer)
            else:
                yield answer

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        if self.draft_tag:
            discard_drafts(self.draft_tag)


def _close(*pipes: IO[bytes]) -> None:
    for pipe in pipes:
        with suppress(OSError):
            pipe.close()
