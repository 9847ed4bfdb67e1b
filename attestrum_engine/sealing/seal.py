"""seal: from a corpus to a manifest, its root, and its content in the store."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from attestrum_engine.base.cluster import cluster_pool, require_online
from attestrum_engine.base.errors import OutputError, UsageError, writing
from attestrum_engine.base.executors import Pool, pool_for
from attestrum_engine.base.file_kinds import Kind
from attestrum_engine.base.files import PathLike, Paths, each_path, require_replaceable
from attestrum_engine.base.messages import Option
from attestrum_engine.base.names import FIELDS_FILE, MANIFEST_FILE, ROOT_FILE, STORE_FOLDER
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.remote.urls import is_url
from attestrum_engine.base.threads import usable_cores
from attestrum_engine.sealing import rounds
from attestrum_engine.sealing.hashing import hash_units
from attestrum_engine.sealing.holdings import Holdings
from attestrum_engine.sealing.journal import journal_for
from attestrum_engine.sealing.output import SealedFolder, sealed_folder
from attestrum_engine.sealing.plan import Unit, units_of
from attestrum_engine.sealing.storing import syncing
from attestrum_engine.sealing.summary import Sealed
from attestrum_engine.sources.corpus import Corpus, gather
from attestrum_engine.sources.options import Options
from attestrum_engine.store.writing import NewSegment, new_segment


def seal(
    sources: Paths,
    out: PathLike,
    options: Options | None = None,
    *,
    store: PathLike | None = STORE_FOLDER,
    force: bool = False,
    restore_purged: bool = False,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    offline: bool = False,
    progress: Progress = unwatched,
) -> Sealed:
    """Write `manifest.parquet` and `merkle.root` into `out`. With `store=None`, keep no content.

    Documents that were purged from the store stay out of it, unless `restore_purged` is set.
    Tasks run in `workers` local processes, on `executor`, or on the Dask cluster at `scheduler`.
    A seal into `out` that was stopped goes on from those of its finished tasks that still hold.
    """
    out = Path(out)
    if scheduler:
        require_online(offline)
    if restore_purged and store is None:
        raise UsageError(Option("restore_purged", True), " needs a store.")
    if store is not None and Path(store).resolve().is_relative_to(out.resolve()):
        raise UsageError(
            f"{out}: would hold the store, so publishing the seal would publish the corpus. "
            "Choose another ",
            Option("out"),
            " or ",
            Option("store"),
            ", or pass ",
            Option("store", None),
            ".",
        )
    corpus = gather(locations(sources), options or Options(), [out], offline=offline)
    _refuse_own_input(out, corpus)
    units = units_of(corpus.groups)
    with sealed_folder(out, force) as folder:
        sealer = _Sealer(corpus, units, folder, workers, executor, scheduler, progress)
        if store is None:
            sealed, _ = sealer.run(None)
        else:
            sealed = sealer.run_and_mend(Path(store), restore=restore_purged)
        folder.publish()
    return sealed


@dataclass(frozen=True)
class _Sealer:
    corpus: Corpus
    units: Sequence[Unit]
    folder: SealedFolder
    workers: int | None
    executor: Executor | None
    scheduler: str | None
    progress: Progress

    def run_and_mend(self, store: Path, *, restore: bool) -> Sealed:
        """If copies that the seal relied on prove lost, read the corpus again to store them."""
        with new_segment(store, restore=restore) as segment:
            first, lost = self.run(segment)
        if lost is None:
            return first
        with new_segment(store, lost) as segment:
            second, lost = self.run(segment)
        if lost:
            raise OutputError(
                f"{store}: lost more content while it was being mended. Check its disk, and "
                "seal again."
            )
        return replace(
            second,
            stored=first.stored,
            restored=first.restored,
            mended=second.stored,
            resumed=first.resumed,
        )

    def run(self, segment: NewSegment | None) -> tuple[Sealed, Path | None]:
        """Also returns a file of the included ids that the store still lacks, if there are any."""
        folder, progress = self.folder, self.progress
        with journal_for(folder.out, segment) as journal:
            with self._pool(segment) as pool:  # Closed before the merge, which needs its memory.
                hashed = hash_units(
                    self.units, pool, folder.scratch, segment, progress, journal=journal
                )
            hashed.keeping.require_values(hashed.coverage, hashed.skipped.fields)
            holdings = Holdings(folder.scratch, segment, hashed)
            open_workers = partial(self._pool, segment) if self._merges_on_workers() else None
            with syncing(segment, journal.paths_of(hashed.packs)):
                root = folder.write(
                    hashed.streams,
                    hashed.rows,
                    self.corpus.recipe,
                    progress,
                    holdings.add,
                    kept=hashed.keeping.seen,
                    open_workers=open_workers,
                )
            holdings.finish()
            lost = holdings.find_lost(partial(self._checkers, segment), progress)
            journal.return_packs()
        sealed = Sealed.of(folder.out, root, self.corpus, hashed, segment, holdings)
        if segment:
            rewritten = []
            if rewrites := segment.keep(hashed.packs):
                with self._pool(segment) as pool, writing(segment.store):
                    rewritten = [one.result() for one in list(map(pool.executor.submit, rewrites))]
            segment.commit(rewritten, progress)
            sealed = replace(
                sealed,
                stored=segment.documents - segment.restored - segment.purged_meanwhile,
                purged=holdings.purged + segment.purged_meanwhile,
                restored=segment.restored,
            )
        return sealed, lost

    def _merges_on_workers(self) -> bool:
        """Merging and writing in this process already fill two cores."""
        if self.scheduler or self.executor:
            return True
        return (self.workers or usable_cores()) > rounds.THREADS

    def _pool(self, segment: NewSegment | None) -> AbstractContextManager[Pool]:
        if not self.scheduler:
            return pool_for(sum(unit.cost for unit in self.units), self.workers, self.executor)
        samples = [group.files[0].location for group in self.corpus.groups if group.files]
        shared = [self.folder.scratch, *([segment.folder] if segment else [])]
        return cluster_pool(self.scheduler, self.workers, samples, shared)

    @contextmanager
    def _checkers(self, segment: NewSegment | None) -> Iterator[Executor]:
        """Checksums release the GIL, so on one machine threads will do."""
        if self.scheduler or self.executor:
            with self._pool(segment) as pool:
                yield pool.executor
        else:
            with ThreadPoolExecutor(self.workers or usable_cores()) as threads:
                yield threads


def locations(sources: Paths) -> list[str]:
    return [os.fspath(one) for one in each_path(sources)]


def _refuse_own_input(out: Path, corpus: Corpus) -> None:
    for path in filter(os.path.exists, (out / MANIFEST_FILE, out / ROOT_FILE, out / FIELDS_FILE)):
        size = path.stat().st_size  # Spares a look at each of a million files.
        alike = [file.location for file in corpus.files if file.size == size]
        require_replaceable(path, [Path(one) for one in alike if not is_url(one)], list(Kind))
