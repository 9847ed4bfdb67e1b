"""What an output may replace, runs that meet in one folder, and what a kill leaves."""

import itertools
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import attestrum_engine as engine
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.files import replacing, write_files
from tests.support import PROJECT, corpora, tree

STORED = PROJECT / "tests" / "stored" / "0.1.0"
SEGMENT = "store/segments/3f9e5cda87e0275a0d00ecb0"
PRECIOUS = {
    "k.key": "a key",
    "release.pub": "a key",
    "v2/manifest.parquet": "a manifest",
    "renamed.parquet": "a manifest",
    "v2/merkle.root": "a manifest's root",
    "v2/bundle.sigstore.json": "a signature bundle",
    "renamed.json": "a signature bundle",
    "store/attestrum-store.json": "part of a content store",
    f"{SEGMENT}/0.arrow": "part of a content store",
    f"{SEGMENT}/ids": "part of a content store",
}


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return engine.keygen(tmp_path_factory.mktemp("keys") / "k", "a test password")[0]


@pytest.fixture
def evidence(key):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    shutil.copy(key, "k.key")
    shutil.copy("v2/manifest.parquet", "renamed.parquet")
    shutil.copy("v2/bundle.sigstore.json", "renamed.json")


def hidden():
    return list(Path().rglob(".attestrum-*"))


@pytest.mark.parametrize("target", PRECIOUS)
def test_no_output_replaces_evidence_even_through_a_link(evidence, attestrum, target):
    Path("linked").mkdir()
    for link in "rows.csv", "report.md", "ab2013.html":
        Path("linked", link).symlink_to(Path(target).absolute())
    before = tree(".")
    for command in (
        ("diff", "v1", "v1", "--out", target),
        ("list", "v1", "--out", "linked/rows.csv"),
        ("compose", "--manifest", "v1", "--out", "linked"),
        ("v1", "--export", "linked"),
        ("disclose", "v1", "--template", "ab2013", "--out", "linked"),
    ):
        assert f"is {PRECIOUS[target]}," in attestrum(*command, code=2).err
    assert tree(".") == before and not hidden()


def test_sign_replaces_a_bundle_and_no_other_evidence(evidence, attestrum):
    attestrum("v1", "v2", "--policy", "policy.toml", "--export", "fresh", code=9)
    before = tree(".")
    sign = ("sign", "v1", "--key", "k.key", "--force", "--out")
    for target in "release.pub", "renamed.parquet", "changes/report.json":
        assert "never replaces" in attestrum(*sign, target, code=2).err
    run = attestrum(
        "sign", "fresh", "v1", "v2", *sign[2:], "policy.toml", "--policy", "policy.toml", code=2
    )
    assert "one of the inputs" in run.err and tree(".") == before
    attestrum(*sign, "renamed.json")
    assert Path("renamed.json").read_bytes() != before["renamed.json"]


def test_a_seal_is_not_written_into_a_store_or_over_its_source(evidence, attestrum):
    before = tree(".")
    assert "content store" in attestrum("merge", "v1", "--out", SEGMENT, code=2).err
    seal = ("seal", "v1/merkle.root", "--out", "v1", "--force", "--no-store")
    assert "one of the inputs" in attestrum(*seal, code=2).err
    assert tree(".") == before


@pytest.mark.parametrize(
    ("command", "names"),
    [
        (("compose", "--manifest", "v1", "--out"), ["report.json", "report.md"]),
        (
            ("v1", "v2", "--policy", "policy.toml", "--export"),
            ["report.json", "report.md", "details.json", "policy.json", "policy.md"],
        ),
        (
            ("disclose", "v1", "--template", "eu", "--out"),
            ["eu.md", "eu.html", "eu.json", "domains.csv"],
        ),
    ],
)
def test_a_default_name_replaces_only_what_we_wrote(evidence, attestrum, command, names):
    code = attestrum(*command, "ours", code=None).code
    assert attestrum(*command, "ours", code=None).code == code != 2
    assert set(names) <= set(tree("ours"))
    for name in names:
        mine = b'{"version":"1"}' if name.endswith(".json") else b"# attestrum notes\n"
        corpora.put(f"{name}.d/{name}", mine)
        assert "did not write it" in attestrum(*command, f"{name}.d", code=2).err
        assert tree(f"{name}.d") == {name: mine}


