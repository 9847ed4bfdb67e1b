"""Whatever happens to the index, no answer changes. Evidence never reads it."""

import errno
import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

import attestrum_engine as engine
from attestrum_engine.base import index, index_entry
from attestrum_engine.base.index_entry import Missed
from attestrum_engine.query.first_pass.comparison import Comparison
from attestrum_engine.query.first_pass.snapshot import Snapshot
from attestrum_engine.query.rows.selection import Order
from attestrum_engine.query.rows.table import Table
from tests.support import COMMAND, manifests, naive
from tests.support.driving import opened

BOTH = "old.parquet", "new.parquet"


@pytest.fixture
def folder():
    return Path(os.environ["ATTESTRUM_CACHE"], "index")


@pytest.fixture
def versions():
    return manifests.write_versions(Random(7))


def answers(*names, **options):
    audit = engine.audit(*(names or BOTH), **options)
    found = [audit.result, audit.compositions]
    for scope in audit.scope("size_bytes > 1"), audit.scope("copies > 1 AND included"):
        selection = audit.select(scope, Order("size_bytes"))
        found += [
            audit.total(scope),
            audit.rows(scope).rows(),
            selection.window(0, 500, ["input_ordinal", "copies"]).rows(),
            *(audit.breakdown(lens, scope).buckets("bytes") for lens in ("language", "fetched_at")),
        ]
        if audit.is_comparison:
            found += [audit.changes(scope), audit.relabels(scope)]
    return found


@pytest.fixture
def forbid_reading(monkeypatch):
    def forbid():
        monkeypatch.setattr(Table, "completed", lambda *_: pytest.fail("listed again"))
        for owner, name in (Snapshot, "of"), (Comparison, "of"), (Table, "chunks"), (Table, "take"):
            monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail("worked out again"))

    return forbid


@pytest.mark.parametrize("seed", range(6))
def test_nothing_is_worked_out_twice(seed, small_pieces, forbid_reading):
    small_pieces(random := Random(seed))
    old, new = manifests.write_versions(random)
    expected = answers(cache=False)
    assert answers() == expected
    forbid_reading()
    assert answers() == expected
    assert expected[0].moved == len(naive.changes(old, new)["moved"])
    assert engine.audit("old.parquet").result.root == naive.side(old)["merkle_root"]


@pytest.mark.parametrize("seed", range(15))
def test_a_list_is_the_same_after_a_pass_over_ids_alone(seed, small_pieces, attestrum):
    small_pieces(random := Random(seed))
    old, new = manifests.write_versions(random)
    change = random.choice([None, "added", "removed"])
    rows, changes = old if change == "removed" else new, naive.changes(old, new)
    arguments = [*BOTH, "--change", change] if change else BOTH[1:]
    listed = [attestrum("list", *arguments, "--where", "copies < 9").out for _ in range(2)]
    copies = naive.documents(rows)
    assert [
        (one["input_ordinal"], one["copies"]) for one in map(json.loads, listed[0].split("\n")[:-1])
    ] == [
        (row["input_ordinal"], len(copies[key]))
        for row in rows
        if len(copies[key := row["document_id"].hex()]) < 9
        and (not change or key in changes[change])
    ]
    engine.audit(*BOTH)
    assert listed == [attestrum("list", *arguments, "--where", "copies <= 8").out] * 2


def test_a_new_question_is_answered_from_a_kept_first_pass(versions):
    engine.audit(*BOTH)
    assert answers() == answers(cache=False)


def test_no_cache_keeps_nothing(demo, attestrum, folder):
    attestrum("list", "v1", "v2", "--where", "moved", "--no-cache")
    attestrum("v1", "v2", "--export", "out", "--policy", "policy.toml", code=9)
    assert not folder.exists()
    before = set(Path.cwd().rglob("*"))
    attestrum("list", "v1", "v2", "--where", "moved")
    assert set(Path.cwd().rglob("*")) == before
    assert folder.stat().st_mode & 0o777 == 0o700
    assert {entry.stat().st_mode & 0o777 for entry in folder.iterdir()} == {0o600}


