"""A segment's index: `ids` holds sorted 32-byte ids, and `places` a place and a size for each."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.base.names import SEGMENTS
from attestrum_engine.manifest import ids
from attestrum_engine.store.damage import Damaged, decoding
from attestrum_engine.store.tables import ID, find, read_rows, release

ENTRY = np.dtype([("place", "<u8"), ("size", "<u8")])
IDS_FILE, PLACES_FILE, CHECKSUMS_FILE = "ids", "places", "checksums"
STEP = 1 << 16
ERASED = ((1 << 64) - 1, 0)
"""The entry of a document that a purge has taken out."""

Entries = NDArray[np.void]


def segment_names(store: Path) -> list[str]:
    with suppress(Damaged), decoding(store / SEGMENTS):
        return sorted(name for name in os.listdir(store / SEGMENTS) if not name.startswith("."))
    return []


class Segment:
    """As much of a segment's index as is left. It may hold files open, so keep only a few."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        known, entries = _rows_left(folder / IDS_FILE, ID), _rows_left(folder / PLACES_FILE, ENTRY)
        self.ids: ids.Ids = known[: len(entries)]
        self.entries: Entries = entries[: len(known)]
        self.is_whole = len(known) == len(entries) > 0

    def matches(self, wanted: ids.Ids) -> Iterator[tuple[ids.Indices, Entries]]:
        """Step by step: the positions of the sorted `wanted` ids that are here, and their entries."""
        for candidates in self._candidates(wanted):
            positions, found = find(self.ids, wanted[candidates])
            if found.any():
                here, entries = candidates[found], self.entries[positions[found]]
                if (gone := is_erased(entries)).any():
                    here, entries = here[~gone], entries[~gone]
                if len(here):
                    yield here, entries

    def _candidates(self, wanted: ids.Ids) -> Iterator[ids.Indices]:
        """Batches of the positions in `wanted` that are worth looking up."""
        if len(wanted) <= 4 * len(self.ids):
            for start in range(0, len(wanted), STEP):
                yield np.arange(start, min(start + STEP, len(wanted)))
            return
        # A small segment must cost little, however much is wanted.
        # Each step reaches into only a share of the wanted ids, which may be a mapped file.
        step = min(STEP, max(64, 16 * STEP * len(self.ids) // len(wanted)))
        for start in range(0, len(self.ids), step):
            positions, found = find(wanted, self.ids[start : start + step])
            release(wanted)
            yield positions[found]

    def checksums(self) -> dict[str, str]:
        """The checksums by file name. A segment that release 0.1.0 wrote has none."""
        path = self.folder / CHECKSUMS_FILE
        with suppress(Damaged), decoding(path):
            return {name: value for value, name in map(str.split, path.read_text().splitlines())}
        return {}


def is_erased(entries: Entries) -> ids.Mask:
    erased: ids.Mask = (entries["place"] == ERASED[0]) & (entries["size"] == ERASED[1])
    return erased


def checksum_lines(checksums: dict[str, str]) -> bytes:
    return "".join(f"{value}  {name}\n" for name, value in checksums.items()).encode()


def _rows_left(path: Path, dtype: np.dtype[Any]) -> NDArray[Any]:
    with suppress(Damaged), decoding(path):
        return read_rows(path, dtype)
    return np.empty(0, dtype)
