"""The merge in rounds and ranges, with every size shrunk so that a few rows make many of each."""

import os
from collections import Counter
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import attestrum_engine as engine
from attestrum_engine.base.executors import Pool
from attestrum_engine.base.progress import unwatched
from attestrum_engine.sealing import runs
from attestrum_engine.sealing.output import SealedFolder
from tests.support import corpora, manifests, naive, tree


class Twice(Executor):
    """Runs each task twice, as Dask may."""

    def submit(self, task, *arguments):
        lost, written = task(*arguments), task(*arguments)
        for path in [lost] if isinstance(lost, Path) else [file.path for file in lost]:
            path.unlink()
        future = Future()
        future.set_result(written)
        return future


class Watching(Twice):
    """Counts the rows on the disk at each task."""

    largest_result = most_rows_on_disk = 0

    def submit(self, task, *arguments):
        future = super().submit(task, *arguments)
        if not isinstance(written := future.result(), Path):
            self.largest_result = max(self.largest_result, rows_in(file.path for file in written))
        self.most_rows_on_disk = max(self.most_rows_on_disk, rows_in(Path().rglob("*.run")))
        return future


def rows_in(paths):
    return sum(len(table) for path in paths for table in runs.read_run(path))


def shrink(monkeypatch, fan_in, batch_rows, file_bytes):
    monkeypatch.setattr("attestrum_engine.sealing.rounds.FAN_IN", fan_in)
    monkeypatch.setattr("attestrum_engine.sealing.runs.BATCH_ROWS", batch_rows)
    monkeypatch.setattr("attestrum_engine.sealing.ranges.FILE_BYTES", file_bytes)


def streams_of(keys, count):
    def stream(some):
        ids, ordinals = zip(*sorted(some), strict=True)
        ids, ordinals = pa.array(ids, pa.binary(32)), pa.array(ordinals, pa.uint64())
        others = {"sha256": ids, "size_bytes": ordinals, "modality": [0] * len(ids)}
        table = pa.table({"document_id": ids, runs.ORDINAL: ordinals, **others})
        yield from (table[start : start + 4] for start in range(0, len(table), 4))

    return [partial(stream, keys[start::count]) for start in range(count)]


def write_and_check(keys, stream_count, workers):
    Path("out").mkdir()
    folder = SealedFolder(Path("out"), Path("out"), force=False)
    folder.write(streams_of(keys, stream_count), len(keys), None, unwatched, open_workers=workers)
    copies, expected = Counter(), []
    for document, ordinal in sorted(keys):
        expected.append((document, ordinal, copies[document]))
        copies[document] += 1
    columns = ["document_id", runs.ORDINAL, "occurrence_index"]
    found = pq.read_table("out/manifest.parquet", columns=columns).to_pylist()
    assert [tuple(row.values()) for row in found] == expected
    assert sorted(os.listdir("out")) == ["manifest.parquet", "merkle.root"]


