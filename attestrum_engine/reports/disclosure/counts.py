"""The EU form's opt-outs and domains. Arrow counts them in half the memory that polars takes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from threading import Event

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import acero

from attestrum_engine.base.names import SOURCE_TYPES
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.composing.tally import Weight
from attestrum_engine.manifest.arrays import release_unused_memory, true_rows, valid_rows
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.schema import in_our_types
from attestrum_engine.manifest.signals import opt_outs
from attestrum_engine.query.rows.ranges import column_bytes

DOMAIN = "registered_domain"
DOMAIN_BATCH_ROWS = 1 << 14  # Arrow reads dozens of batches ahead.
_CRAWLED = pa.schema({DOMAIN: pa.string(), "size_bytes": pa.int64()})


def opt_out_weights(manifest: Manifest, progress: Progress) -> dict[str, Weight]:
    """Of the rows that opted out and are `included` or `excluded`, and of those `unchecked`."""
    weights = defaultdict[str, Weight](Weight)
    for batch in _batches(manifest, ["signals", "input_ordinal", "included"], progress):
        answers = opt_outs(manifest.with_null_signals(batch)["signals"])
        is_refused, is_included = true_rows(answers), true_rows(batch["included"])
        groups = {
            "included": is_refused & is_included,
            "excluded": is_refused & ~is_included,
            "unchecked": ~valid_rows(answers),
        }
        for name, is_member in groups.items():
            sizes = batch["size_bytes"].to_numpy()[is_member]
            weights[name] = weights[name].plus(Weight(len(sizes), int(sizes.sum(dtype=np.uint64))))
    return weights


def arrow_can_group_domains(manifest: Manifest) -> bool:
    """Older pyarrow can't group a stream. It gives the domains as one array, which holds 2 GB."""
    if not hasattr(acero, "RecordBatchReaderSourceNodeOptions"):
        return False
    return not manifest.has_long_labels and column_bytes(manifest.metadata, DOMAIN) < 1 << 31


def crawled_domain_weights(manifest: Manifest, progress: Progress) -> pl.DataFrame:
    """The `documents` and `bytes` of the included crawl rows, if `arrow_can_group_domains`."""
    release_unused_memory()
    has_ended = Event()
    batches = takewhile(lambda _: not has_ended.is_set(), _crawled(manifest, progress))
    # On another thread, since Ctrl-C can't interrupt Arrow.
    with ThreadPoolExecutor(1) as thread:
        try:
            weights = thread.submit(_by_domain, batches).result()
        finally:
            has_ended.set()
    release_unused_memory()
    return pl.DataFrame(weights)


def _crawled(manifest: Manifest, progress: Progress) -> Iterator[pa.RecordBatch]:
    crawl = pa.scalar(SOURCE_TYPES.index("crawl"), pa.int8())
    for batch in _batches(
        manifest, [DOMAIN, "source_type", "included"], progress, DOMAIN_BATCH_ROWS
    ):
        is_wanted = pc.and_(batch["included"], pc.equal(batch["source_type"], crawl))
        yield batch.select(_CRAWLED.names).filter(is_wanted).cast(_CRAWLED)


def _by_domain(batches: Iterable[pa.RecordBatch]) -> pa.Table:
    """One hash table serves all batches, so no domain is grouped twice."""
    reader = pa.RecordBatchReader.from_batches(_CRAWLED, batches)
    sums = [([], "hash_count_all", None, "documents"), ("size_bytes", "hash_sum", None, "bytes")]
    source = acero.Declaration(
        "record_batch_reader_source", acero.RecordBatchReaderSourceNodeOptions(reader)
    )
    groups = acero.Declaration("aggregate", acero.AggregateNodeOptions(sums, [DOMAIN]), [source])
    return groups.to_table(use_threads=False)


def _batches(
    manifest: Manifest, columns: Sequence[str], progress: Progress, rows: int | None = None
) -> Iterator[pa.RecordBatch]:
    """With the sizes too. The first pass has checked the rows."""
    done = 0
    with manifest.decoding():
        for batch in manifest.unchecked_batches([*columns, "size_bytes"], batch_rows=rows):
            yield in_our_types(batch)
            done += len(batch)
            progress(Status("Reading", done, manifest.rows))
