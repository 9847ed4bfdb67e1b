"""The digests of a few rows. For even one, polars would read all of its row group's into memory."""

from collections.abc import Collection

import numpy as np
import polars as pl
import pyarrow as pa

from attestrum_engine.manifest.ids import Indices
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.schema import in_our_types
from attestrum_engine.query.rows.ranges import group_starts

READ_ROWS = 1 << 15


def digests_of(manifest: Manifest, rows: Indices, columns: Collection[str]) -> pl.DataFrame:
    """Those among the columns, for rows that are sorted."""
    names = [name for name in ("document_id", "sha256") if name in columns]
    if not names or not len(rows):
        return pl.DataFrame()
    starts, parts = group_starts(manifest.metadata), []
    groups, firsts = np.unique(starts.searchsorted(rows, "right") - 1, return_index=True)
    with manifest.decoding():
        for group, own in zip(groups.tolist(), np.split(rows, firsts[1:]), strict=True):
            places = own - starts[group]
            for batch in manifest.unchecked_batches(names, batch_rows=READ_ROWS, groups=[group]):
                if count := places.searchsorted(len(batch)):
                    parts.append(in_our_types(batch).take(places[:count]))
                places = places[count:] - len(batch)
                if not len(places):
                    break
    return pl.DataFrame(pa.Table.from_batches(parts))
