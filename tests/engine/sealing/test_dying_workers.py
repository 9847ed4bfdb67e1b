"""A worker process is killed inside the merge, with a file of its task half written."""

import os
import signal
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest

import attestrum_engine as engine
from attestrum_engine.sealing import encoding, ranges
from tests.support import corpora, tree

SHARDS, EACH = 5, 30
STAGES = ["first round", "later round", "encoding"]
pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGKILL, and resumes none")


def stage_of(task):
    part = getattr(getattr(task, "func", None), "__self__", None)
    if isinstance(part, encoding.RowGroup):
        return "encoding"
    if isinstance(part, ranges.Range):
        return "later round" if isinstance(part.streams[0], ranges.LongRun) else "first round"
    return None


def arrange_death(monkeypatch, owner, name, stage, mark):
    """Has the pool that `owner.name` opens kill one worker, once, at that stage."""

    def dying(task):  # Local, so that it is sent to the worker whole.
        try:
            mark.touch(exist_ok=False)
        except FileExistsError:
            return task()
        written = task()
        path = written if isinstance(written, Path) else written[-1].path
        os.truncate(path, path.stat().st_size // 2)
        return os.kill(os.getpid(), signal.SIGKILL)

    class Deadly(Executor):
        def __init__(self, executor):
            self.executor = executor

        def submit(self, task, *arguments):
            if stage_of(task) == stage:
                return self.executor.submit(dying, task)
            return self.executor.submit(task, *arguments)

    open_pool = getattr(owner, name)

    @contextmanager
    def deadly_pool(*arguments):
        with open_pool(*arguments) as pool:
            yield pool._replace(executor=Deadly(pool.executor))

    monkeypatch.setattr(owner, name, deadly_pool)


@pytest.fixture
def killing(monkeypatch):
    """Makes the corpus and an unbroken seal of it. The file `killed` appears with the death."""
    monkeypatch.setattr("attestrum_engine.sealing.plan.TASK_BYTES", 1)
    monkeypatch.setattr("attestrum_engine.sealing.rounds.FAN_IN", 2)
    monkeypatch.setattr("attestrum_engine.manifest.writer.GROUP_ROWS", 40)
    for number in range(SHARDS):
        corpora.save(f"c/{number}.jsonl", corpora.mixed_records(EACH, 20 * number))
    engine.seal("c", "unbroken", store=None)
    sealing = import_module("attestrum_engine.sealing.seal")
    return partial(arrange_death, monkeypatch, sealing, mark=Path("killed").absolute())


def assert_whole():
    assert Path("killed").exists() and tree("out") == tree("unbroken")
    assert not [*Path("out").glob(".*"), *Path(".attestrum").glob("segments/.*")]
    assert engine.verify(["out"], engine.Expected(store=".attestrum")).failures == []


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.slow(keep=1)
def test_a_local_seal_stops_and_the_next_goes_on(stage, killing, attestrum):
    killing("pool_for", stage)
    said = attestrum("seal", "c", "--out", "out", "--workers", "3", code=1).err
    assert "A worker died" in said and "--workers" in said
    assert os.listdir("out") == [".attestrum-seal"]
    assert not list(Path(".attestrum/segments").glob("[!.]*"))
    assert f"resumed  {SHARDS * EACH} documents" in attestrum("seal", "c", "--out", "out").out
    assert_whole()


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.slow(keep=1)
def test_a_cluster_does_the_task_again(stage, killing, cluster):
    killing("cluster_pool", stage)
    engine.seal("c", "out", scheduler=cluster.scheduler_address)
    assert_whole()
