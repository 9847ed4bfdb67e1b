"""RFC 6962 with BLAKE3, in flat memory: only the roots of finished subtrees are kept."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from threading import Lock
from typing import NamedTuple

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

from attestrum_engine.base.threads import usable_cores

Digests = NDArray[np.uint8]
HashRows = Callable[[Digests], Digests]
AuditPath = bytearray
"""The sibling of a leaf and of each node above it, from the leaf upward, joined."""

PREFIX_BY_WIDTH = {32: 0, 64: 1}  # A leaf is one id, and a node is two digests.
SUBTREE_LEAVES = 1 << 16  # As many as the smaller batches have, so that none need be joined.
SUBTREES_IN_FLIGHT = 16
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


class _Peak(NamedTuple):
    """The top of a finished subtree, and the paths that have come this far."""

    height: int
    digest: Digests
    paths: list[AuditPath]


def _top(level: Digests, hash_rows: HashRows, paths: Sequence[tuple[int, AuditPath]]) -> Digests:
    """Each of `paths` starts at a position in `level`, and is carried on to the top."""
    height = 0
    while len(level) > 1:
        for position, path in paths:
            if (sibling := (position >> height) ^ 1) < len(level):
                path.extend(level[sibling].tobytes())
        height += 1
        paired = len(level) & ~1
        parents = hash_rows(level[:paired].reshape(-1, 64))
        level = np.concatenate([parents, level[paired:]]) if paired < len(level) else parents
    return level


class MerkleTree:
    """Takes ids in any batches. `leaves`, how many will come, only picks the way to hash."""

    def __init__(self, leaves: int) -> None:
        self._hash_rows = hasher_for(leaves)
        self._pool = ThreadPoolExecutor(usable_cores(), thread_name_prefix="attestrum-merkle")
        if self._hash_rows is hash_in_lanes:  # It compiles while the first ids are being read.
            self._pool.submit(hash_in_lanes, np.empty((0, 32), np.uint8))
        self._waiting: list[Digests] = []
        self._waiting_leaves = 0
        self._subtrees: deque[Future[_Peak]] = deque()
        self._peaks: list[_Peak] = []
        self._submitted_leaves = 0
        self._paths: dict[int, AuditPath] = {}
        self._unstarted: deque[int] = deque()

    def keep_path(self, leaf: int) -> None:
        """Ask for a leaf's audit path: before the leaf is added, and in ascending order."""
        if leaf not in self._paths:
            self._paths[leaf] = AuditPath()
            self._unstarted.append(leaf)

    def path(self, leaf: int) -> list[str]:
        """A path that was kept, in hex. It is whole once the root has been taken."""
        joined = self._paths[leaf]
        return [joined[at : at + 32].hex() for at in range(0, len(joined), 32)]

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
        return self._peaks[0].digest.tobytes().hex() if self._peaks else blake3().hexdigest()

    def _submit(self) -> None:
        first, paths = self._submitted_leaves, []
        self._submitted_leaves += self._waiting_leaves
        while self._unstarted and self._unstarted[0] < self._submitted_leaves:
            leaf = self._unstarted.popleft()
            paths.append((leaf - first, self._paths[leaf]))
        parts, self._waiting, self._waiting_leaves = self._waiting, [], 0
        self._subtrees.append(self._pool.submit(self._subtree, parts, paths))
        if len(self._subtrees) > SUBTREES_IN_FLIGHT:
            self._collect()

    def _subtree(self, parts: list[Digests], paths: list[tuple[int, AuditPath]]) -> _Peak:
        ids = parts[0] if len(parts) == 1 else np.concatenate(parts)
        digest = _top(self._hash_rows(ids), self._hash_rows, paths)
        return _Peak(0, digest, [path for _, path in paths])

    def _collect(self) -> None:
        self._peaks.append(self._subtrees.popleft().result())
        while len(self._peaks) > 1 and self._peaks[-1].height == self._peaks[-2].height:
            self._join_last_peaks()

    def _join_last_peaks(self) -> None:
        left, right = self._peaks[-2:]
        paths = [(side, path) for side, peak in enumerate([left, right]) for path in peak.paths]
        digest = _top(np.concatenate([left.digest, right.digest]), hash_one_by_one, paths)
        self._peaks[-2:] = [_Peak(left.height + 1, digest, left.paths + right.paths)]
