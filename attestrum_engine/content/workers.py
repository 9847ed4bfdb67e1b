"""Turns a command's options into the settings that analyses run with."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path

from attestrum_engine.base.cluster import cluster_pool, require_online
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.messages import Option
from attestrum_engine.base.remote.urls import require_local
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.store.reading import stores_for


@contextmanager
def content_settings(
    manifests: Sequence[Manifest],
    *,
    store: PathLike | None = None,
    against: Sequence[PathLike] = (),
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    offline: bool = False,
    shared: Sequence[Path] = (),
) -> Iterator[ContentSettings]:
    """The settings for a block, with a Dask cluster's pool if a `scheduler` is named.

    A cluster's workers must have our release, read the stores, and write the `shared` folders.
    """
    if workers is not None and workers < 1:
        raise UsageError(Option("workers"), " must be 1 or more.")
    if offline:
        require_local(against)
    if not scheduler:
        yield ContentSettings(store, against, executor, workers)
        return
    require_online(offline)
    # A worker with another store at the same path would take every document for damaged.
    sources = dict.fromkeys(
        str(folder.absolute())
        for manifest in manifests
        for one in stores_for(manifest.path, store)
        for folder in (one.folder, *one.segments())
    )
    with cluster_pool(scheduler, workers, list(sources), shared) as pool:
        yield ContentSettings(store, against, pool.executor, pool.workers)
