"""Containers and hardened systems."""

import subprocess
import sys
from random import Random

import pytest

from attestrum_engine.base import executors
from tests.support import naive

ROOT_WITHOUT_EXECUTABLE_MEMORY = """
import ctypes, sys
PR_SET_MDWE, REFUSE_EXEC_GAIN = 65, 1  # What systemd's MemoryDenyWriteExecute= sets.
if sys.platform != "linux" or ctypes.CDLL(None).prctl(PR_SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0):
    import llvmlite.binding
    def deny():
        raise PermissionError
    llvmlite.binding.check_jit_execution = deny
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.merkle.tree import MerkleTree
tree = MerkleTree(10**9)
tree.add(ids.from_bytes(sys.stdin.buffer.read()))
print(tree.root())
"""


def test_the_root_needs_no_executable_memory():
    leaves = [Random(seed).randbytes(32) for seed in range(100)]
    command = [sys.executable, "-c", ROOT_WITHOUT_EXECUTABLE_MEMORY]
    run = subprocess.run(command, input=b"".join(leaves), capture_output=True, check=True)
    assert (run.stdout.decode().strip(), run.stderr) == (naive.root(leaves), b"")


@pytest.mark.parametrize(("asked", "workers"), [(None, 1), (3, 3)])
def test_workers_keep_to_a_cpu_quota_unless_told_otherwise(monkeypatch, asked, workers):
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda cores: 1)
    with executors.pool_for(10**12, asked, None) as pool:
        assert pool.workers == workers
