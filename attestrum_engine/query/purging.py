"""purge: which documents will go, from which stores. Carrying the plan out is a step of its own."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from attestrum_engine.base.errors import UsageError, writing
from attestrum_engine.base.files import PathLike, Paths, each_path
from attestrum_engine.base.leftovers import clear_leftovers
from attestrum_engine.base.messages import Option
from attestrum_engine.base.names import REVIEW_FILE
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.text import byte_size, counted, visible
from attestrum_engine.content.coverage import Coverage
from attestrum_engine.content.documents import STEP, DocumentList
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.filters.columns.declared import columns_of
from attestrum_engine.manifest.ids import Ids, Mask
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.marks import NO_MARKS, read_marks
from attestrum_engine.query.rows.selection import Selection
from attestrum_engine.query.scope import asked_scope
from attestrum_engine.store.erasing import Erased
from attestrum_engine.store.purging import erase_listed, list_as_purged
from attestrum_engine.store.reading import NO_STORE, Store, every_store_for
from attestrum_engine.store.tables import ID, release, rows_in

NAMED = 3
OUT_OF_REACH = (
    "the corpus's own files, other stores, backups and the disk's free space",
    "exported rows, reports, notes, labels and kept fields",
    "other documents with the same words",
    "other users' indexes, and what a running app or command has read",
)


@dataclass(frozen=True)
class PurgeResult:
    documents: int
    packs: int
    """How many were written again."""
    files: int
    """How many of the Rust tool's were removed."""
    linked: Sequence[Path]
    """Files whose old bytes live on under another name, through a link."""
    unsearched: Sequence[Path]
    """Damaged packs whose unreadable part could hold a spare copy."""
    in_use: Sequence[Path]
    """The work folders of running seals and scans, or of other users."""

    @property
    def is_complete(self) -> bool:
        """Whether every pack that could hold a copy was searched to its end."""
        return not self.unsearched

    def summary(self) -> str:
        return _laid_out(f"purged {counted(self.documents, 'document')}", self._lines())

    def _lines(self) -> Iterator[tuple[str, str]]:
        yield "store", f"{counted(self.packs, 'pack')} written again"
        if self.files:
            yield "", f"{counted(self.files, 'file')} of the Rust tool removed"
        yield "index", "emptied"
        for paths, meaning in (
            (self.linked, "a link keeps the old bytes under another name"),
            (self.unsearched, "damaged, and the part that can't be read could hold a spare copy"),
            (
                self.in_use,
                "the work of a running seal or scan, or of another user. It goes when that ends. "
                "If that is killed, purge again",
            ),
        ):
            if paths:
                more = f" and {len(paths) - NAMED:,} more" if len(paths) > NAMED else ""
                yield "left", f"{', '.join(map(str, paths[:NAMED]))}{more}: {meaning}"
        yield "note", "a purge can't reach:"
        for place in OUT_OF_REACH:
            yield "", f"- {place}"


@dataclass(frozen=True)
class PurgePlan:
    """Making one changes nothing. All counts are of distinct documents."""

    location: str
    where: str | None
    bytes: int
    trained_on: int
    """Those that have an included row in the manifest."""
    partly_matched: int
    """Those that also have a row which the filter does not match. They go too."""
    already_purged: int
    """Those that every store lists as purged."""
    stores: Mapping[Path, int]
    """How many of them each store holds."""
    coverages: Sequence[Coverage]
    """What was read for the filter's content columns."""
    purged_before: Sequence[Path]
    """The stores in which an earlier purge may have been stopped."""
    filter_notes: Sequence[str]
    """What could not be read, or was left out, of the lists that the filter names."""
    _ids: Ids = field(repr=False, compare=False)

    @property
    def documents(self) -> int:
        return len(self._ids)

    @property
    def has_work(self) -> bool:
        return bool(self.documents or self.purged_before)

    def ids(self) -> Iterator[str]:
        return (one.tobytes().hex() for one in self._ids)

    def carry_out(self, progress: Progress = unwatched) -> PurgeResult:
        """Erase them for good, with whatever an earlier purge left."""
        # Should it be stopped between two, a filter on content can still read the fuller store.
        folders = sorted(self.stores, key=self.stores.__getitem__)
        stores = list(map(Store, folders if self.documents else self.purged_before))
        list_as_purged(stores, self._ids, progress)
        erased = Erased()
        in_use = [left for store in stores for left in erase_listed(store, erased, progress)]
        in_use += clear_leftovers() if stores else []
        return PurgeResult(
            self.documents, erased.packs, erased.files, erased.linked, erased.unsearched, in_use
        )

    def summary(self) -> str:
        if self.documents:
            size = byte_size(self.bytes)
            head = f"to be erased for good: {counted(self.documents, 'document')} ({size})"
        else:
            head = "no document to erase"
        return _laid_out(head, self._lines())

    def _lines(self) -> Iterator[tuple[str, str]]:
        if self.where is None:
            yield "which", f"those whose rows in {self.location} are all excluded"
        else:
            yield "which", f"those with any row in {self.location} where {self.where}"
        for note in self.filter_notes:
            yield "list", note
        for summary in dict.fromkeys(one.summary for one in self.coverages):
            yield "filter", summary
        if not self.documents:
            if self.purged_before:
                yield "earlier", "whatever an earlier purge has left will be erased"
            return
        if self.partly_matched:
            yield (
                "copies",
                f"{self.partly_matched:,} of them also in rows that do not match. "
                "Copies share their bytes, so those rows lose them too",
            )
        yield "trained", f"{self.trained_on:,} of them still trained on in this version"
        if self.trained_on:
            yield "", "No manifest changes, so this excludes nothing from training"
        if self.already_purged:
            yield "earlier", f"{self.already_purged:,} of them purged before"
        for position, (folder, held) in enumerate(self.stores.items()):
            yield "" if position else "from", f"{folder}, which holds {held:,} of them"
        yield "also", "every other version that has these documents loses their bytes too"
        yield "", "no later seal stores them again, unless it is told to"
        yield "", "the index is emptied, and stopped scans and seals lose their work"


