"""Kills, full disks and limits, on real processes."""

import gzip
import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from blake3 import blake3

import attestrum_engine as engine
from tests.support import COMMAND, corpora, manifests, tree

SEAL = ["seal", "new.jsonl", "--out", "out", "--force"]

# Dies at the nth step that changes a folder or makes a file durable.
DIE_AT_STEP = """
import os, sys
from attestrum_tui import cli
steps = iter(range(int(sys.argv[1]), -1, -1))
def dying(function):
    return lambda *a, **k: function(*a, **k) if next(steps) else os._exit(77)
for name in "mkdir", "rename", "replace", "unlink", "fsync":
    setattr(os, name, dying(getattr(os, name)))
sys.exit(cli.run(sys.argv[2:]))
"""


@pytest.fixture
def earlier():
    corpora.save("new.jsonl", corpora.mixed_records(3000))
    engine.seal(corpora.save("old.jsonl", corpora.mixed_records(10)), "out")
    return tree("out")


def is_sound():
    return not engine.verify(["out"], engine.Expected(store=".attestrum")).failures


def limited(limit, amount, *arguments):
    script = (
        f"import resource; resource.setrlimit(resource.{limit}, ({amount}, {amount})); import "
        "attestrum_tui.__main__"
    )
    return subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, timeout=60
    )


def test_out_is_not_overwritten_without_force(earlier, attestrum):
    assert "--force" in attestrum(*SEAL[:-1], code=2).err
    assert tree("out") == earlier


@pytest.mark.slow
def test_death_at_any_step_leaves_a_sound_seal_and_store(earlier):
    for step in itertools.count():
        code = subprocess.run(
            [sys.executable, "-c", DIE_AT_STEP, str(step), *SEAL], capture_output=True
        ).returncode
        assert code in (0, 77) and is_sound()
        if not code:
            break
        for leftover in Path().glob("**/.attestrum-work-*"):  # Clearing them would use up steps.
            shutil.rmtree(leftover)
    assert step > 10 and len(manifests.read("out")) == 3000


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.slow(keep=1)
def test_a_stopped_seal_leaves_no_worker_and_the_next_clears_up(earlier, attestrum, how):
    corpora.put(
        "big.jsonl.gz", gzip.compress(corpora.json_lines(corpora.mixed_records(5000))) * 600
    )
    command = [*COMMAND, "seal", "big.jsonl.gz", "--out", "out", "--force", "--workers", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not list(Path("out").glob(".*/files/progress/*")):
            assert process.poll() is None
            time.sleep(0.01)
        workers = psutil.Process(process.pid).children()
        process.send_signal(getattr(signal, how))
        errors = process.communicate(timeout=30)[1]
    psutil.wait_procs(workers, 5)
    assert not [one for one in workers if one.is_running() and one.status() != psutil.STATUS_ZOMBIE]
    assert "Traceback" not in errors and is_sound()
    assert Path("out/manifest.parquet").read_bytes() == earlier["manifest.parquet"]
    attestrum(*SEAL)
    assert sorted(os.listdir("out")) == ["manifest.parquet", "merkle.root"]
    assert not list(Path(".attestrum").glob("**/.attestrum-work-*"))


@pytest.mark.parametrize("room", [100, 5_000, 50_000])
@pytest.mark.slow(keep=1)
def test_a_full_disk_leaves_everything_as_it_was(earlier, attestrum, room):
    store = tree(".attestrum")
    run = limited("RLIMIT_FSIZE", room, *SEAL)
    assert (
        run.returncode == 1 and "can't be written" in run.stderr and "Traceback" not in run.stderr
    )
    assert (tree("out"), tree(".attestrum")) == (earlier, store)
    attestrum(*SEAL)
    assert is_sound()


@pytest.mark.slow
def test_two_seals_share_a_new_store_at_once():
    shards = [
        corpora.save(f"{number}.jsonl", corpora.mixed_records(20_000, 9000 * number))
        for number in range(2)
    ]
    seals = [
        subprocess.Popen([*COMMAND, "seal", shard, "--out", shard.stem], stdout=subprocess.DEVNULL)
        for shard in shards
    ]
    assert [seal.wait() for seal in seals] == [0, 0]
    assert engine.verify(["0", "1"], engine.Expected(store=".attestrum")).failures == []


def peak_memory(*arguments):
    """The exit code, messages and most megabytes of a command with one process."""
    script = (
        "import sys; from attestrum_tui import cli; code = cli.run(sys.argv[1:]); "
        "print(open('/proc/self/status').read()); sys.exit(code)"
    )
    run = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    return run.returncode, run.stderr, int(run.stdout.partition("VmHWM:")[2].split()[0]) // 1024


@pytest.mark.slow
def test_a_record_of_gigabytes_is_refused_in_bounded_memory():
    corpora.put("bomb.jsonl.gz", gzip.compress(b'{"text":"') + gzip.compress(b"x" * 2**24) * 256)
    code, errors, megabytes = peak_memory("seal", "bomb.jsonl.gz", "--out", "out", "--workers", "1")
    assert code == 1 and "record 1 is over the limit of 256 MiB" in errors and megabytes < 800


@pytest.mark.slow
def test_a_whole_file_of_gigabytes_streams():
    with open("sparse.bin", "wb") as file:
        file.truncate(3 * 2**30)
    code, _, megabytes = peak_memory("seal", "sparse.bin", "--out", "out", "--workers", "1")
    expected = blake3()
    for _ in range(3 * 2**8):
        expected.update(bytes(2**22))
    assert (
        code == 0
        and megabytes < 300
        and manifests.read("out")[0]["document_id"] == expected.digest()
    )
