"""Any number of versions, opened for questions. The app, `list` and notebooks all start here."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Executor
from copy import copy
from functools import cached_property
from typing import Self

import polars as pl

from attestrum_engine.base.errors import UsageError, nearest
from attestrum_engine.base.files import PathLike, Paths, each_path
from attestrum_engine.base.index import NO_INDEX, Index
from attestrum_engine.base.names import CHANGES, DIFF_LENSES
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.composing.composition import Composition
from attestrum_engine.composing.tally import Weight
from attestrum_engine.composing.vocabulary import has_too_many_long_labels
from attestrum_engine.content.coverage import Coverage
from attestrum_engine.content.settings import USUAL_SETTINGS, ContentSettings
from attestrum_engine.diffing.delta import Diff
from attestrum_engine.filters.columns.column import Columns
from attestrum_engine.filters.columns.declared import columns_of
from attestrum_engine.filters.condition import EVERYTHING, Condition
from attestrum_engine.filters.terms import CONTENT, term_name
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.schema import TEXT_COLUMNS
from attestrum_engine.query.counts.breakdown import Breakdown, weight_of
from attestrum_engine.query.counts.counting import Question, weigh
from attestrum_engine.query.counts.grouping import Grouper
from attestrum_engine.query.counts.relabels import Relabel, commonest_relabels
from attestrum_engine.query.first_pass.versions import Versions
from attestrum_engine.query.listing.frames import (
    listed_columns,
    listed_frames,
)
from attestrum_engine.query.listing.hits import Hits, OnHits, Sought, find_hits
from attestrum_engine.query.listing.masking import masked_as_needed
from attestrum_engine.query.marks import NO_MARKS, Marks, ReviewFile, existing_review
from attestrum_engine.query.rows.content_columns import ContentColumns
from attestrum_engine.query.rows.moves import CHUNK_ROWS, MoveColumns
from attestrum_engine.query.rows.selection import Order, Selection, select
from attestrum_engine.query.rows.sizes import weight_of_found
from attestrum_engine.query.rows.table import Table
from attestrum_engine.query.scope import Scope, asked_sample, asked_scope
from attestrum_engine.store.reading import Store, stores_of_versions

COMPLETED_LABELS = 5000


class Audit:
    """A snapshot of each version, oldest first, and a comparison of each with the next.

    Making one makes those, so it is never half done. Questions are about the last two versions.
    """

    def __init__(
        self,
        *manifests: Manifest | PathLike,
        progress: Progress = unwatched,
        marks: Callable[[], Marks] | None = None,
        index: Index = NO_INDEX,
        settings: ContentSettings = USUAL_SETTINGS,
        columns: Columns | None = None,
    ) -> None:
        if not manifests:
            raise UsageError("Give at least one manifest.")
        self.manifests = [open_manifest(one, progress) for one in manifests]
        self.columns = columns_of(self.manifests[-2:], with_marks=marks is not None)
        self.is_comparison = len(manifests) > 1
        self._index, self._answers = index, index.about(*self.manifests[-2:])
        if columns is not None and columns.types != self.columns.types:  # Other versions' fields.
            self.columns, self._answers = columns, self._answers.within(columns.types)
        self.settings, self.marks = settings, marks
        self._versions = Versions(self.manifests, index, progress)
        self.snapshots, self.comparisons = self._versions.snapshots, self._versions.comparisons
        self._set_tables()
        self._for_evidence = self if index is NO_INDEX and marks is None else None

    def _set_tables(self) -> None:
        self.content = ContentColumns(self.manifests[-2:], self.settings, self._index)
        moves = MoveColumns(self._small_chunks) if self.is_comparison else None
        marks = self.marks or (lambda: NO_MARKS)
        self.tables = [
            Table(self.content, side, self.columns, known, self._answers, marks=marks, moves=moves)
            for side, known in enumerate(self._versions.sides())
        ]
        self._groupers = list(map(Grouper, self.tables))

    def _small_chunks(
        self, side: int, columns: Collection[str], where: Condition, progress: Progress
    ) -> Iterator[pl.DataFrame]:
        return self.tables[side].chunks(columns, where, progress, chunk_rows=CHUNK_ROWS)

    def _answers_about(self, scope: Scope) -> Index:
        return (
            self._answers if self.columns.follow_from_manifests(scope.where.columns) else NO_INDEX
        )

    def for_evidence(self, progress: Progress = unwatched) -> "Audit":
        """The same versions, with nothing that was read from the index, and no marks."""
        if self._for_evidence is None:
            if self._versions.is_fresh:
                fresh = copy(self)
                fresh._index = fresh._answers = NO_INDEX
                fresh._for_evidence, fresh.marks = fresh, None
                fresh.columns = columns_of(self.manifests[-2:])
                fresh._set_tables()
            else:
                fresh = Audit(*self.manifests, progress=progress, settings=self.settings)
            self._for_evidence = fresh
        return self._for_evidence

    def between(self, *positions: int, progress: Progress = unwatched) -> "Audit":
        """An audit of some of the versions, such as the first and the last: `between(0, -1)`."""
        count = len(self.manifests)
        if not all(-count <= position < count for position in positions):
            raise UsageError(f"The versions of this audit have the positions 0 to {count - 1}.")
        chosen = [self.manifests[position] for position in positions]
        return Audit(
            *chosen, progress=progress, marks=self.marks, index=self._index, settings=self.settings
        )

    @property
    def result(self) -> Composition | Diff:
        """What the reports are made from."""
        return self.comparisons[-1].diff if self.comparisons else self.snapshots[0].composition

    @property
    def compositions(self) -> list[Composition]:
        return [snapshot.composition for snapshot in self.snapshots]

    def require_roots(self) -> Self:
        """Refuse a manifest that contradicts the `merkle.root` of its sealed folder."""
        for snapshot in self.snapshots:
            snapshot.manifest.require_root(snapshot.composition.root)
        return self

    @property
    def whole(self) -> Scope:
        return Scope.whole(is_comparison=self.is_comparison)

    @cached_property
    def labels(self) -> dict[str, list[str]]:
        """The commonest values of each main label in the newest version, for completion."""
        labels = {}
        for name in DIFF_LENSES:
            weights = self.compositions[-1].everything.lenses[name]
            ranked = sorted(weights.items(), key=lambda item: -item[1].documents)
            labels[name] = [str(label) for label, _ in ranked[:COMPLETED_LABELS] if label]
        return labels

    def scope(
        self,
        where: str | None = None,
        change: str | None = None,
        *,
        old: bool = False,
        new: bool = False,
        sample: int | None = None,
        seed: str | None = None,
        by: str | None = None,
        then: str | None = None,
    ) -> Scope:
        """The rows that `list` gives with the options of these names, excluded ones too."""
        scope = asked_scope(self.columns, where, change, old=old, new=new)
        return asked_sample(
            self.columns, scope, sample, seed, by, then, is_version_chosen=old or new
        )

    def stores(self) -> list[Store]:
        """Those in reach of the last two versions, the newer one's first."""
        return stores_of_versions(self.manifests[-2:], self.settings.store)

    def table(self, scope: Scope) -> Table:
        return self.tables[0 if scope.old else -1]

    def grouper(self, scope: Scope) -> Grouper:
        return self._groupers[0 if scope.old else -1]

    def total(self, scope: Scope, progress: Progress = unwatched) -> Weight:
        if scope.where.url_search:  # Its rows are shown next, so no cube of them is worth making.
            table = self.table(scope)
            return table.index_for(scope.where.columns).value(
                ("total", scope.where.sql),
                lambda: weight_of_found(table, scope.where, progress),
                Weight,
            )
        keys = [pl.col("included")]
        return weight_of(self.grouper(scope).grouped(keys, scope.conditions, progress, "total"))

    def breakdown(self, lens: str, scope: Scope, progress: Progress = unwatched) -> Breakdown:
        chosen = scope.focused(self.columns.lens(lens))
        if lens in TEXT_COLUMNS and has_too_many_long_labels(self.table(scope).manifest, lens):
            raise UsageError(
                f"{lens} has too many long labels to split by. A filter can read them."
            )
        if lens == "mark" and not self.table(scope).marks().by_id:  # This spares a pass over ids.
            total = pl.DataFrame([self.total(scope, progress)._asdict()]).filter(
                pl.col("documents") > 0
            )
            return Breakdown(chosen, total.select(pl.lit(None, pl.String).alias("key"), pl.all()))
        where, name = scope.seen_through(chosen).conditions, (lens, chosen.depth)
        return Breakdown(chosen, self.grouper(scope).grouped([chosen.key], where, progress, name))

    def coverage(
        self, column: str, *, old: bool = False, progress: Progress = unwatched
    ) -> Coverage:
        """How much of a version was read for a content column, and why the rest was not."""
        if not self.columns.of_content([column]):
            raise UsageError(
                f"{column} is not a content column. {nearest(column, self.columns.of_content(self.columns))}"
            )
        if column == CONTENT:
            column = term_name(f"{CONTENT} IS NULL")
        return self.content.found(self.table(Scope(old=old)).side, column, progress).coverage

    def changes(
        self, scope: Scope, progress: Progress = unwatched, *, kinds: Sequence[str] = CHANGES
    ) -> dict[str, Weight]:
        """Distinct documents of each kind of change that have a copy in the scope."""
        diff = self.result
        if not isinstance(diff, Diff):
            raise UsageError("Changes need two manifests, the old one first.")
        if scope.where == EVERYTHING:
            return {kind: Weight(getattr(diff, kind), diff.bytes_by_change[kind]) for kind in kinds}

        def work_out() -> dict[str, Weight]:
            weights: dict[str, Weight] = {}
            for table, is_old in zip(self.tables, (True, False), strict=True):
                own = [kind for kind in kinds if (kind == "removed") == is_old]
                questions = [Question(Condition.ours(kind), distinct=True) for kind in own]
                weights |= zip(own, weigh(table, questions, progress, scope.where), strict=True)
            return {kind: weights[kind] for kind in kinds}

        return self._answers_about(scope).value(
            ("changes", *kinds, scope.where.sql), work_out, dict[str, Weight]
        )

    def relabels(self, scope: Scope, progress: Progress = unwatched) -> list[Relabel]:
        """From what to what labels changed, in distinct documents: the `MOST_BUCKETS` commonest."""
        changed = self.result.relabelled_by_column if isinstance(self.result, Diff) else {}
        columns = [column for column, count in changed.items() if count]
        if not columns:
            return []
        return self._answers_about(scope).value(
            ("relabels", scope.where.sql),
            lambda: commonest_relabels(self.tables[-1], columns, scope.conditions, progress),
            list[Relabel],
        )

    def select(
        self, scope: Scope, order: Order | None = None, progress: Progress = unwatched
    ) -> Selection:
        return select(self.table(scope), scope.where, order, progress)

    def search(
        self,
        phrase: str,
        scope: Scope | None = None,
        progress: Progress = unwatched,
        *,
        regex: bool = False,
        unmasked: bool = False,
        on_hits: OnHits | None = None,
    ) -> Hits:
        """The scope's rows whose text has the phrase. Only their documents are read."""
        scope, sought = scope or Scope(), Sought(phrase, regex=regex)
        return find_hits(
            self.table(scope), scope.where, sought, progress, unmasked=unmasked, on_hits=on_hits
        )

    def frames(
        self, scope: Scope, progress: Progress = unwatched, *, columns: Sequence[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        """The scope's rows in the manifest's order, a piece at a time."""
        has_marks = bool(self.table(scope).marks().by_id)
        names = listed_columns(self.columns, columns, scope.where, has_marks=has_marks)
        frames = listed_frames(self.table(scope), scope.where, names, progress)
        return masked_as_needed(frames, self.manifests[-2:])

    def rows(
        self, scope: Scope, progress: Progress = unwatched, *, columns: Sequence[str] | None = None
    ) -> pl.DataFrame:
        return pl.concat(self.frames(scope, progress, columns=columns))


def audit(
    *manifests: Manifest | PathLike,
    progress: Progress = unwatched,
    cache: bool = True,
    store: PathLike | None = None,
    against: Paths = (),
    executor: Executor | None = None,
    workers: int | None = None,
    review: ReviewFile | PathLike | None = None,
) -> Audit:
    """Open some versions, oldest first. Without `cache`, the index is neither read nor written.

    With a `review`, rows have the columns `mark` and `note`, always as its file now has them.
    """
    file = review if review is None or isinstance(review, ReviewFile) else existing_review(review)
    marks = None if file is None else lambda: file.marks
    index = Index.of_user(cache)
    settings = ContentSettings(store, each_path(against), executor, workers)
    return Audit(
        *manifests, progress=progress, marks=marks, index=index, settings=settings
    ).require_roots()
