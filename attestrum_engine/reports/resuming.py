"""What a scan and a dossier share: inputs that are checked first, and work that outlives a kill."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.file_kinds import Kind
from attestrum_engine.base.files import PathLike, Paths, each_path, require_replaceable, write_files
from attestrum_engine.base.index import Index
from attestrum_engine.base.leftovers import noted
from attestrum_engine.base.progress import Progress
from attestrum_engine.base.remote.urls import require_local, require_path
from attestrum_engine.base.workspace import resumable
from attestrum_engine.content.overlap.files import probe_files
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.content.workers import content_settings
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest


class LongReport:
    """The inputs and output of a long pass. Making one checks them, so that a slip shows first."""

    def __init__(
        self,
        manifests: Sequence[Manifest | PathLike] | Manifest | PathLike,
        out: PathLike,
        names: Sequence[str],
        *,
        against: Paths,
        also_reads: Sequence[PathLike] = (),
        offline: bool,
        progress: Progress,
    ) -> None:
        if isinstance(manifests, str) or not isinstance(manifests, Sequence):
            manifests = [manifests]
        if len(manifests) not in (1, 2):
            raise UsageError("Give one manifest, or two with the old one first.")
        self.against = each_path(against)
        require_path(out)
        if offline:
            require_local([*manifests, *self.against, *also_reads])
        probe_files(self.against)
        self.manifests = [open_manifest(one, progress) for one in manifests]
        self._folder, self._offline = Path(out), offline
        self._inputs = [file for one in self.manifests for file in one.files]
        self._inputs += map(Path, [*self.against, *also_reads])
        for name in names:
            require_replaceable(self._folder / name, self._inputs, [Kind.REPORT])

    @contextmanager
    def working(
        self,
        command: str,
        store: PathLike | None,
        workers: int | None,
        executor: Executor | None,
        scheduler: str | None,
    ) -> Iterator[tuple[ContentSettings, Index]]:
        """The settings and an index of this run's own, which stays for the next if it is stopped."""
        with (
            noted(self._folder, command),
            resumable(self._folder, command) as work,
            content_settings(
                self.manifests,
                store=store,
                against=self.against,
                workers=workers,
                executor=executor,
                scheduler=scheduler,
                offline=self._offline,
                shared=[work],
            ) as settings,
        ):
            yield settings, Index.of_one_run(work)

    def write(self, files: Mapping[str, bytes]) -> list[Path]:
        return write_files(self._folder, files, self._inputs)
