"""A scan in a process of its own, for a caller that must stay responsive and end at once.

Compiling and parts of the analyses hold the GIL, and a thread can't be stopped in the middle of
either. The other end of the pipes is `scanner.py`.
"""

import os
import pickle
import subprocess
import sys
import weakref
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from threading import Lock
from typing import IO, TYPE_CHECKING, Any

from attestrum_engine.attention.stages import Stage, stages_of
from attestrum_engine.base.errors import AttestrumError, Cancelled, cause
from attestrum_engine.base.index import discard_drafts
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.query.audit import Audit

if TYPE_CHECKING:
    from attestrum_engine.content.analysis import Found


class BackgroundScan:
    """One thread calls `run` for each stage. Any may `close`, and the last word must be that."""

    def __init__(self, audit: Audit) -> None:
        self._content, self.stages = audit.content, stages_of(audit)
        self._weights = [one.everything.total for one in audit.compositions[-2:]]
        self._process: subprocess.Popen[bytes] | None = None
        self._draft_tag, self._is_closed, self._lock = "", False, Lock()

    def run(self, stage: Stage, progress: Progress) -> None:
        """Afterwards the audit has the stage's columns."""
        content = self._content
        columns = [(side, name) for side in stage.sides for name in stage.columns]
        if lacking := [one for one in columns if not content.is_prepared(*one)]:
            content.take_in(lacking, lambda: self._fetched(lacking, progress), progress)

    def reads_at_most(self, most_bytes: int) -> bool:
        """A row counts as a kilobyte more, for the work that it takes however short it is."""
        return sum(one.bytes + 1000 * one.documents for one in self._weights) <= most_bytes

    def close(self) -> None:
        self._is_closed = True
        self._end_process()

    def _fetched(
        self, columns: list[tuple[int, str]], progress: Progress
    ) -> "dict[tuple[int, str], Found]":
        from attestrum_engine.content.analysis import Found
        from attestrum_engine.content.edits.sparse import by_number

        try:
            process = self._started()
            _send(process, columns)
            for side in {side for side, _ in columns}:  # Its columns need it here too.
                self._content.reader(side, progress)
            answers = self._answers(process, progress)
            groups, found = next(answers), dict[tuple[int, str], Found]()
            for group in groups:
                one = Found.load(answers)
                found |= dict.fromkeys(group, by_number(one) if "edit" in one.columns else one)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self._end_process()
            if self._is_closed:
                raise Cancelled from None
            reason = cause(error) if isinstance(error, OSError) else "its process was ended"
            raise AttestrumError(f"The scan stopped: {reason}.") from None
        except BaseException:  # The pipe may hold the rest of an answer.
            self._end_process()
            raise
        return found

    def _started(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._is_closed:
                raise Cancelled
            if self._process:
                return self._process
            # With -P and our own path, nothing is imported from a folder that is being audited.
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.scanner"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        content = self._content
        files = [
            (one.path, one.location, one.identity, one.is_download) for one in content.manifests
        ]
        _send(process, (files, replace(content.settings, executor=None), content.index))
        assert process.stdout
        self._draft_tag = pickle.load(process.stdout)
        return process

    def _answers(self, process: "subprocess.Popen[bytes]", progress: Progress) -> Iterator[Any]:
        assert process.stdout
        while True:
            answer = pickle.load(process.stdout)
            if isinstance(answer, AttestrumError):
                raise answer
            if isinstance(answer, Status):
                progress(answer)
            else:
                yield answer

    def _end_process(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            if process:
                process.kill()
                process.wait()
                discard_drafts(self._draft_tag)
                weakref.finalize(process, _close, process.stdin, process.stdout)


def _close(*pipes: IO[bytes] | None) -> None:
    """Only once no thread can be using them."""
    for pipe in filter(None, pipes):
        with suppress(OSError):
            pipe.close()


def _send(process: "subprocess.Popen[bytes]", message: object) -> None:
    assert process.stdin
    pickle.dump(message, process.stdin)
    process.stdin.flush()
