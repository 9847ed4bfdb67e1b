"""Exact counts of rows and bytes, by label and by combination of labels."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.composing.vocabulary import Codes, Label, Vocabulary

Amounts = NDArray[np.int64]

SLOTS_FOR_A_ROW = 4
"""With more combinations of labels than this for each row, sorting is quicker than counting."""


class Weight(NamedTuple):
    documents: int = 0
    bytes: int = 0

    def plus(self, other: "Weight") -> "Weight":
        return Weight(self.documents + other.documents, self.bytes + other.bytes)

    def minus(self, other: "Weight") -> "Weight":
        return Weight(self.documents - other.documents, self.bytes - other.bytes)


def share(part: int, whole: int) -> float:
    """`part / whole` to six places, with halves rounded up as the Rust tool rounds them."""
    scaled = float(part) / float(whole) * 1e6 if whole else 0.0
    floor = math.floor(scaled)
    return (floor + (scaled - floor >= 0.5)) / 1e6


@dataclass(frozen=True)
class Distribution:
    """Some rows, split by each lens. The label None holds the rows that declare none."""

    total: Weight
    lenses: Mapping[str, Mapping[Label, Weight]]

    def labelled(self, lens: str) -> Weight:
        return self.total.minus(self.lenses[lens].get(None, Weight()))

    def buckets(self, lens: str, unspecified: str) -> dict[str, Weight]:
        """The lens with None under a name, which a label of the same text then shares."""
        buckets = {
            str(label): weight for label, weight in self.lenses[lens].items() if label is not None
        }
        if None in self.lenses[lens]:
            buckets[unspecified] = self.lenses[lens][None].plus(buckets.get(unspecified, Weight()))
        return buckets


@dataclass(frozen=True)
class Cells:
    """The distinct combinations of labels among some rows, and how much each one weighs."""

    codes: Mapping[str, Codes]
    documents: Amounts
    bytes: Amounts

    @classmethod
    def of(cls, codes: Mapping[str, Codes], documents: Amounts | None, sizes: Amounts) -> Self:
        """Group rows, or cells that stand for `documents` rows each."""
        widths = [int(column.max()) + 1 for column in codes.values()]
        if math.prod(widths) <= SLOTS_FOR_A_ROW * len(sizes):
            return cls._counted(codes, widths, documents, sizes)
        return cls._sorted(codes, widths, documents, sizes)

    @classmethod
    def _counted(
        cls,
        codes: Mapping[str, Codes],
        widths: list[int],
        documents: Amounts | None,
        sizes: Amounts,
    ) -> Self:
        """With a slot for every combination that the labels could make."""
        slots = np.zeros(len(sizes), np.int32)
        for column, width in zip(codes.values(), widths, strict=True):
            slots *= width
            slots += column
        slots = slots.astype(np.intp)
        counts, totals = np.zeros((2, math.prod(widths)), np.int64)
        np.add.at(counts, slots, 1 if documents is None else documents)
        np.add.at(totals, slots, sizes)
        used = np.flatnonzero(counts > 0)
        labels = (column.astype(np.int32) for column in np.unravel_index(used, widths))
        return cls(dict(zip(codes, labels, strict=True)), counts[used], totals[used])

    @classmethod
    def _sorted(
        cls,
        codes: Mapping[str, Codes],
        widths: list[int],
        documents: Amounts | None,
        sizes: Amounts,
    ) -> Self:
        # A plain sort is quicker than `argsort`, so each row's number rides in its key.
        row_bits = len(sizes).bit_length()
        key, span = np.zeros(len(sizes), np.int64), 1
        for column, width in zip(codes.values(), widths, strict=True):
            if (span * width) >> (63 - row_bits):
                distinct, key = np.unique(key, return_inverse=True)
                span = len(distinct)
            key *= width
            key += column
            span *= width
        key <<= row_bits
        key |= np.arange(len(key))
        key.sort()
        rows = key & ((1 << row_bits) - 1)
        key >>= row_bits
        starts = np.flatnonzero(np.append(True, key[1:] != key[:-1]))
        examples = rows.take(starts)
        if documents is None:
            counts = np.diff(starts, append=len(rows))
        else:
            counts = np.add.reduceat(documents[rows], starts)
        labels = {name: column.take(examples) for name, column in codes.items()}
        return cls(labels, counts, np.add.reduceat(sizes.take(rows), starts))

    @classmethod
    def merged(cls, parts: Sequence["Cells"]) -> Self:
        return cls.of(
            {name: np.concatenate([part.codes[name] for part in parts]) for name in parts[0].codes},
            np.concatenate([part.documents for part in parts]),
            np.concatenate([part.bytes for part in parts]),
        )


class Tally:
    """Running totals for each label, with included and excluded rows kept apart."""

    def __init__(self, vocabularies: Mapping[str, Vocabulary]) -> None:
        self._vocabularies = vocabularies
        self._totals = {name: np.zeros((2, 0), np.int64) for name in vocabularies}
        """Rows, then bytes. Label n has the slots 2n, if excluded, and 2n + 1."""

    def add_rows(self, codes: Mapping[str, Codes], sizes: Amounts) -> None:
        """A few labels at a time: their combinations can be counted, where all would be sorted."""
        for names in self._groups(most_combinations=len(sizes) // 3):
            group = {name: codes[name] for name in (*names, "included")}
            if len(names) > 1:
                self.add(Cells.of(group, None, sizes), names)
            else:
                self.add(Cells(group, np.ones(len(sizes), np.int64), sizes), names)

    def _groups(self, most_combinations: int) -> Iterator[list[str]]:
        widths = {name: len(vocabulary.labels) for name, vocabulary in self._vocabularies.items()}
        group: list[str] = []
        for name in sorted(widths, key=widths.__getitem__):
            if group and math.prod(widths[one] for one in (*group, name)) > most_combinations:
                yield group
                group = []
            group.append(name)
        yield group

    def add(self, cells: Cells, names: Iterable[str]) -> None:
        included = cells.codes["included"] - 1
        for name in names:
            missing = 2 * len(self._vocabularies[name].labels) - self._totals[name].shape[1]
            if missing:
                self._totals[name] = np.pad(self._totals[name], ((0, 0), (0, missing)))
            slots = 2 * cells.codes[name] + included
            np.add.at(self._totals[name][0], slots, cells.documents)
            np.add.at(self._totals[name][1], slots, cells.bytes)

    def distribution(self, *, excluded_too: bool) -> Distribution:
        lenses: dict[str, Mapping[Label, Weight]] = {}
        for name, totals in self._totals.items():
            excluded, included = totals[:, ::2], totals[:, 1::2]
            counts, sizes = (included + excluded if excluded_too else included).tolist()
            labelled = zip(self._vocabularies[name].labels, counts, sizes, strict=False)
            lenses[name] = {label: Weight(count, size) for label, count, size in labelled if count}
        return Distribution(reduce(Weight.plus, lenses["included"].values(), Weight()), lenses)
