"""Exact counts of rows and bytes, by label and by combination of labels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.composing.vocabulary import Codes, Label, Vocabulary

Amounts = NDArray[np.int64]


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
        # Sorting is NumPy's quickest way to group, and quicker still when the row rides in the key.
        row_bits = len(sizes).bit_length()
        key, span = np.zeros(len(sizes), np.int64), 1
        for column in codes.values():
            width = int(column.max()) + 1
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
        return cls(
            {name: column.take(examples) for name, column in codes.items()},
            np.diff(starts, append=len(rows))
            if documents is None
            else np.add.reduceat(documents[rows], starts),
            np.add.reduceat(sizes.take(rows), starts),
        )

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

    def add(self, cells: Cells) -> None:
        included = cells.codes["included"] - 1
        for name, codes in cells.codes.items():
            missing = 2 * len(self._vocabularies[name].labels) - self._totals[name].shape[1]
            if missing:
                self._totals[name] = np.pad(self._totals[name], ((0, 0), (0, missing)))
            slots = 2 * codes + included
            np.add.at(self._totals[name][0], slots, cells.documents)
            np.add.at(self._totals[name][1], slots, cells.bytes)

    def distribution(self, *, excluded_too: bool) -> Distribution:
        lenses: dict[str, Mapping[Label, Weight]] = {}
        for name, totals in self._totals.items():
            counts, sizes = (totals[:, 1::2] + excluded_too * totals[:, ::2]).tolist()
            labelled = zip(self._vocabularies[name].labels, counts, sizes, strict=False)
            lenses[name] = {label: Weight(count, size) for label, count, size in labelled if count}
        return Distribution(
            Weight(*map(sum, zip(*lenses["included"].values(), strict=True))), lenses
        )
