"""Machine code is kept between runs, and nothing that happens to it changes an answer."""

import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from attestrum_engine.manifest import ids
from attestrum_engine.manifest.merkle.kernel import Kernel
from attestrum_engine.manifest.merkle.tree import PREFIX_BY_WIDTH, hash_one_by_one
from tests.support.texts import seal_records

LEAVES = ids.from_bytes(Random(1).randbytes(32 * 20))


KERNELS = """
from attestrum_engine.base.compiled import kernel
@kernel
def inner(number):
    return number + {}
@kernel
def outer(number):
    return 2 * inner(number)
print(outer(3))
"""
LISTING = """
import sys
from attestrum_tui.cli import run
run(["list", "v1", "--columns", "emails"])
print("numba" in sys.modules)
"""


@pytest.fixture
def none_compiled(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "kept")


def hashes_right():
    return (Kernel(PREFIX_BY_WIDTH).hash_rows(LEAVES) == hash_one_by_one(LEAVES)).all()


def test_the_lanes_are_compiled_once_and_again_after_damage(none_compiled):
    assert hashes_right()
    (entry,) = Path("kept/compiled").iterdir()
    sound, inode = entry.read_bytes(), entry.stat().st_ino
    assert hashes_right()
    assert entry.stat().st_ino == inode
    entry.write_bytes(sound[:500] + bytes(500) + sound[1000:])
    assert hashes_right()
    assert entry.read_bytes() == sound


def test_the_lanes_need_no_folder(none_compiled):
    Path("kept").touch()
    assert hashes_right()


def test_a_kernel_is_compiled_again_when_one_that_it_calls_changes(none_compiled):
    for added, entries in (1, 2), (1, 2), (50, 4):
        Path("kernels.py").write_text(KERNELS.format(added))
        assert int(subprocess.check_output([sys.executable, "kernels.py"])) == 2 * (3 + added)
        assert len(list(Path("kept/compiled").iterdir())) == entries


def test_an_answer_from_the_index_loads_no_compiler():
    seal_records("v1", ["Write to jo@plumtree.org"])
    for has_numba in True, False:
        output = subprocess.check_output([sys.executable, "-c", LISTING], text=True)
        assert output == f'{{"emails":1}}\n{has_numba}\n'
