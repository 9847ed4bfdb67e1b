"""A purge that is killed, runs out of room, or meets a seal, a reader or another purge."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from threading import Event

import pytest

import attestrum_engine as engine
from attestrum_engine.store import Purged, Store, packs
from attestrum_engine.store.random_access import CheckedContent
from tests.support import tree
from tests.support.corpora import put
from tests.support.purging import GONE, STORE, holders, id_of, loose, seal, shown, text

BAD = [text(f"bad {number}") for number in range(4)]
GOOD = [text(number) for number in range(12)]

# For each step that changes a folder or makes a file durable, a process dies there in its own copy.
DIE_AT_EACH_STEP = """
import itertools, os, shutil, sys
import attestrum_engine.query.purging, attestrum_engine.filters.sql.parsing
from attestrum_tui import cli
def dying(function):
    return lambda *a, **k: function(*a, **k) if next(steps) else os._exit(77)
for step in itertools.count():
    shutil.copytree("start", f"died/{step}")
    if not os.fork():
        os.chdir(f"died/{step}")
        steps = iter(range(step, -1, -1))
        for name in "mkdir", "rename", "replace", "unlink", "fsync":
            setattr(os, name, dying(getattr(os, name)))
        os._exit(cli.run(sys.argv[1:]))
    if (code := os.waitstatus_to_exitcode(os.wait()[1])) != 77:
        sys.exit(code)
