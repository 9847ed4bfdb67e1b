"""A user with no home folder, as in some containers, has no cache and needs none."""

import os

import numpy as np
import pytest

from attestrum_engine.manifest.merkle import tree
from attestrum_engine.manifest.merkle.kernel import Kernel
from tests.support import corpora

pwd = pytest.importorskip("pwd")


@pytest.fixture(autouse=True)
def no_home(monkeypatch):
    def unknown(user):
        raise KeyError(user)

    for name in "HOME", "XDG_CACHE_HOME", "ATTESTRUM_CACHE", "NUMBA_CACHE_DIR":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", unknown)


def test_the_kernel_of_large_roots_is_compiled():
    leaves = np.arange(96, dtype=np.uint8).reshape(3, 32)
    digests = Kernel(tree.PREFIX_BY_WIDTH).hash_rows(leaves)
    assert np.array_equal(digests, tree.hash_one_by_one(leaves))
    assert not os.listdir()


def test_commands_that_use_the_cache_work(attestrum):
    corpora.save("c/a.jsonl", [{"text": "the mill"}, {"text": "a river", "included": False}])
    attestrum("seal", "c", "--out", "v1")
    assert len(attestrum("list", "v1", "--where", "included").out.splitlines()) == 1
    assert "the mill" in attestrum("search", "v1", "mi.l", "--regex", "--unmasked").out
    attestrum("purge", "v1", "--where", "included", "--yes")
    assert sorted(os.listdir()) == [".attestrum", "c", "v1"]
