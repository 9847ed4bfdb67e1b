"""Reading many documents in the order that opens each pack, and decodes each batch, once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from attestrum_engine.manifest import ids
from attestrum_engine.store.damage import Damaged
from attestrum_engine.store.packs import BATCH_SHIFT, PIECE_BYTES, Pack, pack_path, split
from attestrum_engine.store.segment import ENTRY, Entries

Pieces = Callable[[], Iterator[bytes]]
"""Reads a document that may be too large for memory. It may raise `Damaged`."""


class Batch(NamedTuple):
    """Documents as they are stored, not yet checked against their ids."""

    positions: ids.Indices
    """Where each stands among the wanted ids."""
    contents: list[bytes] | list[Pieces]


def batches(segment: Path, matches: Iterable[tuple[ids.Indices, Entries]]) -> Iterator[Batch]:
    """The content of a segment's `matches`. What damage has made unreadable is left out."""
    positions, entries = _in_pack_order(matches)
    if not len(positions):
        return
    starts = np.flatnonzero(np.diff(entries["place"] >> BATCH_SHIFT)) + 1
    opened, pack = -1, None
    for start, stop in pairwise([0, *starts.tolist(), len(positions)]):
        some, places = entries[start:stop], entries["place"][start:stop]
        number, batch, _ = split(int(places[0]))
        with suppress(Damaged):
            if number != opened:
                opened, pack = number, None
                pack = Pack(pack_path(segment, number))
            if pack is None:
                continue
            if some["size"].max() > PIECE_BYTES:
                readers: list[Pieces] = [partial(pack.pieces, *entry) for entry in some.tolist()]
                yield Batch(positions[start:stop], readers)
                continue
            contents, rows = pack.batch(batch), places % (1 << BATCH_SHIFT)
            exists = rows < len(contents)
            yield Batch(
                positions[start:stop][exists], [contents[row] for row in rows[exists].tolist()]
            )


def _in_pack_order(matches: Iterable[tuple[ids.Indices, Entries]]) -> tuple[ids.Indices, Entries]:
    steps = [(np.empty(0, np.int64), np.empty(0, ENTRY)), *matches]
    positions, entries = (np.concatenate(column) for column in zip(*steps, strict=True))
    del steps
    order = np.argsort(entries["place"])
    return positions.take(order), entries.take(order)
