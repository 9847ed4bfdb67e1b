"""`list`: one question, with no more of a first pass than it needs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from attestrum_engine.base.index import Index
from attestrum_engine.base.progress import Progress
from attestrum_engine.content.settings import USUAL_SETTINGS, ContentSettings
from attestrum_engine.filters.columns.declared import MOVE_COLUMNS, RELABEL_COLUMNS, columns_of
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.first_pass.id_pass import IdPass
from attestrum_engine.query.listing.frames import (
    listed_columns,
    listed_frames,
)
from attestrum_engine.query.listing.masking import masked_as_needed
from attestrum_engine.query.marks import NO_MARKS, Marks
from attestrum_engine.query.rows.content_columns import ContentColumns
from attestrum_engine.query.rows.table import Table
from attestrum_engine.query.scope import Scope


class Listed(NamedTuple):
    frames: Iterator[pl.DataFrame]
    table: Table
    """Once the frames are taken, its `content` knows how much was read for them."""


def listed_rows(
    manifests: Sequence[Manifest],
    scope: Scope,
    asked: Sequence[str] | None,
    index: Index,
    progress: Progress,
    settings: ContentSettings = USUAL_SETTINGS,
    marks: Marks = NO_MARKS,
) -> Listed:
    """What `Audit.frames` gives. Any slip is reported before the long pass."""
    columns = columns_of(manifests, with_marks=True)
    names = listed_columns(columns, asked, scope.where, has_marks=bool(marks.by_id))
    settings.require_for(columns.of_content({*names, *scope.where.columns}))
    kept, side = index.about(*manifests), 0 if scope.old else len(manifests) - 1
    is_one_sided = any(step.change in ("added", "removed") for step in scope.steps)
    names_labels = not columns.with_inputs({*names, *scope.where.columns}).isdisjoint(
        RELABEL_COLUMNS + MOVE_COLUMNS
    )
    ids_will_do = len(manifests) == 1 or (is_one_sided and not names_labels)
    if not ids_will_do or kept.has("snapshot") or kept.has("comparison"):
        audit = Audit(
            *manifests,
            progress=progress,
            index=index,
            settings=settings,
            marks=lambda: marks,
        )
        return Listed(
            audit.require_roots().frames(scope, progress, columns=names), audit.table(scope)
        )
    ids = IdPass.kept(manifests, kept, progress)
    content = ContentColumns(manifests, settings, index)
    table = Table(content, side, columns, ids.side(side), kept, marks=lambda: marks)
    frames = listed_frames(table, scope.where, names, progress)
    return Listed(masked_as_needed(frames, manifests), table)