@pytest.mark.parametrize("seed", range(10))
def test_damage_changes_no_answer(seed, versions, folder, monkeypatch):
    monkeypatch.setattr("attestrum_engine.query.listing.picking.READ_ROWS", 9)
    monkeypatch.setattr("attestrum_engine.query.listing.picking.PIECE_ROWS", 1)
    random, expected = Random(seed), answers(cache=False)
    answers()
    entries = sorted(folder.iterdir())
    sound = [entry.read_bytes() for entry in entries]
    for entry, data in zip(entries, sound, strict=True):
        at, other = random.randrange(len(data)), random.choice(sound)
        entry.unlink()
        damage = random.choice(["flip", "flip", "cut", "swap", "graft", "zeros", "pipe", "folder"])
        if damage == "pipe":
            os.mkfifo(entry)
        elif damage == "folder":
            entry.mkdir()
        else:
            damaged = {
                "flip": data[:at] + bytes([data[at] ^ 1 << random.randrange(8)]) + data[at + 1 :],
                "cut": data[:at],
                "swap": other,
                "graft": data[:64] + other[64:],
                "zeros": bytes(len(data)),
            }
            entry.write_bytes(damaged[damage])
    assert answers() == expected
    assert answers() == expected


def test_it_can_be_deleted_at_any_moment(versions, folder, monkeypatch):
    monkeypatch.setattr("attestrum_engine.query.listing.picking.READ_ROWS", 9)
    monkeypatch.setattr("attestrum_engine.query.listing.picking.PIECE_ROWS", 1)
    expected = answers(cache=False)
    assert answers(progress=lambda _: shutil.rmtree(folder, ignore_errors=True)) == expected
    for _ in "written", "read":
        audit = engine.audit(*BOTH)
        scope, rows = audit.scope("size_bytes > 1"), []
        for frame in audit.frames(scope):
            rows += frame.rows()
            shutil.rmtree(folder.parent, ignore_errors=True)
        assert rows == expected[3]
        answers()


def test_a_file_that_was_rewritten_is_noticed_whatever_its_size_and_time():
    def write(language):
        manifests.write(
            "m.parquet",
            manifests.in_order([manifests.row(1, language=language)]),
            compression="none",
        )

    write("de")
    before = os.stat("m.parquet")
    assert "de" in engine.audit("m.parquet").result.included.lenses["language"]
    write("fr")
    os.utime("m.parquet", ns=(before.st_atime_ns, before.st_mtime_ns))
    after = os.stat("m.parquet")
    assert (after.st_ino, after.st_size, after.st_mtime_ns) == (
        before.st_ino,
        before.st_size,
        before.st_mtime_ns,
    )
    assert "fr" in engine.audit("m.parquet").result.included.lenses["language"]


def test_a_changed_root_file_is_noticed(demo, attestrum):
    attestrum("list", "v1", "--where", "false")
    Path("v1/merkle.root").write_text("0" * 64)
    attestrum("list", "v1", "--where", "false", code=6)


def test_another_version_of_the_code_reads_none_of_it(versions, folder, monkeypatch):
    answers()
    ours = set(folder.iterdir())
    monkeypatch.setattr(index, "_maker", lambda: ("another",))
    answers()
    assert len(set(folder.iterdir()) - ours) == len(ours)


