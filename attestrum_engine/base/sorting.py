"""The external sort of NumPy records: sorted runs in a temporary file, and their merge."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.base.merging import Cursor, in_step
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.base.spool import Spool

Records = NDArray[np.void]
Integers = NDArray[np.uint64]


def sorted_records(
    batches: Iterable[Records], field: str, at_once: int, progress: Progress = unwatched
) -> Iterator[Records]:
    """In order of an integer field, and ties as they came. About `at_once` are in memory."""
    spool, bounds = None, [0]
    for run in _runs(batches, field, at_once):
        if spool is None:
            if len(run) < at_once:  # So it is the only one.
                yield run
                return
            spool = Spool(run.dtype, in_memory_bytes=1)
        spool.append(run)
        bounds.append(len(spool))
        del run
    if spool is None:
        return
    step = max(1, at_once // (4 * len(bounds)))
    cursors = [
        _RunCursor(spool, range(start, stop, step), field) for start, stop in pairwise(bounds)
    ]
    done = 0
    for parts in in_step(cursors):
        progress(Status("Sorting", done, len(spool)))
        records = joined(list(parts.values()))
        done += len(records)
        # NumPy's stable sort finds the parts sorted already, and only merges them.
        yield records.take(np.argsort(records[field], kind="stable"))


def sorted_distinct(batches: Iterable[Integers], at_once: int) -> Iterator[Integers]:
    """Each of the integers once, in order. About `at_once` are in memory."""
    spool, bounds, held = Spool(np.uint64, in_memory_bytes=1), [0], []
    for batch in batches:
        held.append(batch)
        if sum(map(len, held)) >= at_once:
            spool.append(distinct(np.concatenate(held)))
            bounds.append(len(spool))
            held = []
    last = distinct(np.concatenate([np.zeros(0, np.uint64), *held]))
    if not len(spool):
        yield from filter(len, [last])
        return
    spool.append(last)
    bounds.append(len(spool))
    del held, last
    step = max(1, at_once // (2 * len(bounds)))
    cursors = [
        Cursor(_slices(spool, range(start, stop, step)), lambda values, row: values[row])
        for start, stop in pairwise(bounds)
    ]
    for parts in in_step(cursors):
        yield distinct(np.concatenate(list(parts.values())))


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """As `np.unique`, which is many times slower since it hashes. It sorts `values` in place."""
    values.sort()
    is_new = np.ones(len(values), bool)
    is_new[1:] = values[1:] != values[:-1]
    return values[is_new]


def joined(parts: list[Records]) -> Records:
    """As `np.concatenate`, which is slow on records since it copies them field by field."""
    return np.frombuffer(b"".join(part.data for part in parts), parts[0].dtype)


def _runs(batches: Iterable[Records], field: str, at_once: int) -> Iterator[Records]:
    held: list[Records] = []
    for batch in filter(len, batches):
        held.append(batch)
        del batch
        if sum(map(len, held)) >= at_once:
            yield _drain_sorted(held, field)
    if held:
        yield _drain_sorted(held, field)


def _drain_sorted(held: list[Records], field: str) -> Records:
    records = held[0] if len(held) == 1 else joined(held)
    held.clear()
    return records.take(stable_order(records[field]))


def stable_order(keys: NDArray[Any]) -> NDArray[np.int64]:
    """NumPy's stable sort is several times slower than its other, so positions go into the keys."""
    bits = len(keys).bit_length()
    lowest = keys.min()
    if (int(keys.max()) - int(lowest)) >> (63 - bits):
        return _order_by_rank(keys)
    packed: NDArray[np.int64] = (keys - lowest).astype(np.int64, copy=False)
    packed <<= bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def _order_by_rank(keys: NDArray[Any]) -> NDArray[np.int64]:
    """Keys too far apart to leave room for a position are replaced by their ranks."""
    order = np.argsort(keys)
    ranks, ordered = np.zeros(len(keys), np.int64), keys[order]
    ranks[order[1:]] = np.cumsum(ordered[1:] != ordered[:-1])
    del order, ordered
    return stable_order(ranks)


class _RunCursor(Cursor[Records]):
    """Of equal keys, an earlier run's come first."""

    def __init__(self, spool: Spool, starts: range, field: str) -> None:
        batches = _slices(spool, starts)
        super().__init__(batches, lambda records, row: (int(records[field][row]), starts.start))
        self.fewest_rows = starts.step  # Or the run with the fewest left would make each step tiny.

    def hold(self, batch: Records) -> None:
        self.rows = batch if self.rows is None else joined([self.rows, batch])


def _slices(spool: Spool, starts: range) -> Iterator[NDArray[Any]]:
    return (spool.read(start, min(start + starts.step, starts.stop)) for start in starts)
