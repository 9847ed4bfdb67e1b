"""show: one document by its id, found by binary search and read from the store."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from attestrum_engine.base.errors import InputError, UsageError
from attestrum_engine.base.files import PathLike
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import BATCH_ROWS, Manifest
from attestrum_engine.store.reading import NO_STORE, NotStored, Purged, Store, content, stores_for

SAMPLE = 1000


def show(
    manifest: Manifest | PathLike, id_prefix: str, store: PathLike | None = None
) -> Iterator[bytes]:
    """The bytes, in pieces, of the one document whose id starts so. They match the id."""
    opened = open_manifest(manifest)
    document_id, is_included = _resolve(opened, id_prefix.strip().lower())
    stores = stores_for(opened.path, store)
    try:
        return content(stores, document_id)
    except Purged as error:
        raise Purged(f"{document_id}: ", error.message) from None
    except NotStored as error:
        if is_included:
            raise InputError(f"{document_id}: ", error.message) from None
        raise InputError(
            f"{document_id}: is excluded from training, and excluded documents are not stored."
        ) from None


def own_store(manifest: Manifest, named: PathLike | None = None) -> Store:
    """Of the stores in reach, the nearest that holds the most of a sample of its documents."""
    stores = stores_for(manifest.path, named)
    if not stores:
        raise UsageError(f"{manifest.location}: ", NO_STORE)
    sample = b""
    with closing(manifest.batches(["included"])) as batches:
        for batch, _ in batches:
            included = batch["document_id"].filter(batch["included"])
            if sample := b"".join(included[:SAMPLE].to_pylist()):
                break
    return max(stores, key=lambda store: int(store.lists(ids.from_bytes(sample)).sum()))


def _resolve(manifest: Manifest, prefix: str) -> tuple[str, bool]:
    """The one id that starts with `prefix`, and whether any of its rows is included."""
    if not re.fullmatch("[0-9a-f]{1,64}", prefix):
        raise UsageError(
            f"{prefix} is not an id or the start of one. An id is 64 hex digits, which "
            "`attestrum list` and `attestrum search` print as document_id."
        )
    low, high = ids.keys(
        ids.from_bytes(bytes.fromhex(prefix.ljust(64, "0") + prefix.ljust(64, "f")))
    )
    found, is_included = set[str](), False
    with manifest.decoding(), manifest.open() as file:
        for batch in _batches_from(file, low):
            batch_ids = ids.from_arrow(batch["document_id"])
            keys = ids.keys(batch_ids)
            if len(matching := np.flatnonzero((keys >= low) & (keys <= high))):
                found |= {batch_ids[row].tobytes().hex() for row in (matching[0], matching[-1])}
                is_included |= bool(batch["included"][matching[0] : matching[-1] + 1].true_count)
            if len(found) > 1 or keys[-1] > high:
                break
    if not found:
        raise UsageError(f"{manifest.location}: has no document whose id starts with {prefix}.")
    if len(found) > 1:
        raise UsageError(
            f"{manifest.location}: several ids start with {prefix}, such as {min(found)} and {max(found)}."
        )
    return found.pop(), is_included


def _batches_from(file: pq.ParquetFile, key: np.bytes_) -> Iterator[pa.RecordBatch]:
    """The ids and `included`, from the last row group that starts below `key`."""

    def first_key(group: int) -> np.bytes_:
        batch = next(file.iter_batches(1, [group], ["document_id"], use_threads=False))
        return np.bytes_(ids.keys(ids.from_arrow(batch[0]))[0])

    groups = [
        group for group in range(file.num_row_groups) if file.metadata.row_group(group).num_rows
    ]
    start = max(0, bisect_left(groups, key, key=first_key) - 1)
    for group in groups[start:]:
        yield from file.iter_batches(
            BATCH_ROWS, [group], ["document_id", "included"], use_threads=False
        )
