"""The weight of rows that a search found. The index keeps every row's size uncompressed for that."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import polars as pl

from attestrum_engine.base.index import Index, frame_bytes, frame_from
from attestrum_engine.base.index_entry import Draft, Missed
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.composing.tally import Weight
from attestrum_engine.filters.condition import Condition
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.schema import in_our_types
from attestrum_engine.query.rows.table import Table
from attestrum_engine.query.rows.url_search import Found


def weight_of_found(table: Table, where: Condition, progress: Progress) -> Weight:
    found = Found.nothing(table.manifest.rows)
    for chunk in table.chunks(["row"], where, progress):
        found.add(chunk["row"].to_numpy())
    return _weight(found, table.manifest, table.index_for(["size_bytes"]), progress)


def _weight(found: Found, manifest: Manifest, index: Index, progress: Progress) -> Weight:
    def weigh(batches: Iterable[pl.DataFrame]) -> Weight:
        weight, start = Weight(), 0
        for batch in batches:
            progress(Status("Reading", start, manifest.rows))
            rows = found.between(start, start + len(batch)) - start
            sizes = batch.to_series().to_numpy().take(rows)
            weight = weight.plus(Weight(len(rows), int(sizes.sum(dtype=np.int64))))
            start += len(batch)
        return weight

    with suppress(Missed):
        return weigh(map(frame_from, index.read("sizes")))
    with index.writing("sizes") as draft:
        return weigh(_read(manifest, draft))


def _read(manifest: Manifest, draft: Draft) -> Iterator[pl.DataFrame]:
    with manifest.decoding():
        for batch in manifest.unchecked_batches(["size_bytes"]):
            sizes = pl.Series(in_our_types(batch).column(0)).shrink_dtype().to_frame()
            if draft.is_open:
                draft.add(frame_bytes(sizes))
            yield sizes
