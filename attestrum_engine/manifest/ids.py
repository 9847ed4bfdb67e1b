"""Sorted 32-byte ids as NumPy arrays of shape (rows, 32).

Ids are compared by their first eight bytes, and in full only where those are equal.
"""

from bisect import bisect_right

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.manifest.schema import DIGEST

Ids = NDArray[np.uint8]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]


def from_arrow(column: pa.Array) -> Ids:
    if not len(column):
        return np.empty((0, 32), np.uint8)
    data = np.frombuffer(column.buffers()[1], np.uint8, len(column) * 32, column.offset * 32)
    return data.reshape(-1, 32)


def empty(count: int) -> Ids:
    """From Arrow's pool, which reuses memory. `malloc` would have the system clear it each time."""
    return np.frombuffer(pa.allocate_buffer(32 * count), np.uint8).reshape(-1, 32)


def take(ids: Ids, positions: Indices) -> Ids:
    return ids.take(positions, 0, empty(len(positions)), mode="clip")  # Or NumPy copies twice.


def from_bytes(joined: bytes) -> Ids:
    return np.frombuffer(joined, np.uint8).reshape(-1, 32)


def to_arrow(ids: Ids) -> pa.Array:
    return pa.Array.from_buffers(DIGEST, len(ids), [None, pa.py_buffer(np.ascontiguousarray(ids))])


def ranges(starts: Indices, lengths: Indices) -> Indices:
    """The positions of many ranges, one range after another."""
    shifts: Indices = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return shifts + np.arange(len(shifts))


def heads(ids: Ids) -> NDArray[np.uint64]:
    return ids.view(">u8")[:, 0].astype(np.uint64)


def keys(ids: Ids) -> NDArray[np.bytes_]:
    """The ids as single values that compare bytewise."""
    return ids.view("S32")[:, 0]


def order(ids: Ids, ties: NDArray[np.uint64]) -> Indices:
    """The positions that sort rows by id, and equal ids by `ties`."""
    head = heads(ids)
    positions = np.argsort(head)
    same = head[positions[1:]] == head[positions[:-1]]
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    rows = positions[tied]
    words = ids[rows].view(">u8").astype(np.uint64)
    positions[tied] = rows[np.lexsort([ties[rows], *words.T[::-1]])]
    return positions


def count_through(ids: Ids, last: bytes) -> int:
    """How many of the ids are no greater than `last`."""
    return bisect_right(ids, last, key=np.ndarray.tobytes)


def steps(ids: Ids, before: Ids) -> NDArray[np.int8]:
    """1, 0 or -1, as each id is above, equal to or below the one before it.

    `before` holds the id that precedes the first, or no id.
    """
    head, key = heads(ids), keys(ids)
    result = np.ones(len(ids), np.int8)
    close = np.flatnonzero(head[1:] <= head[:-1]) + 1
    result[close] = _compare(key[close], key[close - 1])
    result[: len(before)] = _compare(key[: len(before)], keys(before))
    return result


def _compare(left: NDArray[np.bytes_], right: NDArray[np.bytes_]) -> NDArray[np.int8]:
    return (left > right).astype(np.int8) - (left < right)


def match(left: Ids, right: Ids) -> tuple[Indices, Indices]:
    """Where the ids that are in both stand in each. Neither side may repeat an id."""
    both = np.concatenate([heads(left), heads(right)])
    positions = np.argsort(both, kind="stable")  # Two sorted runs, so this is one merge.
    merged = both.take(positions)
    pairs = np.flatnonzero(merged[1:] == merged[:-1])
    in_left, in_right = positions.take(pairs), positions[1:].take(pairs) - len(left)
    are_across = in_left.max(initial=-1) < len(left) and in_right.min(initial=0) >= 0
    if are_across and to_arrow(take(left, in_left)).equals(to_arrow(take(right, in_right))):
        return in_left, in_right
    found = np.intersect1d(keys(left), keys(right), assume_unique=True, return_indices=True)
    return found[1], found[2]


class Steps:
    """`steps` for batch after batch, so a document's copies may span any number of them."""

    def __init__(self) -> None:
        self._last_id = from_bytes(b"")

    def next(self, ids: Ids) -> NDArray[np.int8]:
        found = steps(ids, self._last_id)
        self._last_id = ids[-1:].copy()
        return found


class Occurrences:
    """Numbers the copies of each document from 0, across batches of sorted ids."""

    def __init__(self) -> None:
        self._steps, self._last_number = Steps(), -1

    def next(self, ids: Ids) -> Indices:
        positions = np.arange(len(ids))
        starts = np.where(self._steps.next(ids) > 0, positions, -1 - self._last_number)
        numbers: Indices = positions - np.maximum.accumulate(starts)
        self._last_number = int(numbers[-1])
        return numbers
