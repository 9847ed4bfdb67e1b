"""Ctrl-C ends a seal whose cluster has stopped answering, at any stage of the merge."""

import os
import signal
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pytest

import attestrum_engine as engine
from tests.engine.sealing.test_dying_workers import STAGES, stage_of
from tests.support import corpora

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows can't signal a thread")


class Stalling(ThreadPoolExecutor):
    """Leaves the tasks of one stage unanswered, and presses Ctrl-C."""

    def __init__(self, stage):
        super().__init__(1)
        self._stage, self._stalled = stage, []
        self.has_ended, self.had_to_help = threading.Event(), False

    def submit(self, task, *arguments):
        if stage_of(task) != self._stage:
            return super().submit(task, *arguments)
        self._stalled.append(Future())
        if len(self._stalled) == 1:
            super().submit(self._interrupt)
        return self._stalled[-1]

    def _interrupt(self):
        self.has_ended.wait(0.3)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        if not self.has_ended.wait(20):  # So that the test fails, and does not hang.
            self.had_to_help = True
            for future in self._stalled:
                future.set_exception(TimeoutError())


@pytest.mark.parametrize("stage", STAGES)
def test_ctrl_c_does_not_wait_for_the_cluster(stage, monkeypatch):
    monkeypatch.setattr("attestrum_engine.sealing.plan.TASK_BYTES", 1)
    monkeypatch.setattr("attestrum_engine.sealing.rounds.FAN_IN", 2)
    for number in range(4):
        corpora.save(f"c/{number}.jsonl", corpora.mixed_records(5, 20 * number))
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job has none.
    with Stalling(stage) as cluster:
        try:
            with pytest.raises(KeyboardInterrupt):
                engine.seal("c", "out", store=None, executor=cluster)
        finally:
            cluster.has_ended.set()
            signal.signal(signal.SIGINT, usual)
    assert not cluster.had_to_help
    assert not Path("out/manifest.parquet").exists()
