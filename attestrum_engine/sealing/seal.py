"""seal: from a corpus to a manifest, its root, and its content in the store."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pyarrow as pa

from attestrum_engine.errors import OfflineError, UsageError, writing
from attestrum_engine.file_kinds import Kind
from attestrum_engine.files import PathLike, require_replaceable
from attestrum_engine.manifest.names import MANIFEST_FILE, ROOT_FILE, STORE_FOLDER
from attestrum_engine.progress import Progress, unwatched
from attestrum_engine.remote.urls import is_url
from attestrum_engine.sealing.executors import pool_for
from attestrum_engine.sealing.hashing import hash_units
from attestrum_engine.sealing.output import sealed_folder
from attestrum_engine.sealing.plan import units_of
from attestrum_engine.sealing.runs import ids_of
from attestrum_engine.sealing.summary import Sealed
from attestrum_engine.sealing.task import PLACE
from attestrum_engine.sources.corpus import Corpus, gather
from attestrum_engine.sources.options import Options
from attestrum_engine.store.writing import NewSegment, new_segment


def seal(
    sources: PathLike | Sequence[PathLike],
    out: PathLike,
    options: Options | None = None,
    *,
    store: PathLike | None = STORE_FOLDER,
    force: bool = False,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    offline: bool = False,
    progress: Progress = unwatched,
) -> Sealed:
    """Write `manifest.parquet` and `merkle.root` into `out`. With `store=None`, keep no content.

    Tasks run in `workers` local processes, on `executor`, or on the Dask cluster at `scheduler`.
    """
    out = Path(out)
    if offline and scheduler:
        raise OfflineError("--scheduler needs the network, and --offline was given.")
    if store is not None and Path(store).resolve().is_relative_to(out.resolve()):
        raise UsageError(
            f"{out}: would hold the store, so publishing the seal would publish the corpus. "
            "Choose another --out or --store, or pass --no-store."
        )
    with ExitStack() as stack:
        corpus = gather(locations(sources), options or Options(), [out], offline=offline)
        _refuse_own_input(out, corpus)
        units = units_of(corpus.groups)
        folder = stack.enter_context(sealed_folder(out, force))
        segment = None if store is None else stack.enter_context(new_segment(Path(store)))

        open_pool = partial(pool_for, sum(unit.cost for unit in units), workers, executor)
        if scheduler:
            from attestrum_engine.sealing.cluster import cluster_pool

            samples = [group.files[0].location for group in corpus.groups if group.files]
            shared = [folder.scratch, *([segment.folder] if segment else [])]
            open_pool = partial(cluster_pool, scheduler, workers, samples, shared)

        with open_pool() as pool:  # Closed before the merge, which needs the workers' memory.
            hashed = hash_units(units, pool, folder.scratch, segment, progress)
        index = partial(_index, segment) if segment else None
        root = folder.write(hashed.streams, hashed.rows, corpus.recipe, progress, index)
        if segment:
            if rewrites := segment.keep(hashed.packs):
                with open_pool() as pool, writing(segment.store):
                    for rewrite in list(map(pool.executor.submit, rewrites)):
                        rewrite.result()
            segment.commit()
        folder.publish()
    return Sealed.of(out, root, corpus, hashed, segment)


def locations(sources: PathLike | Sequence[PathLike]) -> list[str]:
    return [
        os.fspath(one) for one in ([sources] if isinstance(sources, str | os.PathLike) else sources)
    ]


def _refuse_own_input(out: Path, corpus: Corpus) -> None:
    for path in filter(os.path.exists, (out / MANIFEST_FILE, out / ROOT_FILE)):
        size = path.stat().st_size  # Spares a look at each of a million files.
        alike = [file.location for file in corpus.files if file.size == size]
        require_replaceable(path, [Path(one) for one in alike if not is_url(one)], list(Kind))


def _index(segment: NewSegment, rows: pa.Table) -> None:
    stored = rows.select(["document_id", PLACE, "size_bytes"]).drop_null()
    if len(stored):
        segment.index(ids_of(stored), stored[PLACE].to_numpy(), stored["size_bytes"].to_numpy())