def test_reports_of_the_first_release_are_ours(evidence, attestrum):
    attestrum("v1", "--export", "changes")
    attestrum("compose", "--manifest", "v2", "--out", "composition")
    assert set(tree("changes")) == {"report.json", "report.md", "bundle.sigstore.json"}


def test_a_named_file_is_replaced_and_stays_private(evidence, attestrum):
    corpora.put("rows.parquet", "mine").chmod(0o600)
    for _ in range(2):
        attestrum("list", "v1", "--out", "rows.parquet")
    assert Path("rows.parquet").read_bytes().startswith(b"PAR1")
    assert stat.S_IMODE(os.stat("rows.parquet").st_mode) == 0o600


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            lambda progress: engine.seal("v1.jsonl", "out", force=True, progress=progress),
            ("seal", "v2.jsonl", "--out", "out", "--force"),
        ),
        (
            lambda progress: engine.merge(["v1"], "out", progress=progress),
            ("seal", "v2.jsonl", "--out", "out"),
        ),
        (
            lambda progress: engine.seal("v1.jsonl", "out", progress=progress),
            ("merge", "v2", "--out", "./out/"),
        ),
        (
            lambda progress: engine.export(["v1"], "out", progress=progress),
            ("v1", "v2", "--export", "out"),
        ),
    ],
)
def test_of_two_runs_into_one_folder_the_second_is_refused(evidence, attestrum, first, second):
    refusals = []

    def meanwhile(_):
        if not refusals and Path("out").exists():
            refusals.append(attestrum(*second, code=2).err)

    first(meanwhile)
    assert "another run is writing" in refusals[0] and not hidden()
    attestrum("verify", "out", *(["v1"] if Path("out/report.json").exists() else []))


CONTEND = """
import sys
from pathlib import Path
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.workspace import workspace
for _ in range(150):
    try:
        with workspace(Path("out"), "it") as scratch:
            Path("inside").mkdir()
            (scratch / "file").write_text("x")
            with workspace(Path("out")) as other:
                (other / "file").write_text("x")
            (scratch / "file").read_text()
            Path("inside").rmdir()
    except UsageError:
        pass
"""


def test_processes_never_share_or_clear_a_live_workspace():
    runs = [subprocess.Popen([sys.executable, "-c", CONTEND]) for _ in range(4)]
    assert [run.wait() for run in runs] == [0] * 4 and not hidden()


WRITE_AND_WAIT = """
import sys
from pathlib import Path
from attestrum_engine.base.files import replacing
with replacing(Path(sys.argv[1])) as file:
    file.write(b"rows")
    print(flush=True)
    input()
"""


def test_the_next_run_clears_what_a_kill_left_and_not_what_is_live(evidence, attestrum):
    def writer(name):
        run = subprocess.Popen(
            [sys.executable, "-c", WRITE_AND_WAIT, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        run.stdout.readline()
        return run

    with writer("live.csv") as live, writer("dead.csv") as dead, writer("again.csv") as again:
        assert [stat.S_IMODE(path.stat().st_mode) for path in hidden()] == [0o700] * 3
        for run in dead, again:
            run.kill()
            run.wait()
        attestrum("list", "v1", "--out", "again.csv")
        assert len(hidden()) == 1
        assert "another run" in attestrum("list", "v1", "--out", "live.csv", code=2).err
        live.communicate(b"\n")
    assert Path("live.csv").read_bytes() == b"rows" and not hidden()


def test_a_stop_at_any_rename_never_mixes_old_and_new_reports(monkeypatch):
    def reports(word):
        return dict.fromkeys(["a.md", "b.md", "c.md"], f"# attestrum {word} — \n".encode())

    def stopping(*paths, replace=os.replace):
        if next(renames) == stop:
            raise KeyboardInterrupt
        replace(*paths)

    for stop in range(3):  # noqa: B007
        write_files(Path("out"), reports("compose"))
        renames = itertools.count()
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(os, "replace", stopping)
            write_files(Path("out"), reports("diff"))
        assert len(set(tree("out").values())) == 1


def test_a_key_that_appears_during_the_writing_is_not_replaced(key):
    with pytest.raises(UsageError, match="is a key"), replacing(Path("late")):
        shutil.copy(key, "late")
    assert tree(".") == {"late": key.read_bytes()}


def test_merge_refuses_a_copy_of_a_shard(evidence, attestrum):
    run = attestrum("merge", "v2", "v1", "renamed.parquet", "--out", "out", code=2)
    assert "renamed.parquet: is the same file as v2/manifest.parquet, or a copy" in run.err
    assert not Path("out").exists()
