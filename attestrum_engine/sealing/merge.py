"""merge: sealed shards become the manifest that sealing them together, in order, would give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from attestrum_engine.errors import RowError, UsageError
from attestrum_engine.files import PathLike
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.names import MANIFEST_FILE
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.merkle.tree import MerkleTree
from attestrum_engine.progress import Progress, unwatched
from attestrum_engine.sealing import runs
from attestrum_engine.sealing.output import sealed_folder


@dataclass(frozen=True)
class Merged:
    root: str
    rows: int
    shards: int


def merge(
    manifests: Sequence[Manifest | PathLike],
    out: PathLike,
    *,
    force: bool = False,
    progress: Progress = unwatched,
) -> Merged:
    """Write one sealed folder from many manifests. It has no recipe."""
    out = Path(out)
    shards = [open_manifest(manifest, progress) for manifest in manifests]
    _refuse_repeats(shards, out / MANIFEST_FILE)
    streams, rows = [], 0
    total = sum(shard.rows for shard in shards)
    for shard in shards:
        streams.append(runs.Renumbered(partial(_rows_of, shard, total), [0], [rows]))
        rows += shard.rows
    with sealed_folder(out, force) as folder:
        root = folder.write(streams, rows, None, progress)
        folder.publish()
    return Merged(root, rows, len(shards))


def _refuse_repeats(shards: Sequence[Manifest], target: Path) -> None:
    seen: dict[tuple[int, int], Manifest] = {}
    for shard in shards:
        status = shard.path.stat()
        if (status.st_dev, status.st_ino) in seen:
            first = seen[status.st_dev, status.st_ino]
            raise UsageError(
                f"{shard.location}: is the same file as {first.location}, and would count twice."
            )
        seen[status.st_dev, status.st_ino] = shard
        if target.exists() and target.samefile(shard.path):
            raise UsageError(f"{target}: is one of the inputs. Choose another --out.")


def _rows_of(shard: Manifest, all_rows: int) -> Iterator[pa.Table]:
    tree = None if shard.sealed_root is None else MerkleTree(all_rows)
    last = np.zeros(1, np.uint64)
    for batch, firsts in shard.batches(batch_rows=runs.BATCH_ROWS):
        ordinals = np.append(last, batch[runs.ORDINAL].to_numpy())
        if ordinals.max() >= shard.rows or np.any(~firsts & (ordinals[1:] <= ordinals[:-1])):
            raise RowError(f"{shard.location}: its input_ordinal does not number its rows from 0.")
        last = ordinals[-1:]
        if tree:
            tree.add(ids.from_arrow(batch["document_id"]))
        yield runs.sparse(batch.drop_columns("occurrence_index"))
    if tree:
        shard.require_root(tree.root())
