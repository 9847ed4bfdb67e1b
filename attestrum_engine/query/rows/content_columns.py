"""The content columns of one version or two. Each is worked out when it is first asked for."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from threading import Condition
from typing import TYPE_CHECKING, cast

import polars as pl
import pyarrow as pa

from attestrum_engine.base.index import NO_INDEX, Index
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.content.coverage import Coverage
from attestrum_engine.content.settings import USUAL_SETTINGS, ContentSettings
from attestrum_engine.filters.columns.content import EDIT_NAMES
from attestrum_engine.filters.terms import CONTENT, is_term, probe_of
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.manifest.reader import Manifest

if TYPE_CHECKING:
    from attestrum_engine.content.analysis import Analysis, Found
    from attestrum_engine.content.overlap.analysis import ProbeOverlap
    from attestrum_engine.content.overlap.holders import Holders
    from attestrum_engine.content.overlap.holding import HeldProbe
    from attestrum_engine.content.reader import Reader

SideColumn = tuple[int, str]


Listener = Callable[[Indices, pa.Array], None]
"""Takes a term's values for some documents, by their numbers."""


class ContentColumns:
    """A side is 0 for the old version and 1 for the new, or 0 for the only one. Any thread may ask.

    The analyses load on first use, so that questions about labels do not wait for them.
    """

    def __init__(
        self,
        manifests: Sequence[Manifest],
        settings: ContentSettings = USUAL_SETTINGS,
        index: Index = NO_INDEX,
    ) -> None:
        self.manifests, self.settings, self.index = manifests, settings, index
        self._readers: dict[int, Reader] = {}
        self._analyses: dict[str, Analysis] = {}
        self._found: dict[tuple[int, str], Found] = {}
        self._listed: dict[tuple[int, str], Coverage] = {}
        self._claims = _Claims()
        self._listeners: list[tuple[int, Mapping[str, Listener]]] = []
        self.elsewhere: Callable[[int, list[str], Progress], None] | None = None
        """It may `take_in` some columns of a side before they are worked out here."""

    def reader(self, side: int, progress: Progress) -> "Reader":
        from attestrum_engine.content.reader import Reader

        with self._claims.held({("reader", side)}, progress):
            if side not in self._readers:
                manifest = self.manifests[side]
                self._readers[side] = Reader(manifest, progress, self.settings, self.index)
            return self._readers[side]

    def analysis(self, name: str, progress: Progress) -> "Analysis":
        from attestrum_engine.content.catalog import analysis_for

        with self._claims.held({("analysis", name)}, progress):
            if name not in self._analyses:
                self._analyses[name] = analysis_for(name, self.settings, progress)
            return self._analyses[name]

    def prepare(self, side: int, names: Collection[str], progress: Progress) -> None:
        """Work out those of the columns that are not yet known, in one pass."""
        self.settings.require_for(names)
        unknown = [name for name in names if not self.is_prepared(side, name)]
        declared = [name for name in unknown if name != CONTENT and not is_term(name)]
        if declared and self.elsewhere:
            self.elsewhere(side, declared, progress)
        for name in names:
            if (probe := probe_of(name)) is not None and not self.is_prepared(side, name):
                self._found[side, name] = self.holders(side, progress).as_column(name, probe)
        lacking = [name for name in names if name != CONTENT and (side, name) not in self._found]
        if any(name in EDIT_NAMES for name in lacking):
            self._pair(progress)
        if analyses := {
            name: self.analysis(name, progress) for name in lacking if name not in EDIT_NAMES
        }:
            self._analyse(side, analyses, progress)

    def take_over(self, other: "ContentColumns") -> None:
        """Know what `other` has worked out about any version that both have."""
        self._analyses.update(other._analyses)
        for side, manifest in enumerate(self.manifests):
            if manifest not in other.manifests:
                continue
            theirs = other.manifests.index(manifest)
            if theirs in other._readers:
                self._readers.setdefault(side, other._readers[theirs])
            for (of, name), found in list(other._found.items()):
                if of == theirs and name not in EDIT_NAMES:
                    self._found.setdefault((side, name), found)

    @contextmanager
    def listening(self, side: int, by_term: Mapping[str, Listener]) -> Iterator[None]:
        """Whichever thread works one of these terms out calls its listener on the way."""
        self._listeners.append(entry := (side, by_term))
        try:
            yield
        finally:
            self._listeners.remove(entry)

    def take_in(
        self,
        columns: Collection[SideColumn],
        fetch: "Callable[[list[SideColumn]], Mapping[SideColumn, Found]]",
        progress: Progress,
    ) -> None:
        """Those that are not yet known, from wherever `fetch` works them out."""
        with self._claims.held({(name, side) for side, name in columns}, progress):
            if lacking := [column for column in columns if column not in self._found]:
                self._found.update(fetch(lacking))

    def is_prepared(self, side: int, name: str) -> bool:
        return (side, name) in self._found

    def found(self, side: int, name: str, progress: Progress = unwatched) -> "Found":
        """All that the analysis behind a column found."""
        self.prepare(side, [name], progress)
        return self._found[side, name]

    def series(self, side: int, names: Collection[str], rows: Indices) -> list[pl.Series]:
        self.prepare(side, names, unwatched)
        numbers = self.reader(side, unwatched).documents.of_rows(rows)
        return [
            pl.Series(name, self._found[side, name].columns[name].take(numbers)) for name in names
        ]

    def holders(self, side: int, progress: Progress = unwatched) -> "Holders":
        from attestrum_engine.content.overlap.holders import Holders

        return Holders(self.found(side, "overlap", progress))

    def probes_held(
        self, side: int, document_id: str, progress: Progress = unwatched
    ) -> "list[HeldProbe] | None":
        """What gives a document its `overlap`. Only that document is read."""
        from attestrum_engine.content.overlap.holding import probes_held

        analysis = cast("ProbeOverlap", self.analysis("overlap", progress))
        return probes_held(analysis, self.reader(side, progress), document_id, progress)

    def coverages(self) -> dict[tuple[int, str], Coverage]:
        """Of each side and column that has been worked out."""
        return {key: found.coverage for key, found in list(self._found.items())} | self._listed

    def note_coverage(self, side: int, name: str, coverage: Coverage) -> None:
        """Of text that was read for output, and is not kept."""
        self._listed[side, name] = coverage

    def _analyse(self, side: int, by_column: "dict[str, Analysis]", progress: Progress) -> None:
        from attestrum_engine.content.running import analysed

        def tell(analysis: "Analysis", numbers: Indices, rows: pa.RecordBatch) -> None:
            for own_side, by_term in list(self._listeners):
                for name, listener in by_term.items():
                    if own_side == side and by_column.get(name) is analysis:
                        listener(numbers, rows.column(0))

        reader = self.reader(side, progress)
        with self._claims.held({(one.key, side) for one in by_column.values()}, progress):
            lacking = {
                one.key: one for name, one in by_column.items() if (side, name) not in self._found
            }
            results = analysed(reader, list(lacking.values()), progress, tell)
            for key, found in zip(lacking, results, strict=True):
                asked = [name for name, one in by_column.items() if one.key == key]
                if is_term(asked[0]):  # The index holds the column's name, so it isn't the term's.
                    found = replace(found, columns=dict.fromkeys(asked, *found.columns.values()))
                self._found.update({(side, name): found for name in found.columns})

    def _pair(self, progress: Progress) -> None:
        from attestrum_engine.content.edits.columns import edits_between

        old, new = self.reader(0, progress), self.reader(1, progress)
        with self._claims.held({("analysis", "edits")}, progress):
            if not self.is_prepared(1, "edit"):
                sides = enumerate(edits_between(old, new, progress))
                self._found.update(
                    {(side, name): one for side, one in sides for name in one.columns}
                )


class _Claims:
    """Keeps two threads from doing the same work. One that waits can still be cancelled."""

    def __init__(self) -> None:
        self._held: set[object] = set()
        self._changed = Condition()

    @contextmanager
    def held(self, keys: set[tuple[str, object]], progress: Progress) -> Iterator[None]:
        while not self._take(keys):
            progress(Status("Waiting for the scan", 0, 1))
        try:
            yield
        finally:
            with self._changed:
                self._held -= keys
                self._changed.notify_all()

    def _take(self, keys: set[tuple[str, object]]) -> bool:
        with self._changed:
            if not self._changed.wait_for(lambda: self._held.isdisjoint(keys), 0.05):
                return False
            self._held |= keys
            return True
