"""Rows as they are listed: without the credentials that an older manifest may hold."""

from collections.abc import Iterator, Sequence

import polars as pl

from attestrum_engine.base.names import FIELD_PREFIX
from attestrum_engine.filters.spellings import label_of
from attestrum_engine.labels.screening import may_hold_secrets
from attestrum_engine.labels.secrets import displayable, suspect_pattern
from attestrum_engine.manifest.reader import Manifest

_NO_LABELS = ("document_id", "sha256", "chunk_refs", "content", "snippet")


def masked_as_needed(
    frames: Iterator[pl.DataFrame], manifests: Sequence[Manifest]
) -> Iterator[pl.DataFrame]:
    return map(masked, frames) if any(map(may_hold_secrets, manifests)) else frames


def masked(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(_masked(column) for column in rows if column.name not in _NO_LABELS)


def _masked(column: pl.Series) -> pl.Series:
    if column.name.startswith(FIELD_PREFIX):  # No release kept one without cleaning it.
        return column
    if column.null_count() == len(column):
        return column
    if column.dtype == pl.Struct:
        return masked(column.struct.unnest()).to_struct(column.name)
    if column.dtype not in (pl.String, pl.List(pl.String)):
        return column
    label = label_of(column.name)
    texts = column if column.dtype == pl.String else column.explode()
    suspects = texts.filter(texts.str.contains(suspect_pattern(label)))
    changes = {old: new for old in set(suspects) if (new := displayable(label, old)) != old}
    if not changes:
        return column
    if column.dtype == pl.String:
        return column.replace(changes)
    return column.list.eval(pl.element().replace(changes))
