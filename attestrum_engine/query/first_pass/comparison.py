"""Two snapshots, with what became of each document. It is complete when it is made."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import msgspec
import numpy as np
import polars as pl

from attestrum_engine.base.index import frame_bytes, frame_from
from attestrum_engine.base.names import CHANGES, COMPARED_LABELS, DIFF_LENSES
from attestrum_engine.base.progress import Progress
from attestrum_engine.composing.composition import NewScan, Scan, vocabularies_for
from attestrum_engine.composing.vocabulary import Codes, Vocabulary
from attestrum_engine.diffing.delta import ALSO_COMPARED, Diff, compare
from attestrum_engine.diffing.join import Side, Window
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.first_pass.label_sets import LabelSets, LabelSetsBuilder
from attestrum_engine.query.first_pass.snapshot import Snapshot, SnapshotBuilder
from attestrum_engine.query.first_pass.sparse import SparseColumns


@dataclass(frozen=True, eq=False)
class Changes:
    """One version's changed documents."""

    kinds: SparseColumns
    relabels: Mapping[str, SparseColumns]
    """For each label, the numbers of the `old` and the `new` set."""

    @classmethod
    def none(cls) -> Self:
        return cls(SparseColumns(), {label: SparseColumns() for label in COMPARED_LABELS})

    @property
    def _all(self) -> list[SparseColumns]:
        return [self.kinds, *self.relabels.values()]

    def add(
        self, side: Side, first_rows: Indices, relabels: Mapping[str, tuple[Indices, Codes, Codes]]
    ) -> None:
        copies = side.documents.copies
        flags = np.zeros((len(CHANGES), len(copies)), bool)
        for number, kind in enumerate(CHANGES):
            flags[number, side.changes[kind]] = True
        other_copies = np.zeros(len(copies), np.uint32)
        other_copies[side.changes["shifted"]] = side.other_copies
        changed = np.flatnonzero(flags.any(0))
        self.kinds.add(
            first_rows[changed],
            copies[changed],
            other_copies=other_copies[changed],
            **dict(zip(CHANGES, flags[:, changed], strict=True)),
        )
        for label, (pairs, old, new) in relabels.items():
            documents = side.in_both[pairs]
            self.relabels[label].add(first_rows[documents], copies[documents], old=old, new=new)

    def close(self) -> None:
        for columns in self._all:
            columns.close()

    def columns(self, start: int, stop: int, names: Collection[str]) -> Iterator[pl.Series]:
        """A set of labels is its number. Only a shifted document has `other_copies`."""
        if kinds := [name for name in (*CHANGES, "other_copies") if name in names]:
            entries = self.kinds.between(start, stop)
            for name in kinds:
                unchanged = np.zeros(stop - start, bool if name in CHANGES else np.int64)
                yield pl.Series(name, entries.spread(name, unchanged))
        for label, columns in self.relabels.items():
            if sides := [side for side in ("old", "new") if f"{side}_{label}" in names]:
                entries = columns.between(start, stop)
                for side in sides:
                    numbers = entries.spread(side, np.zeros(stop - start, np.int32))
                    yield pl.Series(f"{side}_{label}", numbers)

    def dump(self) -> Iterator[bytes]:
        for columns in self._all:
            yield from columns.dump()

    @classmethod
    def load(cls, pieces: Iterator[bytes]) -> Self:
        kinds = SparseColumns.load(pieces)
        return cls(kinds, {label: SparseColumns.load(pieces) for label in COMPARED_LABELS})


@dataclass(frozen=True, eq=False)
class Comparison:
    old: Snapshot
    new: Snapshot
    diff: Diff
    changes: tuple[Changes, Changes]
    label_sets: LabelSets

    @classmethod
    def of(cls, old: Manifest, new: Manifest, progress: Progress, new_scan: NewScan = Scan) -> Self:
        """One pass makes the snapshots too."""
        if kept := new.passes.get(cls, old):
            return kept
        vocabularies = vocabularies_for(DIFF_LENSES)
        builders = [
            SnapshotBuilder(one, vocabularies, new_scan, ALSO_COMPARED) for one in (old, new)
        ]
        sets = LabelSetsBuilder(vocabularies | {"opt_out": Vocabulary("opt_out")})
        changes = Changes.none(), Changes.none()

        def add(window: Window) -> None:
            relabels = {
                label: (
                    pairs,
                    sets.numbers(label, window.old, pairs),
                    sets.numbers(label, window.new, pairs),
                )
                for label, pairs in window.relabelled.items()
                if len(pairs)
            }
            for side, builder, changed in zip(
                (window.old, window.new), builders, changes, strict=True
            ):
                changed.add(side, builder.copies.add(side.documents), relabels)

        diff = compare(builders[0].scan, builders[1].scan, progress, add)
        for changed in changes:
            changed.close()
        snapshots = builders[0].snapshot(diff.old), builders[1].snapshot(diff.new)
        return cls(*snapshots, diff, changes, sets.result())

    def dump(self) -> Iterator[bytes]:
        yield from self.old.dump()
        yield from self.new.dump()
        yield msgspec.msgpack.encode(self.diff)
        yield from self.changes[0].dump()
        yield from self.changes[1].dump()
        yield from (frame_bytes(self.label_sets[label].to_frame()) for label in COMPARED_LABELS)

    @classmethod
    def load(cls, old: Manifest, new: Manifest, pieces: Iterator[bytes]) -> Self:
        before, after = Snapshot.load(old, pieces), Snapshot.load(new, pieces)
        diff = msgspec.msgpack.decode(next(pieces), type=Diff)
        return cls(
            before,
            after,
            replace(diff, old=before.composition, new=after.composition),
            (Changes.load(pieces), Changes.load(pieces)),
            {label: frame_from(next(pieces)).to_series() for label in COMPARED_LABELS},
        )
