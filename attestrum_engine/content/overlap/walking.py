"""The compiled walk that counts how many words of each probe each document covers.

To take every document with every probe that shares a run would be their product in work. So
documents are sorted by their hits, which have the commonest runs first, and those whose hits start
alike share that work: it is a walk through a trie. A template is then laid on its 100,000 probes
once, and not once for each of a million documents.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.base.compiled import kernel
from attestrum_engine.content.overlap.probes import LENGTH_BITS, Counts, Layout
from attestrum_engine.content.overlap.table import Table, rows_of
from attestrum_engine.content.words import Bytes, Hashes, Offsets
from attestrum_engine.manifest.ids import Indices

BOILERPLATE_DOCUMENTS = 100

Shares = NDArray[np.float64]


class Best(NamedTuple):
    """For each probe."""

    covered: Counts
    """The most words that one document covers."""
    document: Indices
    """The least number among such documents."""
    documents: Indices
    """How many cover any."""


class Laid(NamedTuple):
    """The runs that are laid on the probes just now."""

    depths: Bytes
    """How many lie on each word."""
    covered: Counts
    """For each probe, its words on which any lies."""


class Spans(NamedTuple):
    """Neighbours in a walk that each hold half or more of a probe."""

    rows: Offsets
    """The probe, the first document and the number of them, for as many as there is room for."""
    found: Offsets
    """How many there are, as its only value."""


_State = tuple[Hashes, Layout, Laid, Best, Spans]


@kernel
def measure(
    table: Table,
    hits: Counts,
    offsets: NDArray[np.int32],
    shared: Offsets,
    steps: Offsets,
    holders: Bytes,
) -> None:
    """Fill in each document's `shared` first hits and its `steps`, and count the runs' `holders`."""
    hashes, buckets = table.hashes, table.buckets
    before = hits[:0]
    for document in range(len(shared)):
        own, same = hits[offsets[document] : offsets[document + 1]], 0
        while same < min(len(own), len(before)) and own[same] == before[same]:
            same += 1
        shared[document], before = same, own
        for run in own[same:]:
            start, stop = rows_of(hashes, buckets, hashes[run])
            steps[document] += stop - start
        for run in own:
            if holders[run] < BOILERPLATE_DOCUMENTS:
                holders[run] += 1


@kernel
def walk_through(
    state: _State,
    hits: Counts,
    offsets: Offsets,
    numbers: Indices,
    shared: Offsets,
    stack: Offsets,
    shares: Shares,
) -> None:
    """The stack holds the documents that laid the runs which still lie."""
    height = 0
    for document in range(len(numbers)):
        own = hits[offsets[document] : offsets[document + 1]]
        if len(own) > shared[document]:
            _lay(state, own[shared[document] :])
            stack[height] = document
            height += 1
        # Lift what the next document lacks. All documents since the one that laid it have it.
        depth = len(own)
        while depth > shared[document + 1]:
            first = stack[height - 1]
            lower = max(shared[first], shared[document + 1])
            least = numbers[first]
            for other in range(first, document + 1):
                least = min(least, numbers[other])
            share = _lift(state, own[lower:depth], least, first, document + 1 - first)
            for other in range(first, document + 1):
                shares[other] = max(shares[other], share)
            depth = lower
            if lower == shared[first]:
                height -= 1


@kernel
def _lay(state: _State, runs: Counts) -> None:
    hashes, (places, owners, _), (depths, covered), _, _ = state
    for run in runs:
        row = np.int64(run)
        while row < len(hashes) and hashes[row] == hashes[run]:
            start, gained = np.uint64(places[row] >> LENGTH_BITS), 0
            for word in range(start, start + np.uint64(places[row] % (1 << LENGTH_BITS))):
                gained += depths[word] == 0
                depths[word] += 1
            covered[owners[(start + np.uint64(3)) >> np.uint64(2)]] += gained
            row += 1


@kernel
def _lift(state: _State, runs: Counts, least: int, first: int, count: int) -> float:
    """Credit the `count` documents that have all the runs which lie, and return their best share.

    One that has further runs may cover more, but has been credited with that already.
    """
    hashes, (places, owners, words), (depths, covered), (most, holder, holders), (spans, found) = (
        state
    )
    share = 0.0
    for run in runs:
        row = np.int64(run)
        while row < len(hashes) and hashes[row] == hashes[run]:
            start, lost = np.uint64(places[row] >> LENGTH_BITS), 0
            probe = owners[(start + np.uint64(3)) >> np.uint64(2)]
            cover = covered[probe]
            if cover > most[probe] or (cover == most[probe] and least < holder[probe]):
                most[probe], holder[probe] = cover, least
            share = max(share, cover / words[probe])
            for word in range(start, start + np.uint64(places[row] % (1 << LENGTH_BITS))):
                depths[word] -= 1
                lost += depths[word] == 0
            covered[probe] = cover - lost
            if 2 * (cover - lost) < words[probe] <= 2 * cover:
                at = found[0]
                if at < len(spans):
                    spans[at, 0], spans[at, 1], spans[at, 2] = probe, first, count
                found[0] = at + 1
            if cover == lost:
                holders[probe] += count
            row += 1
    return share
