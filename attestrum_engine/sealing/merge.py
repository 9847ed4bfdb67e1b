"""merge: sealed shards become the manifest that sealing them together, in order, would give."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, combinations
from pathlib import Path
from threading import Lock

import numpy as np
import pyarrow as pa
from blake3 import blake3

from attestrum_engine.base.errors import RowError, UsageError, writing
from attestrum_engine.base.file_kinds import Kind
from attestrum_engine.base.files import PathLike, require_replaceable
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
from attestrum_engine.sealing.ranges import LongRun, write_long_run

LARGE_PAGES_AT_ONCE = 2
_DATASET = ["source_dataset_id"]
"""Two datasets may hold the same file under the same name."""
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
        stream = runs.Renumbered(stream, [0], [start])
        if shard.has_long_labels or (shard.fields and has_long_values(shard.fields)):
            with_long_labels += 1
            if with_long_labels > LARGE_PAGES_AT_ONCE:
                stream = LongRun(write_long_run(scratch, watched(stream())))
        yield stream
        start += shard.rows


def _knows_recorded(shards: Sequence[Manifest]) -> bool:
    """Of shards that don't say whose signals were recorded, we may know that some have none."""
    if any(shard.recorded is not None for shard in shards):
        return True
    return len({shard.has_signals() for shard in shards}) > 1


def _refuse_repeats(shards: Sequence[Manifest]) -> None:
    """By rows, since another release or writer gives one shard other bytes, and respells labels."""
    suspects = _alike([shard for shard in shards if shard.rows], lambda shard: shard.rows)
    for part in _first_document, _documents_and_places:
        suspects = [group for alike in suspects for group in _alike(alike, part)]
    for alike in suspects:
        for first, second in combinations(alike, 2):
            is_comparable = first.recipe_version == second.recipe_version
            if not is_comparable or _digest(first, _DATASET) == _digest(second, _DATASET):
                for _ in chain(first.batches(), second.batches()):
                    pass  # A damaged copy is reported as damaged.
                raise UsageError(
                    f"{second.location}: is the same file as {first.location}, or a copy of it, "
                    "or another seal of the same shard, and would count twice."
                )


def _alike(shards: Sequence[Manifest], key: Callable[[Manifest], object]) -> list[list[Manifest]]:
    """The groups of two or more that have one key."""
    groups: defaultdict[object, list[Manifest]] = defaultdict(list)
    for shard in shards:
        groups[key(shard)].append(shard)
    return [group for group in groups.values() if len(group) > 1]


def _first_document(shard: Manifest) -> object:
    with closing(shard.batches(["document_id"], batch_rows=1)) as batches:
        return next(batches)[0]["document_id"][0].as_py()


def _documents_and_places(shard: Manifest) -> bytes:
    return _digest(shard, ["document_id", "source_url"])


def _digest(shard: Manifest, columns: Sequence[str]) -> bytes:
    digest = blake3()
    for batch, _ in shard.batches(
        columns, batch_rows=runs.BATCH_ROWS, batch_bytes=runs.BATCH_BYTES
    ):
        for row in zip(*(batch[name].to_pylist() for name in columns), strict=True):
            digest.update(repr(row).encode())
    return digest.digest()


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
