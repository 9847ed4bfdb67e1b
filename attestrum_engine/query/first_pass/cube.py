"""The weight of each combination of the main labels. Questions about only those read no file."""

from collections.abc import Mapping

import polars as pl

from attestrum_engine.composing.tally import Cells
from attestrum_engine.composing.vocabulary import Vocabulary

MOST_CELLS = 1 << 20


class CubeBuilder:
    """Gathers the first pass's cells, and gives up if the labels are too varied for a cube to help."""

    def __init__(self) -> None:
        self._parts: list[Cells] | None = []
        self._cells = 0

    def add(self, cells: Cells) -> None:
        if self._parts is None:
            return
        self._parts.append(cells)
        self._cells += len(cells.documents)
        if self._cells > 2 * len(self._parts[0].documents) + MOST_CELLS // 8:
            self._compact()

    def _compact(self) -> None:
        if self._parts:
            merged = Cells.merged(self._parts)
            self._cells = len(merged.documents)
            self._parts = [merged] if self._cells <= MOST_CELLS else None

    def frame(self, vocabularies: Mapping[str, Vocabulary]) -> pl.DataFrame | None:
        self._compact()
        if not self._parts or any(one.is_abridged for one in vocabularies.values()):
            return None
        (cells,) = self._parts
        labels = [
            pl.Series(
                name, vocabularies[name].labels, pl.Boolean if name == "included" else pl.String
            ).gather(codes)
            for name, codes in cells.codes.items()
        ]
        return pl.DataFrame(
            [*labels, pl.Series("documents", cells.documents), pl.Series("bytes", cells.bytes)]
        )