def purge(
    manifest: Manifest | PathLike,
    where: str | None = None,
    *,
    store: PathLike | None = None,
    against: Paths = (),
    review: PathLike | None = None,
    progress: Progress = unwatched,
) -> PurgePlan:
    """Plan to erase the documents whose rows are all excluded, or with any row that meets `where`.

    Nothing changes before the plan's `carry_out`. The index is not read.
    """
    if where is not None and not where.strip():
        raise UsageError(Option("where"), " is empty. To purge every document, write TRUE.")
    opened = open_manifest(manifest, progress)
    columns = columns_of([opened], with_marks=True)
    scope = asked_scope(columns, where, None, old=False, new=False)
    stores = every_store_for(opened.path, store)
    if not stores:
        raise UsageError(f"{opened.location}: there is nothing to purge from. ", NO_STORE)
    settings = ContentSettings(store, each_path(against))
    marks = NO_MARKS
    if review is not None or columns.need_marks(scope.where.columns):
        # Without its file, every document would pass for one that has no mark.
        marks = read_marks(review or REVIEW_FILE)
    audit = Audit(opened, progress=progress, marks=lambda: marks, settings=settings).require_roots()
    documents = DocumentList.of(opened, progress)
    if where is None:
        chosen, partly_matched = ~documents.is_included, 0
    else:
        for _ in opened.batches():
            pass  # A filter does not check the pages that it reads, and this can't be undone.
        chosen, partly_matched = _with_any_row(documents, audit.select(scope, None, progress))
    chosen_ids, size = _ids_and_size(documents, chosen)
    lists = [one.purged() for one in stores]
    is_purged = np.ones(len(chosen_ids), bool)
    for listed in lists:
        is_purged &= listed.among(chosen_ids)
    return PurgePlan(
        opened.location,
        where,
        size,
        int(np.count_nonzero(chosen & documents.is_included)),
        partly_matched,
        int(np.count_nonzero(is_purged)),
        {one.folder.absolute(): int(np.count_nonzero(one.lists(chosen_ids))) for one in stores},
        list(audit.content.coverages().values()),
        [one.folder.absolute() for one, listed in zip(stores, lists, strict=True) if len(listed)],
        scope.where.notes,
        chosen_ids,
    )


def _with_any_row(documents: DocumentList, selection: Selection) -> tuple[Mask, int]:
    """The documents with a selected row, and how many of them have another row too."""
    chosen, has_other = np.zeros(len(documents), bool), np.zeros(len(documents), bool)
    is_selected = np.zeros(selection.table.manifest.rows, bool)
    for start in range(0, len(selection), STEP):
        is_selected[selection.numbers(start, start + STEP)] = True
    for start in range(0, len(is_selected), STEP):
        some = is_selected[start : start + STEP]
        numbers = documents.of_rows(np.arange(start, start + len(some)))
        chosen[numbers[some]], has_other[numbers[~some]] = True, True
    return chosen, int(np.count_nonzero(chosen & has_other))


def _ids_and_size(documents: DocumentList, chosen: Mask) -> tuple[Ids, int]:
    size = 0
    with writing(tempfile.gettempdir()), tempfile.TemporaryFile() as file:
        for start in range(0, len(documents), STEP):
            step = slice(start, start + STEP)
            file.write(documents.ids[step][chosen[step]].tobytes())
            size += int(documents.sizes[step][chosen[step]].sum())
            release(documents.ids, documents.sizes)
        return rows_in(file, ID), size


def _laid_out(head: str, lines: Iterator[tuple[str, str]]) -> str:
    return "\n".join(map(visible, [head, *(f"  {name:<9}{text}" for name, text in lines)]))
