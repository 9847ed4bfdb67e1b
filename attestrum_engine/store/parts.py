"""Cutting the wanted copies into parts. An index is in order of id, and a pack is not."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np

from attestrum_engine.base.errors import writing
from attestrum_engine.manifest import ids
from attestrum_engine.store.bulk import COPY, Copies, LoosePart, PackPart, Part
from attestrum_engine.store.packs import BATCH_SHIFT, PIECE_BYTES
from attestrum_engine.store.segment import Entries

SORTED_AT_ONCE = 1 << 19
SPAN_SHIFT = BATCH_SHIFT + 5
"""A part lies within one span of 32 batches, so it stays the same as other documents come and go."""
PART_BYTES = 1 << 25
LOOSE_PART_FILES = 1000
_ROW_BYTES = 256  # What reading a document takes besides its content.


def pack_parts(
    segment: Path, wanted: ids.Ids, matches: Iterable[tuple[ids.Indices, Entries]]
) -> Iterator[Part]:
    """In pack order. All `matches` are taken before the first part is given."""
    for span in _by_span(_sorted_runs(wanted, matches)):
        for copies in _by_size(span, PART_BYTES):
            yield PackPart(segment, copies)


def loose_parts(store: Path, wanted: ids.Ids, sizes: Iterable[tuple[int, int]]) -> Iterator[Part]:
    """`sizes` gives the position of each id that has a file, and that file's size."""
    sizes = iter(sizes)
    while some := list(islice(sizes, LOOSE_PART_FILES)):
        files = np.zeros(len(some), COPY)
        files["position"], files["size"] = zip(*some, strict=True)
        files["id"] = wanted[files["position"]]
        for copies in _by_size(files, PIECE_BYTES):
            yield LoosePart(store, copies)


def _sorted_runs(
    wanted: ids.Ids, matches: Iterable[tuple[ids.Indices, Entries]]
) -> Iterator[Copies]:
    steps: list[Copies] = []
    for positions, entries in matches:
        copies = np.empty(len(positions), COPY)
        copies["place"], copies["size"] = entries["place"], entries["size"]
        copies["position"], copies["id"] = positions, wanted.take(positions, 0)
        if len(copies):
            steps.append(copies)
        if sum(map(len, steps)) >= SORTED_AT_ONCE:
            yield _drain_sorted(steps)
    if steps:
        yield _drain_sorted(steps)


def _drain_sorted(steps: list[Copies]) -> Copies:
    copies = np.frombuffer(b"".join(step.data for step in steps), COPY)
    steps.clear()
    return copies.take(np.argsort(copies["place"]))


def _by_span(runs: Iterator[Copies]) -> Iterator[Copies]:
    """The copies in each span, in order of place. Where there are many, they wait in a file."""
    first = next(runs, None)
    if first is None:
        return
    if len(first) < SORTED_AT_ONCE:
        yield from (copies for _, copies in _spans(first))
        return
    runs = chain(iter([first]), runs)
    del first
    with writing(tempfile.gettempdir()), tempfile.TemporaryFile() as file:
        extents = defaultdict[int, list[tuple[int, int]]](list)
        for span, copies in chain.from_iterable(map(_spans, runs)):
            extents[span].append((file.tell(), copies.nbytes))
            file.write(copies.data)
        del copies
        for span in sorted(extents):
            steps = []
            for start, size in extents.pop(span):
                file.seek(start)
                steps.append(np.frombuffer(file.read(size), COPY))
            yield _drain_sorted(steps)


def _spans(run: Copies) -> Iterator[tuple[int, Copies]]:
    spans = run["place"] >> SPAN_SHIFT
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(spans)) + 1).tolist(), len(run)]):
        yield int(spans[start]), run[start:stop]


def _by_size(copies: Copies, most_bytes: int) -> list[Copies]:
    """A large document counts as one piece, since no more of it is in memory at once."""
    sizes = np.minimum(copies["size"], PIECE_BYTES) + _ROW_BYTES
    return np.split(copies, np.flatnonzero(np.diff(np.cumsum(sizes) // most_bytes)) + 1)
