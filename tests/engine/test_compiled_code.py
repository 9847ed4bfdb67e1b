"""Machine code is kept between runs, and nothing that happens to it changes an answer."""

from pathlib import Path
from random import Random

import pytest

from attestrum_engine.manifest import ids
from attestrum_engine.manifest.merkle.kernel import Kernel
from attestrum_engine.manifest.merkle.tree import PREFIX_BY_WIDTH, hash_one_by_one

LEAVES = ids.from_bytes(Random(1).randbytes(32 * 20))


@pytest.fixture(autouse=True)
def own_folder(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "kept")


def hashes_right():
    return (Kernel(PREFIX_BY_WIDTH).hash_rows(LEAVES) == hash_one_by_one(LEAVES)).all()


def test_the_lanes_are_compiled_once_and_again_after_damage():
    assert hashes_right()
    (entry,) = Path("kept/compiled").iterdir()
    sound, inode = entry.read_bytes(), entry.stat().st_ino
    assert hashes_right()
    assert entry.stat().st_ino == inode
    entry.write_bytes(sound[:500] + bytes(500) + sound[1000:])
    assert hashes_right()
    assert entry.read_bytes() == sound


def test_the_lanes_need_no_folder():
    Path("kept").touch()
    assert hashes_right()
