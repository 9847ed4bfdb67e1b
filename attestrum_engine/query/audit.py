"""One version or two, opened for questions. The app, `list` and notebooks all start here."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import polars as pl

from attestrum_engine.base.errors import UsageError, nearest
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.names import CHANGES, DIFF_LENSES
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.composing.composition import Composition
from attestrum_engine.composing.tally import Weight
from attestrum_engine.diffing.delta import Diff
from attestrum_engine.filters.columns import RELABEL_COLUMNS, filter_columns
from attestrum_engine.filters.condition import Condition
from attestrum_engine.labels.screening import may_hold_secrets
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.schema import SCHEMA
from attestrum_engine.query.breakdown import Breakdown, weight_of
from attestrum_engine.query.counting import Question, weigh
from attestrum_engine.query.first_pass import first_pass
from attestrum_engine.query.lenses import LENSES
from attestrum_engine.query.masking import masked
from attestrum_engine.query.relabels import Relabel, commonest_relabels
from attestrum_engine.query.scope import Scope, asked_scope
from attestrum_engine.query.selection import Order, Selection, select
from attestrum_engine.query.version import Version

FRAME_ROWS = 1 << 16


class Audit:
    """Making one makes the first pass, so there is no such thing as an audit that is half done."""

    def __init__(
        self,
        manifest: Manifest | PathLike,
        new: Manifest | PathLike | None = None,
        progress: Progress = unwatched,
    ) -> None:
        self.manifests = [
            open_manifest(one, progress) for one in (manifest, new) if one is not None
        ]
        self.is_comparison = new is not None
        self.columns = filter_columns(is_comparison=self.is_comparison)
        self.result, self.versions = first_pass(self.manifests, progress)

    @property
    def compositions(self) -> list[Composition]:
        return (
            [self.result.old, self.result.new] if isinstance(self.result, Diff) else [self.result]
        )

    def require_roots(self) -> Self:
        """Refuse a manifest that contradicts the `merkle.root` of its sealed folder."""
        for manifest, composition in zip(self.manifests, self.compositions, strict=True):
            manifest.require_root(composition.root)
        return self

    @property
    def whole(self) -> Scope:
        return Scope.whole(is_comparison=self.is_comparison)

    @cached_property
    def labels(self) -> dict[str, list[str]]:
        """The commonest values of each main label in the newest version, for completion."""
        lenses = self.compositions[-1].everything.lenses
        ranked = {
            name: sorted(lenses[name].items(), key=lambda item: -item[1].documents)
            for name in DIFF_LENSES
        }
        return {
            name: [str(label) for label, _ in items[:5000] if label]
            for name, items in ranked.items()
        }

    def scope(
        self,
        where: str | None = None,
        change: str | None = None,
        *,
        old: bool = False,
        new: bool = False,
    ) -> Scope:
        """All rows, excluded ones too, that match a filter and a kind of change."""
        return asked_scope(where, change, old=old, new=new, is_comparison=self.is_comparison)

    def version(self, scope: Scope) -> Version:
        return self.versions[0 if scope.old else -1]

    def total(self, scope: Scope, progress: Progress = unwatched) -> Weight:
        return weight_of(
            self.version(scope).grouped([pl.col("included")], scope.conditions, progress)
        )

    def breakdown(self, lens: str, scope: Scope, progress: Progress = unwatched) -> Breakdown:
        if lens not in LENSES:
            raise UsageError(f"{lens} is not a lens. {nearest(lens, LENSES)}")
        chosen = scope.lens(lens)
        conditions = scope.seen_through(chosen).conditions
        return Breakdown(
            chosen, self.version(scope).grouped([chosen.key.alias("key")], conditions, progress)
        )

    def changes(self, scope: Scope, progress: Progress = unwatched) -> dict[str, Weight]:
        """Distinct documents of each kind of change that have a copy in the scope."""
        weights: dict[str, Weight] = {}
        for old, kinds in (
            (True, ["removed"]),
            (False, [kind for kind in CHANGES if kind != "removed"]),
        ):
            questions = [Question(Condition.ours(kind), distinct=True) for kind in kinds]
            answers = weigh(
                self.version(scope.of_version(old=old)), questions, progress, scope.where
            )
            weights.update(zip(kinds, answers, strict=True))
        return {kind: weights[kind] for kind in CHANGES}

    def relabels(self, scope: Scope, progress: Progress = unwatched) -> list[Relabel]:
        """From what to what labels changed, in distinct documents: the `MOST_BUCKETS` commonest."""
        changed = self.result.relabelled_by_column if isinstance(self.result, Diff) else {}
        columns = [column for column, count in changed.items() if count]
        if not columns:
            return []
        return commonest_relabels(self.versions[-1], columns, scope.conditions, progress)

    def select(
        self, scope: Scope, order: Order | None = None, progress: Progress = unwatched
    ) -> Selection:
        return select(self.version(scope), scope.where, order, progress)

    def frames(self, scope: Scope, progress: Progress = unwatched) -> Iterator[pl.DataFrame]:
        """The scope's rows in the manifest's order, a piece at a time."""
        columns = [*SCHEMA.names, "copies", *(CHANGES if self.is_comparison else ())]
        if any(step.condition.columns & {"relabelled", *RELABEL_COLUMNS} for step in scope.steps):
            columns += RELABEL_COLUMNS
        in_utc = pl.col("fetched_at").dt.replace_time_zone("UTC")
        version = self.version(scope)
        for chunk in version.chunks(["row"], scope.where, progress):
            rows = chunk["row"].to_numpy()
            for start in range(0, max(1, len(rows)), FRAME_ROWS):
                frame = version.take(rows[start : start + FRAME_ROWS], columns)
                frame = frame.drop("row").with_columns(in_utc)
                yield masked(frame) if any(map(may_hold_secrets, self.manifests)) else frame

    def rows(self, scope: Scope, progress: Progress = unwatched) -> pl.DataFrame:
        return pl.concat(self.frames(scope, progress))


def audit(
    manifest: Manifest | PathLike,
    new: Manifest | PathLike | None = None,
    progress: Progress = unwatched,
) -> Audit:
    """Open one version, or two with the old one first, and make the first pass."""
    return Audit(manifest, new, progress).require_roots()
