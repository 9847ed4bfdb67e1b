"""The walk over the versions. It holds one pair at a time, so memory does not grow with them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.files import PathLike, Paths, each_path
from attestrum_engine.base.index import NO_INDEX, Index
from attestrum_engine.base.names import FIELD_PREFIX
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.content.settings import USUAL_SETTINGS, ContentSettings
from attestrum_engine.filters.columns.declared import columns_of
from attestrum_engine.manifest.naming import version_labels
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.history.carrying import retyped
from attestrum_engine.query.history.measuring import first_version, next_version
from attestrum_engine.query.history.version import Version
from attestrum_engine.query.marks import Marks
from attestrum_engine.query.rows.content_columns import ContentColumns
from attestrum_engine.query.scope import Scope, asked_scope


class History:
    """Versions, oldest first. Making one reads only their footers."""

    def __init__(
        self,
        *manifests: Manifest | PathLike,
        progress: Progress = unwatched,
        marks: Callable[[], Marks] | None = None,
        index: Index = NO_INDEX,
        settings: ContentSettings = USUAL_SETTINGS,
    ) -> None:
        if not manifests:
            raise UsageError("Give at least one manifest.")
        self.manifests = [open_manifest(one, progress) for one in manifests]
        self.labels = version_labels([one.location for one in self.manifests])
        self.columns = columns_of(self.manifests, with_marks=marks is not None)
        """They have each field that any version kept, with a type that suits all."""
        self._marks, self._index, self._settings = marks, index, settings

    def versions(
        self,
        scope: Scope,
        progress: Progress = unwatched,
        *,
        lenses: Sequence[str] = (),
        opened: Audit | None = None,
    ) -> Iterator[tuple[int, Version]]:
        """Each version with its position, newest first. What `opened` knows is not done again."""
        scope = replace(scope, steps=tuple(retyped(step, self.columns) for step in scope.steps))
        self._settings.require_for(self.columns.of_content(scope.reads))
        known = [opened.content] if opened else []
        if opened and any(name.startswith(FIELD_PREFIX) for name in scope.reads):
            opened = None  # It has only its own two versions' fields.
        for position, audit in self._audits(opened, progress):
            for content in known:
                audit.content.take_over(content)
            if audit.is_comparison:
                yield position, next_version(self.labels[position], audit, scope, lenses, progress)
            if position <= 1:
                yield 0, first_version(self.labels[0], audit, scope, lenses, progress)

    def _audits(self, opened: Audit | None, progress: Progress) -> Iterator[tuple[int, Audit]]:
        """The audit of each pair with the newer one's position, newest first, or of the only version."""
        content: ContentColumns | None = None
        newest = len(self.manifests) - 1
        for position in range(newest, 0, -1) if newest else [0]:
            pair = self.manifests[max(0, position - 1) : position + 1]
            audit = opened if opened and opened.manifests == pair else self._audit(pair, progress)
            if content:
                audit.content.take_over(content)
            content = audit.content
            yield position, audit.require_roots()

    def _audit(self, pair: Sequence[Manifest], progress: Progress) -> Audit:
        return Audit(
            *pair,
            progress=progress,
            marks=self._marks,
            index=self._index,
            settings=self._settings,
            columns=self.columns,
        )


def history(
    *manifests: Manifest | PathLike,
    where: str | None = None,
    progress: Progress = unwatched,
    cache: bool = True,
    store: PathLike | None = None,
    against: Paths = (),
    executor: Executor | None = None,
    workers: int | None = None,
) -> list[Version]:
    """The matching rows of each version, oldest first, and its changes from the one before."""
    index = Index.of_user(cache)
    settings = ContentSettings(store, each_path(against), executor, workers)
    walk = History(*manifests, progress=progress, index=index, settings=settings)
    scope = asked_scope(walk.columns, where, None, old=False, new=False)
    versions = [version for _, version in walk.versions(scope, progress)]
    return [replace(one, filter_notes=scope.where.notes) for one in reversed(versions)]
