"""The difference between two versions, in counts of distinct documents."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from attestrum_engine.base.files import PathLike
from attestrum_engine.base.names import COMPARED_LABELS, DIFF_LENSES, MAIN_LABELS
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.base.threads import ahead, has_spare_cores
from attestrum_engine.composing.composition import Composition, Rows, Scan, vocabularies_for
from attestrum_engine.diffing.documents import whole_documents
from attestrum_engine.diffing.join import Window, windows
from attestrum_engine.diffing.origins import ORIGIN_COLUMNS
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.signals import refusals

EXAMPLES = 16
ALSO_COMPARED = ("signals", *ORIGIN_COLUMNS)


class Shift(NamedTuple):
    document_id: str
    old_count: int
    new_count: int


class Counted(NamedTuple):
    documents: int
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Diff:
    """Relabelled, shifted and moved documents are among the unchanged ones, and can overlap."""

    old: Composition
    new: Composition
    added: int
    removed: int
    unchanged: int
    relabelled: int
    shifted: int
    moved: int
    bytes_added: int
    bytes_removed: int
    relabelled_by_column: Mapping[str, int]
    added_examples: tuple[str, ...]
    removed_examples: tuple[str, ...]
    relabelled_examples: tuple[str, ...]
    shifted_examples: tuple[Shift, ...]
    moved_examples: tuple[str, ...]
    relabelled_in_main_labels: Counted
    """Without `opt_out`, as version 1 of details.json counts."""


class _Totals:
    def __init__(self) -> None:
        self.counts = Counter[str]()
        self.by_column = Counter(dict.fromkeys(COMPARED_LABELS, 0))
        self.examples = defaultdict[str, list[str]](list)
        self.shifts: list[Shift] = []

    def add(self, window: Window) -> None:
        old, new = window.old, window.new
        for change, side, kept in ("added", new, window.in_new), ("removed", old, window.in_old):
            is_alone = np.ones(len(side), bool)
            is_alone[kept] = False
            alone = np.flatnonzero(is_alone)
            self.counts[f"bytes_{change}"] += int(side.sizes[alone].sum())
            self._count(change, side.ids[alone[:EXAMPLES]].tobytes(), len(alone))
        for change, pairs in (
            ("relabelled", window.relabelled_pairs),
            ("main labels", window.relabelled_in(MAIN_LABELS)),
            ("moved", window.moved),
        ):
            self._count(change, new.ids[window.in_new[pairs[:EXAMPLES]]].tobytes(), len(pairs))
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
            moved=self.counts["moved"],
            bytes_added=self.counts["bytes_added"],
            bytes_removed=self.counts["bytes_removed"],
            relabelled_by_column=dict(self.by_column),
            added_examples=tuple(self.examples["added"]),
            removed_examples=tuple(self.examples["removed"]),
            relabelled_examples=tuple(self.examples["relabelled"]),
            shifted_examples=tuple(self.shifts),
            moved_examples=tuple(self.examples["moved"]),
            relabelled_in_main_labels=Counted(
                self.counts["main labels"], tuple(self.examples["main labels"])
            ),
        )


def _with_opt_outs(scan: Scan) -> Iterator[Rows]:
    """Here `opt_out` has two values, so that a document is relabelled only by a refusal."""
    with closing(scan.rows(read_ahead=has_spare_cores())) as batches:
        for rows in batches:
            codes = np.add(refusals(rows.batch["signals"]), 1, dtype=np.int32)
            yield replace(rows, codes={**rows.codes, "opt_out": codes})


def compare(
    old: Scan, new: Scan, progress: Progress, on_window: Callable[[Window], None] | None = None
) -> Diff:
    """Run two scans side by side. They share their vocabularies, and read `ALSO_COMPARED`."""
    totals, rows = _Totals(), old.manifest.rows + new.manifest.rows
    olds, news = (ahead(whole_documents(_with_opt_outs(scan)), 1) for scan in (old, new))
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
    """What was added, removed, relabelled, shifted and moved between two manifests, and both roots."""
    vocabularies = vocabularies_for(DIFF_LENSES)
    before, after = open_manifest(old, progress), open_manifest(new, progress)
    scans = [Scan(one, vocabularies, also_read=ALSO_COMPARED) for one in (before, after)]
    result = compare(scans[0], scans[1], progress)
    before.require_root(result.old.root)
    after.require_root(result.new.root)
    return result
