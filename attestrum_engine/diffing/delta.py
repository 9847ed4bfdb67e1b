"""The difference between two versions, in counts of distinct documents."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from attestrum_engine.composition import Composition, Scan, vocabularies_for
from attestrum_engine.diffing.documents import whole_documents
from attestrum_engine.diffing.join import Window, windows
from attestrum_engine.files import PathLike
from attestrum_engine.manifest.names import DIFF_LENSES, MAIN_LABELS
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.progress import Progress, Status, unwatched
from attestrum_engine.threads import ahead, has_spare_cores

EXAMPLES = 16


class Shift(NamedTuple):
    document_id: str
    old_count: int
    new_count: int


@dataclass(frozen=True)
class Diff:
    """Relabelled and shifted documents are among the unchanged ones, and can overlap."""

    old: Composition
    new: Composition
    added: int
    removed: int
    unchanged: int
    relabelled: int
    shifted: int
    bytes_added: int
    bytes_removed: int
    relabelled_by_column: Mapping[str, int]
    added_examples: tuple[str, ...]
    removed_examples: tuple[str, ...]
    relabelled_examples: tuple[str, ...]
    shifted_examples: tuple[Shift, ...]


class _Totals:
    def __init__(self) -> None:
        self.counts = Counter[str]()
        self.by_column = Counter(dict.fromkeys(MAIN_LABELS, 0))
        self.examples: dict[str, list[str]] = {"added": [], "removed": [], "relabelled": []}
        self.shifts: list[Shift] = []

    def add(self, window: Window) -> None:
        old, new = window.old, window.new
        for change, side, kept in ("added", new, window.in_new), ("removed", old, window.in_old):
            is_alone = np.ones(len(side), bool)
            is_alone[kept] = False
            alone = np.flatnonzero(is_alone)
            self.counts[f"bytes_{change}"] += int(side.sizes[alone].sum())
            self._count(change, side.ids[alone[:EXAMPLES]].tobytes(), len(alone))
        relabelled = window.in_new[window.relabelled_pairs]
        self._count("relabelled", new.ids[relabelled[:EXAMPLES]].tobytes(), len(relabelled))
        self.by_column.update({name: len(pairs) for name, pairs in window.relabelled.items()})

        before, after = window.old_copies, window.new_copies
        shifted = np.flatnonzero(before != after)
        self.counts.update(unchanged=len(before), shifted=len(shifted))
        for pair in shifted[: EXAMPLES - len(self.shifts)]:
            document_id = new.ids[window.in_new[pair]].tobytes().hex()
            self.shifts.append(Shift(document_id, int(before[pair]), int(after[pair])))

    def _count(self, change: str, first_ids: bytes, count: int) -> None:
        self.counts[change] += count
        examples = self.examples[change]
        examples += first_ids.hex(" ", 32).split()[: EXAMPLES - len(examples)]

    def result(self, old: Composition, new: Composition) -> Diff:
        return Diff(
            old,
            new,
            added=self.counts["added"],
            removed=self.counts["removed"],
            unchanged=self.counts["unchanged"],
            relabelled=self.counts["relabelled"],
            shifted=self.counts["shifted"],
            bytes_added=self.counts["bytes_added"],
            bytes_removed=self.counts["bytes_removed"],
            relabelled_by_column=dict(self.by_column),
            added_examples=tuple(self.examples["added"]),
            removed_examples=tuple(self.examples["removed"]),
            relabelled_examples=tuple(self.examples["relabelled"]),
            shifted_examples=tuple(self.shifts),
        )


def compare(
    old: Scan, new: Scan, progress: Progress, on_window: Callable[[Window], None] | None = None
) -> Diff:
    """Run two scans, which must share their vocabularies, side by side."""
    totals, rows = _Totals(), old.manifest.rows + new.manifest.rows
    olds, news = (
        ahead(whole_documents(scan.rows(read_ahead=has_spare_cores())), 1) for scan in (old, new)
    )
    with closing(olds), closing(news):
        for window in windows(olds, news):
            totals.add(window)
            if on_window:
                on_window(window)
            progress(Status("Comparing", old.rows_read + new.rows_read, rows))
    return totals.result(old.composition(), new.composition())


def diff(
    old: Manifest | PathLike, new: Manifest | PathLike, progress: Progress = unwatched
) -> Diff:
    """What was added, removed, relabelled and shifted between two manifests, and both roots."""
    vocabularies = vocabularies_for(DIFF_LENSES)
    before, after = open_manifest(old, progress), open_manifest(new, progress)
    result = compare(Scan(before, vocabularies), Scan(after, vocabularies), progress)
    before.require_root(result.old.root)
    after.require_root(result.new.root)
    return result
