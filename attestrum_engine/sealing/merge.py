"""merge: sealed shards become the manifest that sealing them together, in order, would give."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Lock

import numpy as np
import pyarrow as pa

from attestrum_engine.base.errors import RowError, UsageError, reading, writing
from attestrum_engine.base.file_kinds import Kind
from attestrum_engine.base.files import PathLike, checksum, require_replaceable
from attestrum_engine.base.names import MANIFEST_FILE, MERGED_KEY
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.labels.screening import may_hold_secrets, refuse_secrets
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.merkle.tree import MerkleTree
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.recipe_rules import RECIPE_VERSION
from attestrum_engine.sealing import runs
from attestrum_engine.sealing.field_types import Seen
from attestrum_engine.sealing.fields_file import has_long_values, with_fields
from attestrum_engine.sealing.output import sealed_folder

LARGE_PAGES_AT_ONCE = 2
_NOTING_TYPES = Lock()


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
    _refuse_repeats(shards)
    require_replaceable(out / MANIFEST_FILE, [shard.path for shard in shards], list(Kind))
    rows = sum(shard.rows for shard in shards)
    oldest = min((shard.recipe_version for shard in shards), default=RECIPE_VERSION)
    kept = {name: Seen() for shard in shards if shard.fields for name in shard.fields.kinds}
    with sealed_folder(out, force) as folder:
        with writing(out):
            streams = list(_streams(shards, rows, kept, folder.scratch, progress))
        root = folder.write(
            streams,
            rows,
            None,
            progress,
            more_footer={MERGED_KEY: str(oldest)},
            knows_recorded=_knows_recorded(shards),
            kept=kept,
        )
        folder.publish()
    return Merged(root, rows, len(shards))


def _streams(
    shards: Sequence[Manifest],
    all_rows: int,
    kept: Mapping[str, Seen],
    scratch: Path,
    progress: Progress,
) -> Iterator[runs.Stream]:
    """Long labels make large pages, so beyond a few such shards, each is first copied to a run."""

    def watched(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
        for table in tables:
            progress(Status("Sorting", 0, all_rows))
            yield table

    start = with_long_labels = 0
    for shard in shards:
        stream: runs.Stream = partial(_rows_with_fields, shard, all_rows, kept)
        if shard.has_long_labels() or (shard.fields and has_long_values(shard.fields)):
            with_long_labels += 1
            if with_long_labels > LARGE_PAGES_AT_ONCE:
                stream = partial(runs.read_run, runs.write_run(scratch, watched(stream())))
        yield runs.Renumbered(stream, [0], [start])
        start += shard.rows


def _knows_recorded(shards: Sequence[Manifest]) -> bool:
    """Of shards that don't say whose signals were recorded, we may know that some have none."""
    if any(shard.recorded is not None for shard in shards):
        return True
    return len({shard.has_signals() for shard in shards}) > 1


def _refuse_repeats(shards: Sequence[Manifest]) -> None:
    by_size: defaultdict[int, list[Manifest]] = defaultdict(list)
    for shard in shards:
        if shard.rows:
            with reading(shard.location):
                by_size[shard.path.stat().st_size].append(shard)
    for alike in by_size.values():
        if len(alike) == 1:
            continue
        seen: dict[str, Manifest] = {}
        for shard in alike:
            with reading(shard.location):
                digest = checksum(shard.path)
            if first := seen.get(digest):
                raise UsageError(
                    f"{shard.location}: is the same file as {first.location}, or a copy of it, "
                    "and would count twice."
                )
            seen[digest] = shard


def _rows_with_fields(
    shard: Manifest, all_rows: int, kept: Mapping[str, Seen]
) -> Iterator[pa.Table]:
    own = {name: Seen() for name in kept}  # Shards are read on several threads.
    yield from with_fields(_rows_of(shard, all_rows), shard.fields, own)
    with _NOTING_TYPES:
        for name, seen in own.items():
            kept[name].update(seen)


def _rows_of(shard: Manifest, all_rows: int) -> Iterator[pa.Table]:
    tree = None if shard.sealed_root is None else MerkleTree(all_rows)
    last = np.zeros(1, np.uint64)
    for batch, firsts in shard.batches(batch_rows=runs.BATCH_ROWS, batch_bytes=runs.BATCH_BYTES):
        ordinals = np.append(last, batch[runs.ORDINAL].to_numpy())
        if ordinals.max() >= shard.rows or np.any(~firsts & (ordinals[1:] <= ordinals[:-1])):
            raise RowError(f"{shard.location}: its input_ordinal does not number its rows from 0.")
        last = ordinals[-1:]
        if tree:
            tree.add(ids.from_arrow(batch["document_id"]))
        rows = runs.sparse(shard.with_null_signals(batch).drop_columns("occurrence_index"))
        if may_hold_secrets(shard):
            refuse_secrets(shard, rows)
        yield rows
    if tree:
        shard.require_root(tree.root())
