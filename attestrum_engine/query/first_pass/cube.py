"""The weight of each combination of the main labels. Questions about only those read no file."""

import math
from collections.abc import Iterator, Mapping
from functools import reduce

import numpy as np
import polars as pl

from attestrum_engine.composing.tally import Cells
from attestrum_engine.composing.vocabulary import Vocabulary

MOST_CELLS = 1 << 20
PARTITIONS = 4


def _most_cells_among(rows: int) -> float:
    """How many combinations the first rows may have, if all rows are to have `MOST_CELLS` at most.

    In order of id they are a random sample, which has the most if all are equally common.
    """
    return max(MOST_CELLS // 8, MOST_CELLS * -math.expm1(-rows / MOST_CELLS))


def _split(cells: Cells) -> Iterator[Cells]:
    """Into `PARTITIONS`, by their labels alone. Most labels' codes then fit a byte."""
    numbers = reduce(np.add, cells.codes.values()) % PARTITIONS
    narrow = {name: one.astype(np.min_scalar_type(one.max())) for name, one in cells.codes.items()}
    for number in range(PARTITIONS):
        own = np.flatnonzero(numbers == number)
        codes = {name: one.take(own) for name, one in narrow.items()}
        yield Cells(codes, cells.documents.take(own), cells.bytes.take(own))


class CubeBuilder:
    """Gathers the first pass's cells, and gives up if the labels are too varied for a cube to help."""

    def __init__(self) -> None:
        self._partitions: list[list[Cells]] = [[] for _ in range(PARTITIONS)]
        """Merging takes several times the memory of what is merged, so each is merged alone."""
        self._cells = self._merged_cells = 0

    def add(self, cells: Cells) -> None:
        if not self._partitions:
            return
        for parts, part in zip(self._partitions, _split(cells), strict=True):
            if len(part.documents):
                parts.append(part)
        self._cells += len(cells.documents)
        if self._cells > 2 * self._merged_cells + MOST_CELLS // 8:
            self._compact()

    def _compact(self) -> list[Cells]:
        for parts in filter(None, self._partitions):
            parts[:] = [Cells.merged(parts)]
        merged = [parts[0] for parts in self._partitions if parts]
        self._cells = self._merged_cells = sum(len(one.documents) for one in merged)
        if self._cells > _most_cells_among(sum(int(one.documents.sum()) for one in merged)):
            self._partitions = []
            return []
        return merged

    def frame(self, vocabularies: Mapping[str, Vocabulary]) -> pl.DataFrame | None:
        merged = self._compact()
        if not merged or any(one.is_abridged for one in vocabularies.values()):
            return None
        labels = [
            pl.Series(
                name, vocabularies[name].labels, pl.Boolean if name == "included" else pl.String
            ).gather(np.concatenate([one.codes[name] for one in merged]))
            for name in merged[0].codes
        ]
        return pl.DataFrame(labels).with_columns(
            documents=np.concatenate([one.documents for one in merged]),
            bytes=np.concatenate([one.bytes for one in merged]),
        )