"""


def purge(where=GONE, manifest="v1", **options):
    return engine.purge(manifest, where).carry_out(**options)


def states(contents):
    found = {}
    batches = engine.contents(ids=map(id_of, contents)).batches(
        unread=lambda ids, why: found.update({one.hex(): why for one in ids.to_pylist()})
    )
    for batch in batches:
        found.update({id_of(one): "read" for one in batch["content"].to_pylist()})
    return {found[id_of(one)] for one in contents}


@pytest.mark.slow
def test_death_at_any_step_loses_nothing_else_and_the_next_purge_finishes():
    Path("start").mkdir()
    with chdir("start"):
        seal(BAD[:2], GOOD[:6], "v0")
        seal(BAD, GOOD)
        put(loose(BAD[0]), BAD[0])
    command = [sys.executable, "-c", DIE_AT_EACH_STEP, "purge", "v1", "--where", GONE, "--yes"]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    seen = set()
    for folder in list(Path("died").iterdir()):
        with chdir(folder):
            (state,) = states(BAD)
            assert state in ("read", "purged") and states(GOOD) == {"read"}
            seen.add((state, bool(holders(BAD))))
            # Once they are listed, a purge of anything else finishes the job.
            engine.purge("v1", GONE if state == "read" else None).carry_out()
            assert not holders(BAD) and states(BAD) == {"purged"} and states(GOOD) == {"read"}
            assert not [*Path().rglob("*.draft"), *Path().rglob(".attestrum-work-*")]
            assert b"2" in Path(STORE, "attestrum-store.json").read_bytes()
    assert seen == {("read", True), ("purged", True), ("purged", False)}


def test_each_file_is_durable_before_its_rename_and_the_list_comes_first(monkeypatch):
    seal(BAD, GOOD)
    plan, events, fsync, replace = engine.purge("v1", GONE), [], os.fsync, os.replace

    def noting_fsync(descriptor):
        events.append(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    def noting_replace(source, target):
        assert os.stat(source).st_ino == events[-1]
        events.append((Path(target).name, Path(target).parent.stat().st_ino))
        replace(source, target)

    monkeypatch.setattr(os, "fsync", noting_fsync)
    monkeypatch.setattr(os, "replace", noting_replace)
    plan.carry_out()
    renames = {at: event for at, event in enumerate(events) if isinstance(event, tuple)}
    assert all(events[at + 1] == folder for at, (_, folder) in renames.items())
    order = ["ids", "attestrum-store.json", "0.arrow", "places", "checksums"]
    assert [name for name, _ in renames.values()] == order


@pytest.mark.parametrize(("room", "state"), [(50, "read"), (1000, "purged")])
@pytest.mark.slow(keep=1)
def test_a_full_disk_leaves_the_store_sound(attestrum, room, state):
    seal(BAD, GOOD)
    segments = tree(Path(STORE, "segments"))
    script = (
        "import resource, sys, attestrum_engine as engine\n"
        "plan = engine.purge('v1', sys.argv[1])\n"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))\n"
        "try: plan.carry_out()\n"
        "except engine.AttestrumError as error: print(error)"
    )
    run = subprocess.run([sys.executable, "-c", script, GONE], capture_output=True, text=True)
    assert "can't be written" in run.stdout and "purge again" in run.stdout and not run.stderr
    assert tree(Path(STORE, "segments")) == segments and states(BAD) == {state}
    said = attestrum("verify", "v1", "--store", STORE).out
    assert ("the purge of 4 documents is unfinished" in said) == (state == "purged")
    purge()
    assert not holders(BAD)


@pytest.mark.parametrize("moment", ["Writing", "Checking the store", "rename"])
@pytest.mark.parametrize("restore", [False, True])
def test_a_seal_that_is_storing_them_drops_them(monkeypatch, moment, restore):
    seal(BAD, GOOD, store=None)
    seal(BAD[:1], GOOD[:3], "v0")
    if restore:
        purge(manifest="v0")
    results, rename = [], os.rename

    def purge_once(stage):
        if stage == moment and not results:
            assert holders(BAD[1:])
            results.append(None)
            results.append(purge())

    def renaming(source, target):
        purge_once("rename" if Path(source).name == "segment" else "")
        rename(source, target)

    monkeypatch.setattr(os, "rename", renaming)
    sealed = seal(
        BAD, GOOD, "v2", restore_purged=restore, progress=lambda now: purge_once(now.stage)
    )
    assert results[1].in_use and "running seal" in results[1].summary()
    assert not holders(BAD) and states(BAD) == {"purged"} and states(GOOD) == {"read"}
    assert (sealed.stored, sealed.mended, sealed.restored) == (9, 0, 0)
    assert sealed.purged == 4 or (moment == "rename" and not restore)


def test_a_reader_that_is_overtaken_says_purged():
    large = text("large", 5 * packs.PIECE_BYTES)
    seal([*BAD, large], GOOD)
    pieces = engine.show("v1", id_of(BAD[0]))
    checked = CheckedContent([Store(STORE)], id_of(large), len(large), lambda _: None)

    def overtaken(part):
        purge()
        return [one for batch in part for one in batch["content"].to_pylist()]

    reasons = []
    parts = engine.contents("v1").map(
        overtaken, workers=1, unread=lambda ids, why: reasons.append((len(ids), why))
    )
    assert sorted(one for part in parts for one in part) == sorted(GOOD)
    assert reasons == [(5, "purged")]
    with pytest.raises(Purged):
        list(pieces)
    with pytest.raises(Purged):
        checked.read(0, len(large))


def test_a_second_purge_waits_and_brings_nothing_back():
    seal(BAD, GOOD)
    second, is_waiting, futures = engine.purge("v1", "source_url LIKE '%/kept/0'"), Event(), []

    def waiting(status):
        if status.stage == "Waiting for another purge":
            is_waiting.set()

    def start_second(_):
        if not futures:
            futures.append(threads.submit(second.carry_out, waiting))
            assert is_waiting.wait(60)

    with ThreadPoolExecutor(1) as threads:
        purge(progress=start_second)
    assert futures[0].result().packs == 1 and not holders([*BAD, GOOD[0]])
    assert list(map(shown, GOOD[1:])) == GOOD[1:]


def test_a_pack_that_comes_back_from_a_backup_is_not_read_and_goes_again():
    seal(BAD, GOOD)
    shutil.copytree(Path(STORE, "segments"), "backup")
    purge()
    shutil.copytree("backup", Path(STORE, "segments"), dirs_exist_ok=True)
    assert holders(BAD) and states(BAD) == {"purged"}
    assert purge(None).packs == 1 and not holders(BAD)
