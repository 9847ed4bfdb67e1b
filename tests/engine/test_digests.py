"""Hashing documents in vector lanes gives what the `blake3` package gives."""

import subprocess
import sys
from random import Random

import pyarrow as pa
import pytest
from blake3 import blake3

from attestrum_engine.manifest.hashing import digests


def assert_agree(documents, skipped=0):
    found = digests.digests_in_lanes(pa.array(documents, pa.binary())[skipped:])
    assert [row.tobytes() for row in found] == [blake3(one).digest() for one in documents[skipped:]]


def test_the_kernel_compiles_here():
    assert digests._kernel() is not None


def test_every_length_up_to_three_chunks():
    random = Random(0)
    assert_agree([random.randbytes(size) for size in range(3 * 1024 + 2)])


def test_every_shape_of_tree():
    random = Random(1)
    counts = [*range(1, 70), 127, 128, 129, 1023, 1025, 4096]
    assert_agree([random.randbytes(1024 * count + by) for count in counts for by in (-1, 0, 1)])


@pytest.mark.parametrize("seed", range(8))
def test_any_mixture_and_any_slice(seed):
    random = Random(seed)
    for count in range(40):
        sizes = [
            max(0, random.choice([0, 64, 1024]) * random.randrange(20) + random.randint(-4, 4))
            for _ in range(count)
        ]
        assert_agree(list(map(random.randbytes, sizes)), random.randint(0, count))


@pytest.mark.parametrize("count", [1, 8, 17, 40_000])
def test_only_empty_documents(count):
    assert_agree([b""] * count)


WITHOUT_EXECUTABLE_MEMORY = """
import llvmlite.binding, pyarrow as pa
def deny():
    raise PermissionError
llvmlite.binding.check_jit_execution = deny
from attestrum_engine.manifest.hashing.digests import digests_in_lanes
print(digests_in_lanes(pa.array([b"a"] * 20)).tobytes().hex())
"""


def test_digests_need_no_executable_memory():
    found = subprocess.check_output([sys.executable, "-c", WITHOUT_EXECUTABLE_MEMORY], text=True)
    assert found.strip() == blake3(b"a").hexdigest() * 20


def test_the_digests_stay_the_same_when_the_lanes_take_over(monkeypatch):
    documents = [Random(size).randbytes(size) for size in range(0, 3000, 100)]
    monkeypatch.setattr(digests, "_hashed_bytes", 0)
    monkeypatch.setattr(digests, "KERNEL_FROM_BYTES", 2 * sum(map(len, documents)))
    for _ in range(3):
        found = digests.digests_of(pa.array(documents))
        assert found.tobytes() == b"".join(blake3(one).digest() for one in documents)