def test_it_is_bounded_and_removes_only_its_own(folder, monkeypatch):
    monkeypatch.setenv("ATTESTRUM_CACHE_MB", "1")
    kept = index.Index.of_user()
    kept.write("first", [b"x"])
    (folder / "notes.txt").write_text("mine")
    abandoned = folder / f"{'a' * 64}.01234567.tmp"
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    for number in range(30):
        kept.write(number, [bytes(100_000)])
        assert list(kept.read("first")) == [b"x"]  # What is used stays.
    kept.write("too large", [bytes(600_000)])
    assert 800_000 < sum(entry.stat().st_size for entry in folder.iterdir()) <= 1_000_000
    assert (folder / "notes.txt").exists() and not list(folder.glob("*.tmp"))
    for question in 0, "too large":
        with pytest.raises(Missed):
            list(kept.read(question))


@pytest.mark.parametrize("fault", ["full", "read-only", "a file"])
def test_a_folder_that_cannot_be_written_changes_no_answer(fault, versions, folder, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    def full(path, flags):
        os.close(os.open(path, flags))
        return os.open("/dev/full", os.O_WRONLY)

    expected = answers(cache=False)
    if fault == "a file":
        folder.write_text("in the way")
    elif fault == "full":
        monkeypatch.setattr(index_entry, "_private_file", full)
    else:
        engine.audit(*BOTH)
        monkeypatch.setattr(index_entry, "_private_file", refuse)
        monkeypatch.setattr(os, "utime", refuse)
    assert answers() == expected == answers()
    assert not list(folder.parent.rglob("*.tmp"))


def test_runs_can_share_it(demo, attestrum):
    arguments = "list", "v1", "v2", "--where", "removed OR copies > 1"
    expected = attestrum(*arguments, "--no-cache").out
    runs = [subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE) for _ in range(3)]
    assert [run.communicate()[0].decode() for run in runs] == [expected] * 3
    assert attestrum(*arguments).out == expected


@pytest.fixture
def poisoned(demo):
    """Puts a well-formed lie into the index: that nothing changed, and that v2 has no rows."""
    honest = engine.audit("v1", "v2", cache=False)
    comparison, kept = honest.comparisons[0], index.Index.of_user()
    empty = replace(comparison.new, cube=comparison.new.cube.clear())
    lie = replace(comparison, new=empty, diff=replace(comparison.diff, added=0, removed=0))
    kept.about(*honest.manifests).write("comparison", lie.dump())
    kept.about(honest.manifests[1]).write("snapshot", empty.dump())
    assert engine.audit("v1", "v2").result.added == 0 != honest.result.added


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def test_a_folder_that_others_can_write_is_not_trusted(poisoned, folder):
    folder.chmod(0o777)
    assert engine.audit("v1", "v2").result.added


async def test_evidence_never_reads_it(poisoned, folder, attestrum):
    attestrum("v1", "v2", "--export", "command", "--policy", "policy.toml", code=9)
    attestrum("verify", "command", "v1", "v2", "--policy", "policy.toml")
    engine.disclose(engine.audit("v2"), "eu", "from audit")
    async with opened("v1", "v2", policy="policy.toml") as app:
        await app.press("e", "enter")
    shutil.rmtree(folder)
    engine.export(["v1", "v2"], "honest", policy="policy.toml")
    engine.disclose("v2", "eu", "honest form")
    assert contents("command") == contents("attestrum-report") == contents("honest")
    assert contents("from audit") == contents("honest form")


def test_any_number_of_versions():
    random = Random(3)
    versions = [*manifests.random_versions(random), *manifests.random_versions(random)[:1]]
    names = [manifests.write(f"{number}.parquet", rows) for number, rows in enumerate(versions)]
    audit = engine.audit(*names)
    assert [one.root for one in audit.compositions] == [
        naive.side(rows)["merkle_root"] for rows in versions
    ]
    found = [one.diff for one in audit.comparisons] + [audit.between(0, -1).result]
    for diff, (old, new) in zip(found, [(0, 1), (1, 2), (0, 2)], strict=True):
        for kind, ids in naive.changes(versions[old], versions[new]).items():
            assert getattr(diff, kind) == len(ids)
    assert audit.changes(audit.scope())["removed"].documents == found[1].removed
