"""The first pass over any number of versions, or what the index has kept of it."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from attestrum_engine.base.index import Index
from attestrum_engine.base.progress import Progress
from attestrum_engine.manifest.arrays import release_unused_memory
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.first_pass.comparison import Comparison
from attestrum_engine.query.first_pass.known import FirstPass
from attestrum_engine.query.first_pass.snapshot import Snapshot


class Versions:
    """A snapshot of each, oldest first, and a comparison of each with the next."""

    def __init__(self, manifests: Sequence[Manifest], index: Index, progress: Progress) -> None:
        self._index = index
        self.is_fresh = True
        """Whether none of it was read from the index."""
        self.comparisons = [self._compared(*pair, progress) for pair in pairwise(manifests)]
        if self.comparisons:
            self.snapshots = [self.comparisons[0].old, *(one.new for one in self.comparisons)]
        else:
            self.snapshots = [self._snapshot(manifests[0], progress)]
        release_unused_memory()

    def sides(self) -> list[FirstPass]:
        """Of the last two versions, or of the only one."""
        if not self.comparisons:
            return [FirstPass(self.snapshots[0].copies, self.snapshots[0].cube)]
        last = self.comparisons[-1]
        return [
            FirstPass(snapshot.copies, snapshot.cube, changes, last.label_sets)
            for snapshot, changes in zip(self.snapshots[-2:], last.changes, strict=True)
        ]

    def _snapshot(self, manifest: Manifest, progress: Progress) -> Snapshot:
        def load(pieces: Iterator[bytes]) -> Snapshot:
            self.is_fresh = False
            return Snapshot.load(manifest, pieces)

        work_out = partial(Snapshot.of, manifest, progress)
        return self._index.about(manifest).kept("snapshot", work_out, Snapshot.dump, load)

    def _compared(self, old: Manifest, new: Manifest, progress: Progress) -> Comparison:
        def work_out() -> Comparison:
            indexes = [self._index.about(one) for one in (old, new)]
            comparison = Comparison.of(old, new, progress)
            for index, snapshot in zip(indexes, (comparison.old, comparison.new), strict=True):
                index.write("snapshot", snapshot.dump())
            return comparison

        def load(pieces: Iterator[bytes]) -> Comparison:
            self.is_fresh = False
            return Comparison.load(old, new, pieces)

        return self._index.about(old, new).kept("comparison", work_out, Comparison.dump, load)
