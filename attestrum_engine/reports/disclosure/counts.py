"""A form's second pass. It screens the labels for secrets, and counts opt-outs and domains."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import takewhile
from threading import Event
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import acero

from attestrum_engine.base.names import SOURCE_TYPES
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.threads import ahead
from attestrum_engine.composing.composition import Composition
from attestrum_engine.composing.tally import Weight
from attestrum_engine.composing.vocabulary import may_be_abridged
from attestrum_engine.labels.screening import may_hold_secrets, refuse_secrets, screen_recipe
from attestrum_engine.manifest.arrays import release_unused_memory, true_rows, valid_rows
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.schema import TEXT, TEXT_COLUMNS, in_our_types
from attestrum_engine.manifest.signals import opt_outs
from attestrum_engine.query.rows.ranges import column_bytes

DOMAIN = "registered_domain"
BATCH_ROWS = 1 << 16
DOMAIN_BATCH_ROWS = 1 << 14  # Arrow reads dozens of batches ahead.
_CRAWLED = pa.schema({DOMAIN: pa.string(), "size_bytes": pa.int64()})


class Counts(NamedTuple):
    opt_outs: Mapping[str, Weight]
    """Of the rows that opted out and are `included` or `excluded`, and of those `unchecked`."""
    domains: pl.DataFrame | None
    """The `documents` and `bytes` of the included crawl rows, unless they are left to polars."""


def second_pass(
    manifest: Manifest,
    composition: Composition,
    progress: Progress,
    *,
    with_opt_outs: bool,
    with_domains: bool,
) -> Counts:
    """The first pass, which gave the `composition`, has checked the rows."""
    must_screen = may_hold_secrets(manifest)
    with_domains = with_domains and _arrow_can_group_domains(manifest)
    columns = _screen_what_is_known(manifest, composition) if must_screen else set()
    if with_opt_outs:
        columns |= {"signals", "input_ordinal", "included", "size_bytes"}
    if with_domains:
        columns |= {DOMAIN, "source_type", "included", "size_bytes"}
    weights = defaultdict[str, Weight](Weight)

    def counted_batches() -> Generator[pa.RecordBatch, None, None]:
        for batch in _batches(manifest, sorted(columns), progress):
            if must_screen:
                with manifest.decoding():
                    refuse_secrets(manifest, pa.table(batch).flatten())
            if with_opt_outs:
                _add_opt_outs(weights, manifest.with_null_signals(batch))
            yield batch

    if with_domains:
        return Counts(weights, _domain_weights(counted_batches()))
    if columns:
        for _ in counted_batches():
            pass
    return Counts(weights, None)


def _screen_what_is_known(manifest: Manifest, composition: Composition) -> set[str]:
    """The recipe, and each label that the first pass met. Returns the columns that are left."""
    screen_recipe(manifest)
    left = {*TEXT_COLUMNS, "signals"}
    for name, weights in composition.everything.lenses.items():
        labels = [label for label in weights if isinstance(label, str)]
        if name in left and not any(map(may_be_abridged, labels)):
            refuse_secrets(manifest, pa.table({name: pa.array(labels, TEXT)}))
            left.remove(name)
    return left


def _batches(
    manifest: Manifest, columns: Sequence[str], progress: Progress
) -> Iterator[pa.RecordBatch]:
    done = 0
    with manifest.decoding():
        stored = manifest.unchecked_batches(columns, batch_rows=BATCH_ROWS)
        with closing(ahead(stored, 1)) as batches:
            for batch in batches:
                yield in_our_types(batch)
                done += len(batch)
                progress(Status("Reading", done, manifest.rows))


def _add_opt_outs(weights: defaultdict[str, Weight], batch: pa.RecordBatch) -> None:
    answers = opt_outs(batch["signals"])
    is_refused, is_included = true_rows(answers), true_rows(batch["included"])
    groups = {
        "included": is_refused & is_included,
        "excluded": is_refused & ~is_included,
        "unchecked": ~valid_rows(answers),
    }
    for name, is_member in groups.items():
        sizes = batch["size_bytes"].to_numpy()[is_member]
        weights[name] = weights[name].plus(Weight(len(sizes), int(sizes.sum(dtype=np.uint64))))


def _arrow_can_group_domains(manifest: Manifest) -> bool:
    """Older pyarrow can't group a stream. It gives the domains as one array, which holds 2 GB."""
    if not hasattr(acero, "RecordBatchReaderSourceNodeOptions"):
        return False
    return not manifest.has_long_labels and column_bytes(manifest.metadata, DOMAIN) < 1 << 31


def _domain_weights(batches: Iterable[pa.RecordBatch]) -> pl.DataFrame:
    """Arrow takes a third of the time that polars does, with no second reading."""
    release_unused_memory()
    has_ended = Event()
    crawled = takewhile(lambda _: not has_ended.is_set(), _crawled(batches))
    # On another thread, since Ctrl-C can't interrupt Arrow.
    with ThreadPoolExecutor(1) as thread:
        try:
            weights = thread.submit(_by_domain, crawled).result()
        finally:
            has_ended.set()
    release_unused_memory()
    return pl.DataFrame(weights)


def _crawled(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    crawl = pa.scalar(SOURCE_TYPES.index("crawl"), pa.int8())
    for batch in batches:
        is_wanted = pc.and_(batch["included"], pc.equal(batch["source_type"], crawl))
        rows = batch.select(_CRAWLED.names).filter(is_wanted).cast(_CRAWLED)
        # Even no rows are handed on, so that the reading can be stopped after any batch.
        for start in range(0, max(1, len(rows)), DOMAIN_BATCH_ROWS):
            yield rows.slice(start, DOMAIN_BATCH_ROWS)


def _by_domain(batches: Iterable[pa.RecordBatch]) -> pa.Table:
    """One hash table serves all batches, so no domain is grouped twice."""
    reader = pa.RecordBatchReader.from_batches(_CRAWLED, batches)
    sums = [([], "hash_count_all", None, "documents"), ("size_bytes", "hash_sum", None, "bytes")]
    source = acero.Declaration(
        "record_batch_reader_source", acero.RecordBatchReaderSourceNodeOptions(reader)
    )
    groups = acero.Declaration("aggregate", acero.AggregateNodeOptions(sums, [DOMAIN]), [source])
    return groups.to_table(use_threads=False)
