"""The one scan of the open versions' texts. It goes on whatever the tab and the scope."""

from collections.abc import Callable, Sequence
from functools import partial

from textual.signal import Signal
from textual.widget import Widget

from attestrum_engine.attention import BackgroundScan, Lister, Stage
from attestrum_engine.base import AttestrumError, Status, counted
from attestrum_tui import jobs
from attestrum_tui.session import Session
from attestrum_tui.wording import worded


class Scan(Widget):
    """Runs the scan a stage at a time. It is a hidden widget, so that it ends with its screen."""

    def __init__(self, session: Session, report: Callable[[Sequence[str]], object]) -> None:
        """`report` gets its progress in several wordings, the longest first."""
        super().__init__()
        self.audit, self.launch, self._report = session.audit, session.launch, report
        self.lister = Lister(self.audit)
        self.advanced = Signal[None](self, "advanced")
        """Published when more is known."""
        self.failures: dict[Stage, str] = {}
        self.has_begun = self.has_ended = False
        self._background = BackgroundScan(self.audit, in_processes=self.launch.scans_in_processes)
        self._stages: list[Stage] | None = None
        self._is_asked_for = self.is_pairing = False
        self.pairing_failure = ""

    def on_mount(self) -> None:
        background = self._background
        jobs.start(
            self, "scan", lambda _: background.stages, self._take_stages, lambda _: self._end()
        )

    def on_unmount(self) -> None:
        self._background.close()

    def begin(self) -> None:
        """Start the scan, now or as soon as its stages are known."""
        self._is_asked_for = True
        if self._stages is not None and not self.has_begun:
            self.has_begun = True
            self.call_later(self._run_stage, self._stages, 0)

    def pair(self, *, is_asked_for: bool) -> None:
        """Find the edits ahead of the rest. Unasked, only if there is not much to read."""
        is_small = self._background.pairs_at_most(self.launch.scans_unasked)
        is_due = is_asked_for or (is_small and not self.pairing_failure)
        if self.is_pairing or not is_due:
            return

        def ended(error: AttestrumError | None) -> None:
            self.is_pairing, self.pairing_failure = False, worded(error) if error else ""
            self.advanced.publish(None)

        self.is_pairing = True
        jobs.start(self, "pair", partial(self.audit.content.prepare, 0, ["edit"]), ended, ended)

    def will_give(self, side: int, column: str) -> bool:
        """Whether a stage that has not failed works out this column."""
        if self._stages is None:
            return not self.has_ended
        return any(
            side in stage.sides and column in stage.columns and stage not in self.failures
            for stage in self._stages
        )

    def _take_stages(self, stages: list[Stage]) -> None:
        self._stages = stages
        is_small = self._background.reads_at_most(self.launch.scans_unasked)
        if self._is_asked_for or is_small or not stages:
            self.begin()
        else:
            self._report(["texts not scanned: 5 starts it", "not scanned"])

    def _run_stage(self, stages: list[Stage], number: int) -> None:
        if number == len(stages):
            self._end()
            return
        stage = stages[number]

        def go_on(error: AttestrumError | None) -> None:
            if error:
                self.failures[stage] = worded(error)
            self.advanced.publish(None)
            self.call_later(self._run_stage, stages, number + 1)  # Once this job is over.

        watch = partial(self._report_stage, stage, f"scan {number + 1}/{len(stages)}")
        watch(None)
        jobs.start(self, "scan", partial(self._background.run, stage), go_on, go_on, watch=watch)

    def _report_stage(self, stage: Stage, step: str, status: Status | None) -> None:
        versions = " → ".join(self.launch.labels[side] for side in stage.sides)
        wordings = [f"{step} · {stage.title} in {versions}", f"{step} · {stage.title}", step]
        if status is None or status.total <= 1:
            self._report(wordings)
            return
        done = f"{status.stage.lower()} {100 * status.done // max(1, status.total)}%"
        if status.unit == "documents":
            done = _read_words(status.done, status.total)
        self._report([*(f"{one} · {done}" for one in wordings), step])

    def _end(self) -> None:
        self.has_ended, side = True, self.audit.tables[-1].side
        if self.failures:
            self._report(["the scan failed: see 5", "scan failed"])
        elif self.audit.content.is_prepared(side, "secrets"):
            coverage = self.audit.coverage("secrets")
            read, included = coverage.read.documents, coverage.included.documents
            # The line below it counts every copy, so say why the two differ where there is room.
            self._report([_read_words(read, included, "distinct "), _read_words(read, included)])
        else:
            self._report(["no store, so no text was read", "no store"])
        self.advanced.publish(None)


def _read_words(done: int, total: int, adjective: str = "") -> str:
    return f"read {done:,} of {counted(total, f'{adjective}document')}"
