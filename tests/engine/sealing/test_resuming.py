"""A seal that was stopped goes on from its finished tasks, and only from those that still hold."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path

import pytest

import attestrum_engine as engine
from attestrum_engine.base.errors import Cancelled, NetworkError
from tests.support import corpora, manifests, tree

SHARDS, EACH = 4, 20
ROWS = SHARDS * EACH

# Sends itself a signal at the nth call of a function. Each shard is a task.
STOPPED_AT = """
import os, pkgutil, sys
from attestrum_tui import cli
from attestrum_engine.sealing import plan, rounds
plan.TASK_BYTES, rounds.FAN_IN = 1, 2
owner, name = sys.argv[1].rsplit(".", 1)
owner, calls = pkgutil.resolve_name(owner), iter(range(1, 999))
function = getattr(owner, name)
def stopping(*arguments):
    if next(calls) == int(sys.argv[2]):
        os.kill(os.getpid(), int(sys.argv[3]))
    return function(*arguments)
setattr(owner, name, stopping)
sys.exit(cli.run(["seal", "c", "--out", "out"]))
"""


def text(shard, row):
    return f"document {row:02} of shard {shard}"


@pytest.fixture(autouse=True)
def corpus(monkeypatch):
    monkeypatch.setattr("attestrum_engine.sealing.plan.TASK_BYTES", 1)
    for shard in range(SHARDS):
        corpora.save(f"c/{shard}.jsonl", [{"text": text(shard, row)} for row in range(EACH)])


def stop(sources="c", options=None, stage="Writing", meanwhile=lambda: None, **how):
    def progress(status):
        if status.stage == stage:
            meanwhile()
            raise Cancelled

    with pytest.raises(Cancelled):
        engine.seal(sources, "out", options, progress=progress, **how)


def resumed_rows(sources="c", options=None, **how):
    """Seals again, and holds the result against an unbroken seal."""
    sealed = engine.seal(sources, "out", options, **how)
    engine.seal(sources, "unbroken", options, store=None)
    assert tree("out") == tree("unbroken") and not leftovers()
    if sealed.store:
        assert engine.verify(["out"], engine.Expected(store=sealed.store)).failures == []
    return sealed.resumed


def leftovers():
    return [*Path("out").glob(".*"), *Path(".attestrum").glob("segments/.*")]


def change_unseen(path, old, new):
    """With the same size and time."""
    status, data = os.stat(path), Path(path).read_bytes()
    assert old in data and len(old) == len(new)
    Path(path).write_bytes(data.replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def purge(shard, row):
    engine.seal(corpora.save("one.jsonl", [{"text": text(shard, row)}]), "one")
    return "purge", "one", "--where", "TRUE", "--yes"


@pytest.mark.parametrize(
    ("function", "call", "how", "expected"),
    [
        ("sealing.journal.Journal._record", 3, signal.SIGKILL, 2 * EACH),
        ("sealing.ranges.Range.remove_spent_files", 1, signal.SIGKILL, ROWS),
        ("sealing.holdings.Holdings.finish", 1, signal.SIGINT, ROWS),
        ("store.writing.NewSegment.commit", 1, signal.SIGKILL, 0),
    ],
)
@pytest.mark.slow(keep=1)
def test_a_killed_seal_goes_on(function, call, how, expected):
    where = [f"attestrum_engine.{function}", str(call), str(int(how))]
    run = subprocess.run([sys.executable, "-c", STOPPED_AT, *where], capture_output=True)
    assert run.returncode in (-how, 128 + how) and b"Traceback" not in run.stderr
    assert leftovers() and all(one.stat().st_mode & 0o077 == 0 for one in leftovers())
    assert not list(Path("out").rglob("*.draft"))
    assert resumed_rows() == expected


def test_the_summary_says_so_and_no_task_runs_again(attestrum, monkeypatch):
    stop()
    stop()
    monkeypatch.delattr("attestrum_engine.sealing.finished.run_task")
    said = attestrum("seal", "c", "--out", "out").out
    assert f"resumed  {ROWS} documents" in said and f"{ROWS} new documents" in said


def test_a_file_that_changed_with_its_size_and_time_kept_is_read_again():
    stop()
    change_unseen("c/1.jsonl", b"document 03", b"DOCUMENT 03")
    assert resumed_rows() == ROWS - EACH


@pytest.mark.parametrize(("change", "expected"), [("grown", 3), ("added", 4), ("removed", 1)])
def test_other_files_may_change(change, expected):
    stop()
    if change == "removed":
        os.remove("c/1.jsonl")
    else:
        corpora.save("c/1.jsonl" if change == "grown" else "c/9.jsonl", corpora.mixed_records(99))
    assert resumed_rows() == expected * EACH


@pytest.mark.parametrize("labels", ["a.json", "metadata.jsonl"])
def test_a_file_whose_labels_changed_is_read_again(labels):
    corpora.put("pictures/a.jpg", "not much of a picture")
    corpora.put(f"pictures/{labels}", json.dumps({"file_name": "a.jpg", "language": "en"}))
    stop("pictures")
    change_unseen(f"pictures/{labels}", b'"en"', b'"de"')
    assert resumed_rows("pictures") == 0
    assert "de" in {row["language"] for row in manifests.read("out")}


def test_other_options_or_exclusions_start_afresh():
    stop(options=engine.Options(language="en"))
    settings = (
        '[[source]]\npath = "*.jsonl"\n[[exclude]]\nreason = "r"\nwhere = "size_bytes > 10"\n'
    )
    corpora.put("c/corpus.toml", settings)
    stop()
    change_unseen("c/corpus.toml", b"> 10", b"> 99")
    assert resumed_rows() == 0


@pytest.mark.parametrize("change", ["language", "store", "release"])
def test_another_basis_starts_afresh(change, monkeypatch):
    stop(store=None if change == "store" else ".attestrum")
    if change == "release":
        monkeypatch.setattr("attestrum_engine.sealing.journal.installation", lambda: "another")
    assert resumed_rows("c", engine.Options(language="en" if change == "language" else None)) == 0


@pytest.mark.parametrize("suffix", ["task", "run", "draft"])
@pytest.mark.parametrize("damage", ["cut", "flipped", "gone"])
def test_a_damaged_leftover_is_done_again(suffix, damage):
    stop()
    path = next(Path().rglob(f"*.{suffix}"))
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data if damage == "flipped" else data[:50])
    if damage == "gone":
        path.unlink()
    assert resumed_rows() == ROWS - EACH


def test_a_copy_of_the_work_is_not_trusted():
    stop()
    os.rename("out", "first")
    shutil.copytree("first", "out")
    shutil.rmtree("first")
    assert resumed_rows() == 0


def test_a_shared_file_goes_on_with_other_workers(monkeypatch):
    monkeypatch.setattr("attestrum_engine.sources.formats.json_lines.READ_BYTES", 900)
    monkeypatch.setattr("attestrum_engine.sources.documents.BLOCK_BYTES", 900)
    corpora.save("big.jsonl", corpora.mixed_records(200))

    class OnlyTheSecondTask(Executor):
        def submit(self, work, task):
            future = Future()
            if task.number == 1:
                future.set_result(work(task))
            return future

    stop("big.jsonl", stage="Sealing", executor=OnlyTheSecondTask(), workers=3)
    with ThreadPoolExecutor(2) as threads:
        assert 0 < resumed_rows("big.jsonl", executor=threads, workers=5) < 200


def test_content_that_a_finished_task_left_to_the_store_is_stored_if_it_has_gone():
    engine.seal("c/0.jsonl", "earlier")
    stop()
    for folder in [*Path(".attestrum/segments").glob("[!.]*"), ".attestrum/catalog"]:
        shutil.rmtree(folder)
    assert resumed_rows() == ROWS


@pytest.mark.parametrize("when", ["after", "during"])
def test_a_purge_reaches_the_packs_of_a_stopped_seal(when, attestrum):
    def purged():
        attestrum(*purge(2, 5))

    stop(meanwhile=purged if when == "during" else lambda: None)
    if when == "after":
        purged()
    assert not list(Path().rglob("*.draft"))
    sealed = engine.seal("c", "out")
    assert (sealed.resumed, sealed.purged, sealed.stored) == (0, 1, ROWS - 1) and not leftovers()


@pytest.mark.parametrize(("header", "expected"), [("strong", EACH), ("weak", 0), ("date", 0)])
def test_a_url_is_reused_only_with_a_strong_version(header, expected, web):
    body = Path("c/0.jsonl").read_bytes()
    version = {
        "strong": {"ETag": '"1"'},
        "weak": {"ETag": 'W/"1"'},
        "date": {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"},
    }[header]
    web.answer = lambda request: (200, {**version, "Content-Length": str(len(body))}, body)
    stop(f"{web.url}/0.jsonl")
    assert resumed_rows(f"{web.url}/0.jsonl") == expected


def test_a_bad_record_leaves_only_work_that_is_worth_keeping(attestrum, monkeypatch):
    corpora.put("c/9.jsonl", '{"text":"a"}\n{')
    attestrum("seal", "c", "--out", "out", code=1)
    assert not leftovers() and not Path("out").exists()
    monkeypatch.setattr("attestrum_engine.sealing.journal.WORTH_KEEPING_BYTES", 1)
    attestrum("seal", "c", "--out", "out", code=1)
    corpora.put("c/9.jsonl", '{"text":"a"}\n')
    assert resumed_rows() == ROWS


def test_a_usage_error_leaves_nothing(attestrum, monkeypatch):
    monkeypatch.setattr("attestrum_engine.sealing.journal.WORTH_KEEPING_BYTES", 1)
    attestrum("seal", "c", "--out", "out", "--keep", "nothing", code=2)
    assert not leftovers() and not Path("out").exists()


@pytest.mark.parametrize(
    "command",
    [("seal", "c", "--no-store"), ("seal", "c", "--store", "another"), ("merge", "shard")],
)
def test_no_content_stays_in_a_store_that_is_no_longer_used(command, attestrum):
    engine.seal("c/0.jsonl", "shard", store=None)
    stop()
    attestrum(*command, "--out", "out")
    assert sorted(os.listdir("out")) == ["manifest.parquet", "merkle.root"]
    assert not os.listdir(".attestrum/segments")


def test_the_store_may_go_by_another_name():
    stop()
    os.symlink(".attestrum", "link")
    assert resumed_rows(store="link") == ROWS


def test_what_nobody_can_go_on_from_is_cleared():
    stop()
    shutil.rmtree("out")
    engine.seal("c/1.jsonl", "other")
    assert not leftovers()


@pytest.mark.slow
def test_a_seal_goes_on_after_its_scheduler_is_lost(cluster, monkeypatch):
    monkeypatch.setattr("attestrum_engine.sealing.rounds.FAN_IN", 2)

    def progress(status):
        if status.stage == "Sorting":
            cluster.close()

    with pytest.raises(NetworkError, match="connection to the scheduler was lost"):
        engine.seal("c", "out", scheduler=cluster.scheduler_address, progress=progress)
    assert resumed_rows() == ROWS
