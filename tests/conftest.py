import gc
import os
import shutil
from contextlib import chdir
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from attestrum_engine.base.threads import usable_cores
from attestrum_engine.signing import keys
from attestrum_tui import cli
from attestrum_tui.demo import demo_launch, seal_demo
from attestrum_tui.launch import Launch
from tests.support import PROJECT
from tests.support.planted import seal_planted

pytest_plugins = ["tests.support.quick_run", "tests.support.servers"]
# Each test has its own cache folder, but compiling again for each would take minutes.
os.environ.setdefault("NUMBA_CACHE_DIR", str(PROJECT / ".pytest_cache"))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Tests of the app and of servers spend much of their time waiting."""
    return min(usable_cores() + 2, 12)


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would walk all that the libraries loaded.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("ATTESTRUM_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped, which CI forbids: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def own_folder(tmp_path, tmp_path_factory, monkeypatch):
    """Each test works in an empty folder, and with none of the user's settings."""
    monkeypatch.chdir(tmp_path)
    for name in (
        "NO_COLOR",
        "ATTESTRUM_CACHE_MB",
        "SOURCE_DATE_EPOCH",
        "SIGSTORE_ID_TOKEN",
        "GITHUB_ACTIONS",
        "GITLAB_CI",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ATTESTRUM_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("COSIGN_PASSWORD", "a test password")


@pytest.fixture(scope="session", autouse=True)
def derive_each_key_once():
    """scrypt is slow on purpose, and gives the same for the same password, salt and cost."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(keys, "_box", cache(keys._box))
        yield


@pytest.fixture(scope="session")
def shared():
    if not (PROJECT.parent / "shared" / "reference").is_dir():
        pytest.skip("needs the reference files in ../shared")
    return PROJECT.parent / "shared"


@pytest.fixture
def snapshot():
    def compare(name, data):
        path = PROJECT / "snapshots" / name
        if os.environ.get("ATTESTRUM_UPDATE_SNAPSHOTS"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        assert data == path.read_bytes(), f"{name} changed. If that is meant, run `make snapshots`."

    return compare


class Run(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def attestrum(capsysbinary):
    """Runs a command in this process, and checks its exit code."""

    def run(*arguments, code=0):
        capsysbinary.readouterr()
        actual = cli.run([str(argument) for argument in arguments])
        out, err = (data.decode(errors="surrogateescape") for data in capsysbinary.readouterr())
        assert code is None or actual == code, out + err
        return Run(actual, out, err)

    return run


@pytest.fixture(scope="session")
def sealed_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    seal_demo(folder, versions=2)
    return folder


@pytest.fixture
def demo(sealed_demo):
    """Puts v1, v2, their corpora, their store and a policy into the working folder."""
    shutil.copytree(sealed_demo, Path.cwd(), dirs_exist_ok=True)
    shutil.copy(PROJECT / "assets" / "policy.toml", Path.cwd())


@pytest.fixture(scope="session")
def sealed_story(tmp_path_factory):
    folder = tmp_path_factory.mktemp("story")
    demo_launch(folder, Launch())
    return folder


@pytest.fixture
def story(sealed_story):
    """Puts the whole demo into the working folder: v1 to v5, and arithmetic-test.jsonl."""
    shutil.copytree(sealed_story, Path.cwd(), dirs_exist_ok=True)
    shutil.copy(PROJECT / "assets" / "policy.toml", Path.cwd())


@pytest.fixture(scope="session")
def sealed_planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    with chdir(folder):
        seal_planted()
    return folder


@pytest.fixture
def planted(sealed_planted):
    """Puts old, new, their store, probes.jsonl and content.toml into the working folder."""
    shutil.copytree(sealed_planted, Path.cwd(), dirs_exist_ok=True)


@pytest.fixture
def small_pieces(monkeypatch):
    """Shrinks every batch, so that a few rows cross all the boundaries that millions do."""

    def shrink(random):
        for name, sizes in {
            "manifest.reader.BATCH_ROWS": (1, 2, 3, 7, 50),
            "manifest.merkle.tree.SUBTREE_LEAVES": (1, 2, 8, 64),
            "query.rows.table.CHUNK_ROWS": (5, 13, 1000),
            "query.rows.table.SIGNAL_ROWS": (6, 1000),
            "query.counts.sums.HELD_ROWS": (4, 1000, 1000),
            "query.counts.sums.PARTITIONS": (2, 3),
            "base.index.PIECE_ROWS": (3, 1000),
            "query.counts.breakdown.JOINED_AT_ONCE": (4, 1000),
            "query.rows.ranges.NEAR_ROWS": (2, 100),
            "query.rows.digests.READ_ROWS": (3, 1000),
            "query.first_pass.sparse.DOCUMENTS_IN_A_PART": (1, 4, 1000),
            "query.listing.picking.READ_ROWS": (2, 7, 1000),
            "query.listing.picking.PIECE_ROWS": (3, 1000),
            "query.listing.picking.SPAN_ROWS": (1, 20, 1000),
            "query.rows.selection.SORTED_AT_ONCE": (4, 1000),
            "query.first_pass.cube.MOST_CELLS": (2, 1000, 1000),
            "content.parts.BATCH_BYTES": (1, 300, 1 << 20),
            "content.running.SIFTED_BYTES": (1, 300, 1 << 20),
            "content.documents.STEP": (3, 1000),
            "content.values.STEP": (3, 1000),
            "content.values.IN_MEMORY_BYTES": (8, 1 << 20),
            "sealing.runs.BATCH_ROWS": (2, 5, 64),
            "sealing.rounds.FAN_IN": (2, 3, 24),
            "sealing.runs.BATCH_BYTES": (100, 1 << 20),
        }.items():
            monkeypatch.setattr(f"attestrum_engine.{name}", random.choice(sizes))

    return shrink
