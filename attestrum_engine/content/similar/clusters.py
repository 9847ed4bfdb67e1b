"""The columns `cluster` and `near_copies`."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from attestrum_engine.base.progress import Progress
from attestrum_engine.content.coverage import READ
from attestrum_engine.content.documents import States, numbers_where
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.similar.groups import Groups
from attestrum_engine.content.similar.linking import LEAST_SIMILARITY, Linking
from attestrum_engine.content.similar.run_sets import RunSets
from attestrum_engine.content.similar.signatures import MinHash, Signatures
from attestrum_engine.content.similar.verdicts import Verdicts
from attestrum_engine.content.values import Values
from attestrum_engine.manifest.ids import Indices, to_arrow
from attestrum_engine.manifest.schema import DIGEST
from attestrum_engine.store.tables import release

LARGEST_LISTED = 20
STEP = 1 << 16


class NearCopies(MinHash):
    name, version = "near copies", 1

    def __init__(self) -> None:
        super().__init__(LEAST_SIMILARITY)

    @property
    def parameters(self) -> Mapping[str, Any]:
        return {"least_similarity": float(LEAST_SIMILARITY), **super().parameters}

    def reduce(self, reader: Reader) -> Signatures:
        return _Clusters(self, reader)


class _Clusters(Signatures):
    def __init__(self, analysis: NearCopies, reader: Reader) -> None:
        super().__init__(analysis.bands)
        self._method, self._reader, self._documents = analysis.key, reader, reader.documents

    def finish(self, states: States, progress: Progress) -> Mapping[str, Any]:
        groups = self._groups(states, progress)
        sizes = np.zeros(len(states), np.int32)
        for _, roots in _with_roots(groups, states):
            np.add.at(sizes, roots, np.int32(1))
        clusters, copies = Values(len(states), DIGEST), Values(len(states), pa.int64())
        self.columns = {"cluster": clusters, "near_copies": copies}
        count = redundant = redundant_bytes = 0
        largest = np.zeros(0, np.int64)
        for numbers, roots in _with_roots(groups, states):
            clusters.put(numbers, to_arrow(self._documents.ids[roots]))
            copies.put(numbers, pa.array(sizes[roots] - 1, pa.int64()))
            firsts, others = numbers[sizes[numbers] > 1], numbers[numbers != roots]
            count, redundant = count + len(firsts), redundant + len(others)
            redundant_bytes += int(self._documents.sizes[others].sum())
            largest = np.append(largest, firsts)
            largest = largest[np.argsort(-sizes[largest], kind="stable")[:LARGEST_LISTED]]
            release(self._documents.ids, self._documents.sizes)
        return {
            "clusters": count,
            "documents": count + redundant,
            "redundant_documents": redundant,
            "redundant_bytes": redundant_bytes,
            "largest": [
                {
                    "cluster": self._documents.ids[root].tobytes().hex(),
                    "documents": int(sizes[root]),
                }
                for root in largest
            ],
        }

    def _groups(self, states: States, progress: Progress) -> Groups:
        sets = RunSets(self._reader, states)
        while True:
            read, verdicts = np.count_nonzero(states == READ), Verdicts(self._reader, self._method)
            groups = Linking(self, sets, verdicts, progress).groups()
            verdicts.keep()
            # One that the check found damaged must link nothing, and stand for no other.
            if np.count_nonzero(states == READ) == read:
                return groups


def _with_roots(groups: Groups, states: States) -> Iterator[tuple[Indices, Indices]]:
    """The documents that were read, in batches, each with the first of its group."""
    for numbers in numbers_where(states == READ, STEP):
        yield numbers, groups.roots(numbers)
