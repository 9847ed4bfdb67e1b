"""Weights by a label that has too many long values to hold."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import pyarrow as pa

from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.composing.vocabulary import abridged
from attestrum_engine.filters.condition import Condition
from attestrum_engine.query.grouping import summed, weighed
from attestrum_engine.query.table import Table


def grouped_abridged(
    table: Table, label: str, keys: Sequence[pl.Expr], where: Condition, progress: Progress
) -> pl.DataFrame:
    """Through the manifest's own reader, since polars reads far more of a row group at once."""
    named = {name for key in keys for name in key.meta.root_names()}
    columns = sorted({"size_bytes", *named, *where.columns})
    parts, start = [], 0
    for batch, _ in table.manifest.batches(table.stored_inputs(columns)):
        progress(Status("Reading", start, table.manifest.rows))
        rows = table.completed(np.arange(start, start + len(batch)), pa.table(batch), columns)
        matching = rows.lazy().filter(where.expression)
        short = matching.with_columns(pl.col(label).map_elements(abridged, pl.String))
        parts.append(table.collect(weighed(short, keys)))
        start += len(batch)
    return summed(parts)
