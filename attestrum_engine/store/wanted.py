"""The ids to read from a store, sorted and distinct."""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.base.errors import UsageError, writing
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.schema import DIGEST, SCHEMA
from attestrum_engine.store.tables import ID, rows_in


def included(manifest: Manifest, columns: Sequence[str], progress: Progress) -> list[NDArray[Any]]:
    """These columns, of digests or sizes, for each included document. They are temporary files."""
    types = [ID if SCHEMA.field(name).type == DIGEST else np.dtype(np.uint64) for name in columns]
    steps, done = ids.Steps(), 0
    with ExitStack() as stack, writing(tempfile.gettempdir()):
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in columns]
        for batch, _ in manifest.batches(["included", *columns]):
            rows = batch.filter(batch["included"])
            if rows.num_rows:
                firsts = steps.next(ids.from_arrow(rows["document_id"])) > 0
                for file, name, kind in zip(files, columns, types, strict=True):
                    values = ids.from_arrow(rows[name]) if kind is ID else rows[name].to_numpy()
                    file.write(values.compress(firsts, axis=0).tobytes())
            done += batch.num_rows
            progress(Status("Searching the store", done, manifest.rows))
        return [rows_in(file, kind) for file, kind in zip(files, types, strict=True)]


def given(values: Iterable[str | bytes]) -> ids.Ids:
    """Sorted, distinct ids, from ids in hex or as bytes, in any order and with repeats."""
    if isinstance(values, str | bytes):
        raise UsageError("Give the ids as a list, even if there is only one.")
    if isinstance(values, pa.Array | pa.ChunkedArray):
        values = values.to_pylist()
    joined = bytearray()
    for value in values:
        joined += _digest(value)
    found = np.frombuffer(joined, np.uint8).reshape(-1, 32)
    return ids.from_bytes(np.unique(ids.keys(found)).tobytes())


def _digest(value: object) -> bytes:
    try:
        digest = bytes.fromhex(value) if isinstance(value, str) else value
    except ValueError:
        digest = None
    if not (isinstance(digest, bytes) and len(digest) == 32):
        raise UsageError(f"{value!r:.80} is not an id. An id is 64 hex digits, or 32 bytes.")
    return digest
