"""The table of the probes' runs, and finding them in texts.

A run is known by its first row in the table. A text's hits are the distinct runs that it has, with
those that many probes share in front.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy import uint64
from numpy.typing import NDArray

from attestrum_engine.base.compiled import kernel
from attestrum_engine.content.words import RUN_BASE, Hashes, HashLists, Offsets

RUN_WORDS = 13
FEWEST_WORDS = 5

_SHIFT = uint64(13)
"""An opening's hash moves this far for each word, so that it forgets all but the last five."""
_CACHED_CELLS = 1 << 16
_RARITY_BITS, _ROW_BITS = 5, 32


class Table(NamedTuple):
    hashes: Hashes
    """Sorted, with a row for each time that a run occurs in a probe."""
    buckets: NDArray[np.uint32]
    """The first row of each of some equal ranges of hashes, and the end of the last."""
    openings: Hashes
    """A Bloom filter of each run's first `FEWEST_WORDS`, which is all that most words meet."""
    runs: Hashes
    """A Bloom filter of the runs."""
    lengths: Offsets
    """Those that runs have, in rising order."""

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in self)


def openings_at(words: Hashes, starts: Offsets) -> Hashes:
    openings = words[starts]
    for later in range(1, FEWEST_WORDS):
        openings = (openings << _SHIFT) + words[later:][starts]
    return openings


def table_of(hashes: Hashes, openings: Iterable[Hashes], lengths: Collection[int]) -> Table:
    count = len(hashes) // 8 + 1
    # The least hash that `_scaled` puts into each bucket.
    least = ((np.arange(count, dtype=uint64) << uint64(32)) + uint64(count - 1)) // uint64(count)
    buckets = np.full(count + 1, len(hashes), np.uint32)
    buckets[:-1] = np.searchsorted(hashes, least << uint64(32))
    blooms = _bloom(openings, len(hashes)), _bloom([hashes], len(hashes))
    return Table(hashes, buckets, *blooms, np.array(sorted(lengths), np.int64))


def _bloom(batches: Iterable[Hashes], keys: int) -> Hashes:
    """It has 32 bits for each key while that fits a processor's cache, and never under 8."""
    bloom = np.zeros(max(min(keys // 2, _CACHED_CELLS), keys // 8) + 1, uint64)
    for batch in batches:
        batch = batch.view()
        batch.flags.writeable = False  # Or the kernel would be compiled for both kinds of array.
        _add_to_bloom(bloom, batch)
    return bloom


def hits_of(table: Table, words: HashLists) -> pa.BinaryArray:
    """Each text's hits, as 32-bit numbers."""
    hits, ends = _hits(table, words, _none_seen(table))
    return _as_binary(hits.data, ends)


def hits_of_long(table: Table, pieces: Iterable[Hashes]) -> pa.BinaryArray:
    """Of one text, whose words come in pieces. Few are so long, so their order hardly matters."""
    seen, hits, words = _none_seen(table), bytearray(), np.empty(0, uint64)
    for piece in pieces:
        words = np.concatenate([words[1 - RUN_WORDS :], piece])
        hits += _hits(table, HashLists(words, np.array([0, len(words)])), seen)[0].data
    return _as_binary(memoryview(hits), np.array([0, len(hits) // 4]))


def _none_seen(table: Table) -> Hashes:
    return np.zeros(len(table.hashes) // 64 + 1, uint64)


def _hits(table: Table, words: HashLists, seen: Hashes) -> tuple[NDArray[np.uint32], Offsets]:
    most = np.minimum(words.lengths * len(table.lengths), len(table.hashes)).sum()
    keys, ends = np.empty(most, uint64), np.zeros(len(words.offsets), np.int64)
    _find(table, words.hashes, words.offsets, seen, keys, ends)
    keys = keys[: ends[-1]]
    keys.sort()
    return keys.astype(np.uint32), ends


def _as_binary(hits: memoryview, ends: Offsets) -> pa.BinaryArray:
    buffers = [None, pa.py_buffer((ends * 4).astype(np.int32)), pa.py_buffer(hits)]
    return pa.Array.from_buffers(pa.binary(), len(ends) - 1, buffers)


@kernel
def _scaled(run: uint64, count: int) -> uint64:
    return (run >> uint64(32)) * uint64(count) >> uint64(32)


@kernel
def _bloom_bits(run: uint64) -> uint64:
    one, low = uint64(1), uint64(63)
    first, second, third = run >> uint64(20), run >> uint64(26), run >> uint64(32)
    return one << (first & low) | one << (second & low) | one << (third & low)


@kernel
def _add_to_bloom(bloom: Hashes, runs: Hashes) -> None:
    for run in runs:
        bloom[_scaled(run, len(bloom))] |= _bloom_bits(run)


@kernel
def rows_of(hashes: Hashes, buckets: NDArray[np.uint32], run: uint64) -> tuple[int, int]:
    """Where the run's rows start and stop. There are none if no probe has it."""
    bucket = _scaled(run, len(buckets) - 1)
    start, end = np.int64(buckets[bucket]), np.int64(buckets[bucket + uint64(1)])
    above = end
    while start < above:
        middle = (start + above) >> 1
        if hashes[middle] < run:
            start = middle + 1
        else:
            above = middle
    stop = start
    while stop < end:
        middle = (stop + end) >> 1
        if hashes[middle] == run:
            stop = middle + 1
        else:
            end = middle
    return int(start), int(stop)


@kernel
def _rarity(rows: int) -> int:
    """It falls by one each time that the rows double, so the commonest runs sort first."""
    rarity = (1 << _RARITY_BITS) - 1
    while rows:
        rarity, rows = rarity - 1, rows >> 1
    return rarity


@kernel
def _find(
    table: Table,
    words: Hashes,
    offsets: Offsets,
    seen: Hashes,
    keys: Hashes,
    ends: Offsets,
) -> None:
    """Fill `keys` with one for each hit: the text, the run's rarity and its row, in sorting order.

    `seen` has a bit for each run that this text has had. It is cleared before each next text.
    """
    hashes, buckets, openings, runs, lengths = table
    one, count = uint64(1), 0
    for text in range(len(offsets) - 1):
        for key in keys[ends[max(0, text - 1)] : count]:
            seen[(key & uint64(0xFFFFFFFF)) >> uint64(6)] = 0
        own, opening = words[offsets[text] : offsets[text + 1]], uint64(0)
        for word in own[: FEWEST_WORDS - 1]:
            opening = (opening << _SHIFT) + word
        last_words = own[FEWEST_WORDS - 1 :]  # Of each opening.
        for at in range(len(last_words)):
            opening = (opening << _SHIFT) + last_words[at]
            if _bloom_bits(opening) & ~openings[_scaled(opening, len(openings))]:
                continue
            run, end = uint64(0), at
            for length in lengths:
                if at + length > len(own):
                    break
                while end < at + length:
                    run, end = run * RUN_BASE + own[end], end + 1
                if _bloom_bits(run) & ~runs[_scaled(run, len(runs))]:
                    continue
                start, stop = rows_of(hashes, buckets, run)
                if start == stop or seen[start >> 6] >> uint64(start & 63) & one:
                    continue
                seen[start >> 6] |= one << uint64(start & 63)
                keys[count] = (text << _RARITY_BITS | _rarity(stop - start)) << _ROW_BITS | start
                count += 1
        ends[text + 1] = count