def random_keys(random, count):
    """Half of them are one document's, and some ids differ only in their last byte."""
    common = random.choice([bytes(32), b"\xff" * 32, random.randbytes(32)])
    others = [random.randbytes(32) for _ in range(count // 3)]
    others += [common[:31] + bytes([last]) for last in range(9)]
    return [(random.choice([common, random.choice(others)]), at) for at in range(count)]


@pytest.mark.parametrize("seed", range(12))
def test_any_streams_come_out_sorted_though_each_task_runs_twice(seed, monkeypatch):
    random = Random(seed)
    shrink(monkeypatch, random.choice([2, 3, 5]), random.choice([2, 64]), random.choice([1, 5000]))
    keys = random_keys(random, 150)
    workers = partial(nullcontext, Pool(Twice(), random.choice([1, 4]))) if seed % 3 else None
    monkeypatch.setattr("attestrum_engine.manifest.writer.GROUP_ROWS", random.choice([7, 50, 999]))
    write_and_check(keys, random.randrange(1, 30), workers)


def test_no_task_gets_all_copies_of_a_document_and_the_disk_holds_each_row_about_once(monkeypatch):
    shrink(monkeypatch, 3, 4, 1500)
    monkeypatch.setattr("attestrum_engine.sealing.rounds.RANGES_AHEAD", 2)
    monkeypatch.setattr("attestrum_engine.sealing.rounds.GROUPS_AHEAD", 2)
    monkeypatch.setattr("attestrum_engine.manifest.writer.GROUP_ROWS", 30)
    keys, executor = random_keys(Random(0), 900), Watching()
    workers = partial(nullcontext, Pool(executor, 1))
    write_and_check(keys, 27, workers)
    assert executor.largest_result <= 100 and executor.most_rows_on_disk < 1.4 * len(keys)


def test_merge_joins_shards_in_rounds(monkeypatch):
    shrink(monkeypatch, 2, 3, 1)
    records = corpora.mixed_records(90)
    for number in range(9):
        shard = corpora.save(f"c/{number}.jsonl", records[10 * number :][:10])
        engine.seal(shard, f"s{number}", store=None)
    engine.merge([f"s{number}" for number in range(9)], "merged")
    engine.seal("c", "whole", store=None)
    assert manifests.read("merged") == manifests.read("whole")


@pytest.mark.parametrize("seed", range(4))
def test_row_groups_from_workers_have_the_bytes_of_those_encoded_here(seed, monkeypatch):
    random = Random(seed)
    monkeypatch.setattr("attestrum_engine.manifest.writer.GROUP_ROWS", random.choice([9, 40]))
    monkeypatch.setattr("attestrum_engine.manifest.writer.GROUP_BYTES", random.choice([900, 99999]))
    rare = [{}, {}, {"robots_disallow": True}, {"rsl_permits": "search"}, {"included": False}]
    for number in range(6):
        extra = random.choice(rare)
        records = corpora.mixed_records(20, random.randrange(99))
        corpora.save(f"c/{number}.jsonl", [one | random.choice([{}, extra]) for one in records])
    engine.seal("c", "here", store=None)
    shrink(monkeypatch, 2, 8, random.choice([1, 9000]))
    monkeypatch.setattr("attestrum_engine.sealing.rows.RUN_BYTES", 1)
    monkeypatch.setattr("attestrum_engine.sealing.plan.TASK_BYTES", 1)
    monkeypatch.delattr("attestrum_engine.manifest.writer.mapped")
    with ThreadPoolExecutor(2) as executor:
        engine.seal("c", "workers", executor=executor)
    assert tree("workers") == tree("here")


def set_sizes(sizes):
    """On a worker. Returns what they were."""
    before = {}
    for (module, name), size in sizes.items():
        owner = import_module(f"attestrum_engine.sealing.{module}")
        before[module, name] = getattr(owner, name)
        setattr(owner, name, size)
    return before


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow(keep=1)
def test_a_merge_on_a_cluster_has_the_bytes_of_one_on_one_machine(seed, cluster, monkeypatch):
    random, records = Random(seed), []
    for number in range(11):
        shard = corpora.mixed_records(random.randrange(1, 40), random.randrange(99))
        shard = [random.choice([one, one | {"text": "the same"}]) for one in shard]
        records += [one | {"score": random.choice([None, 1, 2.5])} for one in shard]
        corpora.save(f"c/{number:02}.jsonl", records[-len(shard) :])
    options = engine.Options(keep=("score",))
    engine.seal("c", "local", options, store=None)

    monkeypatch.setattr("attestrum_engine.sealing.rounds.FAN_IN", 2 + seed)
    sizes = {("rows", "RUN_BYTES"): 1, ("runs", "BATCH_ROWS"): 8, ("ranges", "FILE_BYTES"): 9000}
    stages = set()
    with cluster.get_client() as client:
        before = client.run(set_sizes, sizes).popitem()[1]
        try:
            sealed = engine.seal(
                "c",
                "cluster",
                options,
                scheduler=cluster.scheduler_address,
                progress=lambda status: stages.add(status.stage),
            )
        finally:
            client.run(set_sizes, before)
    assert "Sorting" in stages and tree("cluster") == tree("local")
    assert sealed.root == naive.root_of_contents(record["text"] for record in records)
    assert sealed.stored == len({record["text"] for record in records})
    assert engine.verify(["cluster"], engine.Expected(store=".attestrum")).failures == []


@pytest.mark.slow
def test_more_than_two_local_processes_share_the_merge(monkeypatch):
    monkeypatch.setattr("attestrum_engine.sealing.rounds.FAN_IN", 2)
    for number in range(5):
        corpora.save(f"c/{number}.jsonl", corpora.mixed_records(30, 20 * number))
    stages = set()
    engine.seal("c", "three", workers=3, progress=lambda status: stages.add(status.stage))
    engine.seal("c", "one", store=None)
    assert "Sorting" in stages and tree("three") == tree("one")
