"""Connected groups of documents: a union-find in which a group's root is its least member."""

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.base.compiled import kernel
from attestrum_engine.content.similar.buckets import Pairs
from attestrum_engine.manifest.ids import Indices


class Groups:
    def __init__(self, documents: int) -> None:
        self._parents = np.arange(documents, dtype=np.int32)

    def roots(self, numbers: Indices) -> Indices:
        roots = numbers.astype(np.int64)
        _to_roots(self._parents, roots)
        return roots

    def apart(self, pairs: Pairs) -> Pairs:
        """The pairs whose documents are not in one group yet."""
        differ = self.roots(pairs[0]) != self.roots(pairs[1])
        return pairs[0][differ], pairs[1][differ]

    def join(self, pairs: Pairs) -> None:
        _join(self._parents, *pairs)


@kernel
def _root(parents: NDArray[np.int32], number: int) -> int:
    while parents[number] != number:
        parents[number] = parents[parents[number]]
        number = parents[number]
    return number


@kernel
def _to_roots(parents: NDArray[np.int32], numbers: Indices) -> None:
    for at in range(len(numbers)):
        numbers[at] = _root(parents, numbers[at])


@kernel
def _join(parents: NDArray[np.int32], left: Indices, right: Indices) -> None:
    for at in range(len(left)):
        one, other = _root(parents, left[at]), _root(parents, right[at])
        parents[max(one, other)] = min(one, other)
