"""The line that gives a sample's estimate. It follows the review's file, which other apps may write."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from attestrum_engine import claims
from attestrum_engine.base import AttestrumError, Progress
from attestrum_engine.query import NO_MARKS, Mark, Marks, Scope
from attestrum_tui import jobs
from attestrum_tui.display import safe
from attestrum_tui.session import Session
from attestrum_tui.wording import worded

LOOK_AGAIN_SECONDS = 1
_STYLES = {"fine": "$text-success", "problem": "$text-error", "unsure": "$text-warning"}


def mark_words(mark: Mark) -> Content:
    words = safe(f"marked {mark.mark}", _STYLES[str(mark.mark)])
    return words + safe(f": {mark.note}") if mark.note else words


class ReviewLine(Static):
    @dataclass
    class Changed(Message):
        marks: Marks

    def __init__(self, session: Callable[[], Session], *, warns: bool = False) -> None:
        super().__init__()
        self.session, self.scope, self.marks = session, Scope(), NO_MARKS
        self.display, self._warns = False, warns
        self._seen: object = None

    def on_mount(self) -> None:
        self.set_interval(LOOK_AGAIN_SECONDS, self.look_again)

    def show(self, scope: Scope) -> None:
        if scope != self.scope:
            self.scope, self.display = scope, scope.sample is not None
            self.update(safe("Drawing…", "$text-muted"), layout=self.display)
            self._estimate()
        self.look_again()

    def look_again(self) -> None:
        session = self.session()
        review = session.review
        if session.manifests and (stamp := review.stamp) != self._seen:
            self._seen = stamp
            jobs.start(self, "marks", lambda _: review.marks, self._take)

    def _take(self, marks: Marks) -> None:
        if marks is self.marks:
            return
        if self._warns and marks.cut_lines != self.marks.cut_lines:
            for warning in marks.warnings(self.session().review.path)[-1:]:
                jobs.tell(self, warning)
        self.marks = marks
        self.post_message(self.Changed(marks))
        self._estimate()

    def _say(self, words: str) -> None:
        """Show the estimate, with a new layout only if its height changes: that would slow each mark."""
        line, (width, height) = safe(words), self.size
        self.update(line, layout=not width or line.get_height({}, width) != height)

    def _estimate(self) -> None:
        session, scope = self.session(), self.scope

        def estimate(progress: Progress) -> str:
            return str(claims.estimate(session.audit, scope, progress))

        def failed(error: AttestrumError) -> None:
            self.update(safe(worded(error), "$text-error"))

        if scope.sample and session.is_loaded:
            jobs.start(self, "estimate", estimate, self._say, failed)
        else:
            jobs.stop(self, "estimate")
