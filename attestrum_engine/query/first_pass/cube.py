"""The weight of each combination of the main labels. Questions about only those read no file."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from attestrum_engine.composing.tally import Cells
from attestrum_engine.composing.vocabulary import Vocabulary

MOST_CELLS = 1 << 20


def _most_cells_among(rows: int) -> float:
    """In order of id, the first rows are a random sample, so they show early that it is no use.

    `MOST_CELLS` combinations give the most among them if all are equally common.
    """
    return max(MOST_CELLS // 8, MOST_CELLS * -math.expm1(-rows / MOST_CELLS))


def _narrowed(cells: Cells) -> Cells:
    """Most labels' codes fit a byte."""
    kinds = {name: np.min_scalar_type(codes.max()) for name, codes in cells.codes.items()}
    return replace(cells, codes={name: cells.codes[name].astype(kinds[name]) for name in kinds})


class CubeBuilder:
    """Gathers the first pass's cells, and gives up if the labels are too varied for a cube to help."""

    def __init__(self) -> None:
        self._parts: list[Cells] | None = []
        self._cells = 0

    def add(self, cells: Cells) -> None:
        if self._parts is None:
            return
        self._parts.append(_narrowed(cells))
        self._cells += len(cells.documents)
        if self._cells > 2 * len(self._parts[0].documents) + MOST_CELLS // 8:
            self._compact()

    def _compact(self) -> None:
        if self._parts:
            merged = Cells.merged(self._parts)
            self._cells = len(merged.documents)
            is_too_varied = self._cells > _most_cells_among(int(merged.documents.sum()))
            self._parts = None if is_too_varied else [_narrowed(merged)]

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
