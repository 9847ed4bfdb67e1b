"""RFC 6962 with BLAKE3, in flat memory: only the roots of finished subtrees are kept."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from threading import Lock

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

from attestrum_engine.base.threads import usable_cores

Digests = NDArray[np.uint8]
HashRows = Callable[[Digests], Digests]

PREFIX_BY_WIDTH = {32: 0, 64: 1}  # A leaf is one id, and a node is two digests.
SUBTREE_LEAVES = 1 << 17
SUBTREES_IN_FLIGHT = 8
KERNEL_FROM_LEAVES = 100_000  # Below this, compiling takes longer than hashing one by one.

_compiling = Lock()


def hash_one_by_one(messages: Digests) -> Digests:
    width = messages.shape[1]
    prefix, data = bytes([PREFIX_BY_WIDTH[width]]), messages.tobytes()
    digests = [blake3(prefix + data[at : at + width]).digest() for at in range(0, len(data), width)]
    return np.frombuffer(b"".join(digests), np.uint8).reshape(-1, 32)


def hash_in_lanes(messages: Digests) -> Digests:
    with _compiling:
        kernel = _kernel()
    return kernel(messages)


def hasher_for(count: int) -> HashRows:
    """The quicker way to hash this many messages."""
    return hash_in_lanes if count >= KERNEL_FROM_LEAVES else hash_one_by_one


@cache
def _kernel() -> HashRows:
    try:
        from attestrum_engine.manifest.merkle.kernel import Kernel

        return Kernel(PREFIX_BY_WIDTH).hash_rows
    except (ImportError, OSError):  # LLVM can't be loaded, or executable memory is denied.
        return hash_one_by_one


def _top(level: Digests, hash_rows: HashRows) -> Digests:
    while len(level) > 1:
        paired = len(level) & ~1
        parents = hash_rows(level[:paired].reshape(-1, 64))
        level = np.concatenate([parents, level[paired:]]) if paired < len(level) else parents
    return level


class MerkleTree:
    """Takes ids in any batches. `leaves`, how many will come, only picks the way to hash."""

    def __init__(self, leaves: int) -> None:
        self._hash_rows = hasher_for(leaves)
        self._pool = ThreadPoolExecutor(usable_cores(), thread_name_prefix="attestrum-merkle")
        self._waiting: list[Digests] = []
        self._waiting_leaves = 0
        self._subtrees: deque[Future[Digests]] = deque()
        self._peaks: list[tuple[int, Digests]] = []

    def add(self, ids: Digests) -> None:
        while len(ids):
            room = SUBTREE_LEAVES - self._waiting_leaves
            self._waiting.append(ids[:room])
            self._waiting_leaves += len(ids[:room])
            ids = ids[room:]
            if self._waiting_leaves == SUBTREE_LEAVES:
                self._submit()

    def root(self) -> str:
        """The root, in hex. Call it once, after the last id."""
        if self._waiting:
            self._submit()
        while self._subtrees:
            self._collect()
        self._pool.shutdown()
        while len(self._peaks) > 1:
            self._join_last_peaks()
        return self._peaks[0][1].tobytes().hex() if self._peaks else blake3().hexdigest()

    def _submit(self) -> None:
        parts, self._waiting, self._waiting_leaves = self._waiting, [], 0
        self._subtrees.append(self._pool.submit(self._subtree, parts))
        if len(self._subtrees) > SUBTREES_IN_FLIGHT:
            self._collect()

    def _subtree(self, parts: list[Digests]) -> Digests:
        ids = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return _top(self._hash_rows(ids), self._hash_rows)

    def _collect(self) -> None:
        self._peaks.append((0, self._subtrees.popleft().result()))
        while len(self._peaks) > 1 and self._peaks[-1][0] == self._peaks[-2][0]:
            self._join_last_peaks()

    def _join_last_peaks(self) -> None:
        (height, left), (_, right) = self._peaks[-2:]
        self._peaks[-2:] = [(height + 1, _top(np.concatenate([left, right]), hash_one_by_one))]
