"""The difference between two versions, in counts of distinct documents."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from attestrum_engine.base.files import PathLike
from attestrum_engine.base.names import CHANGES, COMPARED_LABELS, DIFF_LENSES, MAIN_LABELS
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.base.threads import ahead, has_spare_cores
from attestrum_engine.composing.composition import (
    Composition,
    NewScan,
    Rows,
    Scan,
    vocabularies_for,
)
from attestrum_engine.diffing.documents import whole_documents
from attestrum_engine.diffing.join import Side, Window, windows
from attestrum_engine.diffing.origins import ORIGIN_COLUMNS
from attestrum_engine.manifest.ids import Indices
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
    bytes_by_change: Mapping[str, int]
    relabelled_by_column: Mapping[str, int]
    added_examples: tuple[str, ...]
    removed_examples: tuple[str, ...]
    relabelled_examples: tuple[str, ...]
    shifted_examples: tuple[Shift, ...]
    moved_examples: tuple[str, ...]
    relabelled_in_main_labels: Counted
    """Without `opt_out`, as version 1 of details.json counts."""

    @property
    def bytes_added(self) -> int:
        return self.bytes_by_change["added"]

    @property
    def bytes_removed(self) -> int:
        return self.bytes_by_change["removed"]


class _Totals:
    def __init__(self) -> None:
        self.counts = Counter[str]()
        self.by_column = Counter(dict.fromkeys(COMPARED_LABELS, 0))
        self.examples = defaultdict[str, list[str]](list)
        self.shifts: list[Shift] = []

    def add(self, window: Window) -> None:
        old, new = window.old, window.new
        for change in CHANGES:
            side = old if change == "removed" else new
            self._count(change, side, side.changes[change])
        self._count("main labels", new, window.relabelled_in(MAIN_LABELS))
        self.counts["unchanged"] += len(new.in_both)
        self.by_column.update({name: len(pairs) for name, pairs in window.relabelled.items()})
        shifted = new.changes["shifted"][: EXAMPLES - len(self.shifts)]
        for document, before in zip(shifted, new.other_copies, strict=False):
            document_id = new.documents.ids[document].tobytes().hex()
            self.shifts.append(Shift(document_id, int(before), int(new.documents.copies[document])))

    def _count(self, change: str, side: Side, changed: Indices) -> None:
        self.counts[change] += len(changed)
        self.counts[f"bytes_{change}"] += int(side.documents.sizes[changed].sum())
        examples = self.examples[change]
        examples += (
            side.documents.ids[changed[: EXAMPLES - len(examples)]].tobytes().hex(" ", 32).split()
        )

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
            bytes_by_change={change: self.counts[f"bytes_{change}"] for change in CHANGES},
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


def diff_of(old: Manifest, new: Manifest, progress: Progress, new_scan: NewScan = Scan) -> Diff:
    if kept := new.passes.get(Diff, old):
        return kept
    vocabularies = vocabularies_for(DIFF_LENSES)
    before, after = (new_scan(one, vocabularies, also_read=ALSO_COMPARED) for one in (old, new))
    return compare(before, after, progress)


def diff(
    old: Manifest | PathLike, new: Manifest | PathLike, progress: Progress = unwatched
) -> Diff:
    """What was added, removed, relabelled, shifted and moved between two manifests, and both roots."""
    before, after = open_manifest(old, progress), open_manifest(new, progress)
    result = diff_of(before, after, progress)
    before.require_root(result.old.root)
    after.require_root(result.new.root)
    return result
