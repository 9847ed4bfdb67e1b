"""A segment's index: `ids` holds sorted 32-byte ids, and `places` a place and a size for each."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.errors import InputError
from attestrum_engine.manifest import ids

ENTRY = np.dtype([("place", "<u8"), ("size", "<u8")])
IDS_FILE, PLACES_FILE = "ids", "places"


class Segment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self._ids: ids.Ids = np.asarray(np.memmap(folder / IDS_FILE, np.uint8, "r")).reshape(
                -1, 32
            )
            self.entries: NDArray[np.void] = np.memmap(
                folder / PLACES_FILE, ENTRY, "r", shape=len(self._ids)
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"{folder}: its index is damaged. Remove the folder, and seal again."
            ) from error

    def find(self, wanted: ids.Ids) -> tuple[ids.Indices, ids.Mask]:
        """Each id's position in the index, and whether it really is there."""
        known = ids.keys(self._ids)
        positions = np.minimum(np.searchsorted(known, ids.keys(wanted)), len(known) - 1)
        return positions, known[positions] == ids.keys(wanted)

    def ids_at(self, positions: ids.Indices) -> list[bytes]:
        return list(self._ids[positions].view("V32")[:, 0].tolist())
