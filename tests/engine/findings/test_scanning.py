"""However a scan is run, stopped or resumed, it writes the same bytes."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

import attestrum_engine as engine
from attestrum_engine.base.index import Index
from attestrum_engine.base.workspace import resumable
from attestrum_engine.content.personal.counting import PersonalData
from tests.support import texts, tree
from tests.support.planted import VALUES, text, versions

SCAN = "scan", "old", "new", "--against", "probes.jsonl", "--out"
KILLED_MIDWAY = """
import os, signal, attestrum_engine as engine

def progress(status):
    if status.stage == "Reading the store" and status.done >= 30:
        os.kill(os.getpid(), signal.SIGKILL)

engine.scan("whole", "out", workers=1, progress=progress)
"""


@pytest.fixture
def texts_read(monkeypatch):
    """The size of each batch of texts that an analysis is given."""
    sizes, real = [], PersonalData.sift
    monkeypatch.setattr(
        PersonalData,
        "sift",
        lambda self, given: sizes.append(len(given.array)) or real(self, given),
    )
    return sizes


@pytest.fixture
def whole():
    """Sixty documents in six packs."""
    random = Random(3)
    shards = [
        texts.seal_records(
            f"s{n}", [f"{text(random, 'en', 30)} {VALUES['emails']}" for _ in range(10)]
        )
        for n in range(6)
    ]
    engine.merge(shards, "whole")


def stop_midway(status):
    if status.stage == "Reading the store" and status.done >= 30:
        raise engine.Cancelled


@pytest.mark.slow
def test_workers_batches_and_a_cluster_change_no_byte(
    planted, attestrum, cluster, small_pieces, monkeypatch
):
    attestrum(*SCAN, "usual")
    attestrum(*SCAN, "cluster", "--scheduler", cluster.scheduler_address)
    small_pieces(Random(5))
    monkeypatch.setattr("attestrum_engine.query.findings.counting.CHUNK_ROWS", 29)
    monkeypatch.setattr("attestrum_engine.query.counts.sums.HELD_ROWS", 5)
    attestrum(*SCAN, "small", "--workers", 3)
    assert tree("usual") == tree("cluster") == tree("small")
    assert os.listdir("cluster") != [] and sorted(os.listdir("cluster")) == sorted(tree("usual"))
    attestrum(*SCAN, "other", "--scheduler", cluster.scheduler_address, "--offline", code=3)
    assert not Path("other").exists()


def test_shared_documents_are_read_once_and_never_from_the_index(planted, attestrum, texts_read):
    attestrum("list", "old", "new", "--columns", "emails")
    index = tree(os.environ["ATTESTRUM_CACHE"])
    texts_read.clear()
    attestrum(*SCAN, "out")
    old, new, _ = versions()
    assert sum(texts_read) == len({one["text"] for one in old + new})
    assert index and tree(os.environ["ATTESTRUM_CACHE"]) == index


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.slow
def test_a_killed_scan_goes_on(whole, attestrum, texts_read):
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY]).returncode == -signal.SIGKILL
    assert os.listdir("out") == [".attestrum-scan"]
    attestrum("whole", "--export", "out")  # Another command's clearing up must spare the work.
    attestrum("scan", "whole", "--out", "out")
    assert 0 < sum(texts_read) <= 30
    attestrum("scan", "whole", "--out", "fresh")
    attestrum("whole", "--export", "fresh")
    assert tree("out") == tree("fresh") and ".attestrum-scan" not in os.listdir("out")


@pytest.mark.parametrize("how", ["copied", "left open"])
def test_work_that_others_could_have_written_is_not_used(whole, texts_read, monkeypatch, how):
    with monkeypatch.context() as patch, pytest.raises(engine.Cancelled):
        real = PersonalData.map
        patch.setattr(
            PersonalData,
            "map",
            lambda self, given: real(self, type(given).of([""] * len(given.array))),
        )
        engine.scan("whole", "theirs", workers=1, progress=stop_midway)
    assert len(tree("theirs")) > 3
    if how == "copied":
        shutil.copytree("theirs", "out")
    else:
        Path("theirs").rename("out")
        Path("out/.attestrum-scan").chmod(0o777)
    scanned = engine.scan("whole", "out")
    assert scanned.findings.versions[0].kinds["emails"].rate == (60, 60)


def test_a_run_keeps_all_its_work_whatever_the_size_of_the_index(monkeypatch):
    monkeypatch.setenv("ATTESTRUM_CACHE_MB", "0")
    with resumable(Path("out"), "scan") as work:
        index = Index.of_one_run(work)
        for number in range(300):
            index.write(number, [bytes(10_000)])
        assert all(map(index.has, range(300)))
    assert not Path("out").exists()


def test_what_is_refused_leaves_nothing(planted, attestrum):
    with resumable(Path("out"), "scan"):
        assert "another run" in attestrum(*SCAN, "out", code=2).err
    assert "missing.jsonl" in attestrum(*SCAN, "out", "--against", "missing.jsonl", code=2).err
    attestrum("scan", "old", "new", "old", "--out", "out", code=2)
    assert not Path("out").exists()

    Path("out").mkdir()
    Path("out/findings.md").write_text("My own notes")
    assert "attestrum did not write it" in attestrum(*SCAN, "out", code=2).err
    assert tree("out") == {"findings.md": b"My own notes"}
    Path("out/findings.md").unlink()
    Path("out/.attestrum-scan").symlink_to(Path("old").absolute())
    assert "link" in attestrum(*SCAN, "out", code=2).err
    attestrum("verify", "old")


def test_a_second_scan_replaces_the_first(planted, attestrum):
    attestrum("scan", "old", "--out", "out")
    attestrum("scan", "new", "--out", "out")
    assert Path("new/merkle.root").read_text().strip() in Path("out/findings.md").read_text("utf-8")
