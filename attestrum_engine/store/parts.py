"""Cutting the wanted copies into parts. An index is in order of id, and a pack is not."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, pairwise
from operator import itemgetter
from pathlib import Path

import numpy as np

from attestrum_engine.base.sorting import joined, sorted_records
from attestrum_engine.manifest import ids
from attestrum_engine.store.bulk import COPY, SPAN_SHIFT, Copies, LoosePart, PackPart, Part
from attestrum_engine.store.packs import PIECE_BYTES
from attestrum_engine.store.segment import Entries

SORTED_AT_ONCE = 1 << 19
PART_BYTES = 1 << 25
LOOSE_PART_FILES = 1000
_ROW_BYTES = 256  # What reading a document takes besides its content.


def pack_parts(
    segment: Path, wanted: ids.Ids, matches: Iterable[tuple[ids.Indices, Entries]]
) -> Iterator[Part]:
    """The parts that hold the matches, in pack order. All matches are taken before the first."""
    found = (_copies(wanted, positions, entries) for positions, entries in matches)
    for span in _by_span(sorted_records(found, "place", SORTED_AT_ONCE)):
        for copies in _by_size(span, PART_BYTES):
            yield PackPart(segment, copies)


def loose_parts(store: Path, wanted: ids.Ids, sizes: Iterable[tuple[int, int]]) -> Iterator[Part]:
    """The parts for the Rust tool's files. `sizes` has each one's position in `wanted`, and size."""
    sizes = iter(sizes)
    while some := list(islice(sizes, LOOSE_PART_FILES)):
        files = np.zeros(len(some), COPY)
        files["position"], files["size"] = zip(*some, strict=True)
        files["id"] = wanted[files["position"]]
        for copies in _by_size(files, PIECE_BYTES):
            yield LoosePart(store, copies)


def _copies(wanted: ids.Ids, positions: ids.Indices, entries: Entries) -> Copies:
    copies = np.empty(len(positions), COPY)
    copies["place"], copies["size"] = entries["place"], entries["size"]
    copies["position"], copies["id"] = positions, wanted.take(positions, 0)
    return copies


def _by_span(batches: Iterable[Copies]) -> Iterator[Copies]:
    """All the copies in each span, from batches in order of place."""
    for _, pieces in groupby(chain.from_iterable(map(_spans, batches)), key=itemgetter(0)):
        yield joined([copies for _, copies in pieces])


def _spans(run: Copies) -> Iterator[tuple[int, Copies]]:
    spans = run["place"] >> SPAN_SHIFT
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(spans)) + 1).tolist(), len(run)]):
        yield int(spans[start]), run[start:stop]


def _by_size(copies: Copies, most_bytes: int) -> list[Copies]:
    """The copies in groups of about `most_bytes`. A large document counts as one piece."""
    sizes = np.minimum(copies["size"], PIECE_BYTES) + _ROW_BYTES
    return np.split(copies, np.flatnonzero(np.diff(np.cumsum(sizes) // most_bytes)) + 1)
