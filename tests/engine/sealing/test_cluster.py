import os
import sys
from pathlib import Path

import psutil
import pytest

import attestrum_engine as engine
from tests.support import corpora, tree


@pytest.mark.slow
def test_a_cluster_seal_has_the_bytes_of_a_local_one_though_a_worker_is_killed(cluster):
    shard = corpora.COMPRESSORS[".zst"](corpora.json_lines(corpora.mixed_records(9000)))
    for number in range(2):
        corpora.put(f"c/{number}.jsonl.zst", shard * 30)
    killed = []

    def kill_a_worker_midway(status):
        if status.stage == "Sealing" and 0 < status.done < status.total and not killed:
            killed.append(cluster.workers[0].pid)
            psutil.Process(killed[0]).kill()

    engine.seal("c", "cluster", scheduler=cluster.scheduler_address, progress=kill_a_worker_midway)
    engine.seal("c", "local", store=None)
    assert killed and tree("cluster") == tree("local")
    assert engine.verify(["cluster"], engine.Expected(store=".attestrum")).failures == []
    assert not list(Path(".attestrum").rglob("*.draft"))


def test_storage_out_of_reach_and_bad_records_are_clear_errors(cluster, attestrum):
    seal = "seal", "--scheduler", cluster.scheduler_address, "--out", "out"
    with corpora.put("a.txt", "a").open() as file:
        os.dup2(file.fileno(), 987)  # A path that only this process has.
        assert "can't read /dev/fd/987" in attestrum(*seal, "/dev/fd/987", code=2).err
        os.close(987)
    assert (
        "b.jsonl: record 2"
        in attestrum(*seal, corpora.put("b.jsonl", '{"text":"a"}\n{'), code=1).err
    )
    assert not Path("out").exists()


def test_a_missing_extra_says_what_to_install(attestrum, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.setitem(sys.modules, "fsspec", None)
    monkeypatch.setitem(sys.modules, "aiohttp", None)
    for name in "web", "hub", "filesystems":  # Another test may have loaded them.
        monkeypatch.delitem(sys.modules, f"attestrum_engine.base.remote.{name}", raising=False)
        monkeypatch.delattr(f"attestrum_engine.base.remote.{name}", raising=False)
    assert (
        "[dask]"
        in attestrum(
            "seal", corpora.put("a.txt"), "--out", "o", "--scheduler", "127.0.0.1:1", code=2
        ).err
    )
    assert "[remote]" in attestrum("inspect", "http://127.0.0.1:1/v1", code=2).err
