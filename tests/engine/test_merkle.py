import subprocess
import sys
from random import Random

import numpy as np
import pytest

from attestrum_engine.manifest import ids
from attestrum_engine.manifest.merkle import tree
from tests.support import manifests, naive


def root_of(leaves, cuts=(), *, compiled):
    merkle = tree.MerkleTree(10**9 if compiled else 0)
    for batch in np.split(ids.from_bytes(b"".join(leaves)), list(cuts)):
        merkle.add(batch)
    return merkle.root()


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    ("leaves", "root"),
    [
        ([], "af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262"),
        ([0], "232b17a92a13d46fdeeba07519406dcdad6d67b7399159364b5e26af0ab95bcf"),
        (range(3), "3f97043de3a7a8fe71e55454f9f9dead4e44301744481419a20754c5a4f5ee38"),
        (range(1, 6), "3eb572819de9fac6c5216ce8989fa2bd3cfb8965188aa3281ac7ad175a0e3e19"),
        (range(7), "86e6ed55103cc18ad02044adebbe358f7bbad2c542c086973de8a1813e3bb83e"),
        (range(11), "50a3f79e454bc3d2564ca70efb0e1f74e759c5fe5b41ed4f58051b74ee0a1132"),
        ([0xDE] * 3, "6ceebbea8e80e034c53f202d6943027eead4ea2b7622c3dc6ff3ddc475ead683"),
    ],
)
def test_known_roots(leaves, root, compiled):
    assert root_of([bytes([leaf]) * 32 for leaf in leaves], compiled=compiled) == root


@pytest.mark.parametrize("seed", range(40))
def test_root_is_rfc_6962_for_any_batches_and_either_hasher(seed, small_pieces):
    small_pieces(random := Random(seed))
    leaves = [random.randbytes(32) for _ in range(random.randrange(600))]
    cuts = sorted(random.randrange(len(leaves) + 1) for _ in range(random.randrange(9)))
    assert (
        root_of(leaves, cuts, compiled=True)
        == root_of(leaves, cuts, compiled=False)
        == naive.root(leaves)
    )


def test_a_five_row_compose_loads_no_kernel_and_no_query_engine():
    manifests.write("five.parquet", manifests.in_order(map(manifests.row, range(5))))
    script = "import sys, attestrum_engine as e; e.compose('five.parquet'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "blake3" in loaded
    assert not {"llvmlite", "polars", "textual"} & set(loaded)
