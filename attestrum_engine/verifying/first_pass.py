"""One pass checks the manifests and works out what their reports are made from."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

from attestrum_engine.base.errors import RowError
from attestrum_engine.base.names import DIFF_LENSES
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.composing.composition import Scan, vocabularies_for
from attestrum_engine.diffing.delta import diff_of
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.verifying.evidence.catalog import by_kind
from attestrum_engine.verifying.file import File, Report
from attestrum_engine.verifying.manifest import CheckingScan, Examined, examine


@contextmanager
def examining(
    files: Sequence[File],
    reports: Sequence[Report],
    progress: Progress,
    *,
    with_policy: bool,
    count_signals_of: Collection[File],
) -> Iterator[dict[File, Examined]]:
    """What the checks found. In this block, making the reports does not repeat the pass."""

    def checking(status: Status) -> None:
        progress(replace(status, stage="Checking"))

    kinds = by_kind(reports)
    starts = {evidence.starts_from for evidence, _ in kinds}
    needs_audit = with_policy or "audit" in starts
    needs_composition = "composition" in starts
    is_pair = len(files) == 2 and any(one.manifests_needed(own) == 2 for one, own in kinds)

    with ExitStack() as kept:
        examined: dict[File, Examined] = {}
        for group in [files] if is_pair else [[file] for file in files]:
            counted = {file.manifest() for file in group if file in count_signals_of}
            manifests, found = [file.manifest() for file in group], None
            if needs_audit or needs_composition:
                with suppress(RowError):  # A pass of its own says which check that fails.
                    found = _SharedPass(counted, kept, checking).run(manifests, needs_audit)
            if found is None:
                found = [examine(one, checking, count_signals=one in counted) for one in manifests]
            examined.update(zip(group, found, strict=True))
        yield examined


@contextmanager
def hashing(manifests: Sequence[File]) -> Iterator[None]:
    """Works out their `digests` beside the block, and makes sure that it read the same files."""
    with ThreadPoolExecutor(1) as thread:
        digests = thread.map(lambda file: file.digests, manifests)
        yield
        list(digests)  # Waits, and raises what the thread raised.
    for file in manifests:
        file.manifest().require_unchanged()


class _SharedPass:
    """Over one manifest or a pair. Its results stay with the manifests until `kept` is closed."""

    def __init__(
        self, count_signals_of: Collection[Manifest], kept: ExitStack, progress: Progress
    ) -> None:
        self._count_signals_of, self._kept, self._progress = count_signals_of, kept, progress
        self._scans: list[CheckingScan] = []

    def run(self, manifests: Sequence[Manifest], needs_audit: bool) -> list[Examined] | None:
        """None if each manifest needs a pass of its own after all."""
        if len(manifests) == 1:
            self._read_one(manifests[0], needs_audit)
        else:
            self._read_pair(manifests[0], manifests[1], needs_audit)
        if self._is_abridged_for_both():
            return None
        for scan in self._scans:
            self._keep(scan.manifest, scan.examined.composition)
        return [scan.examined for scan in self._scans]

    def _read_one(self, manifest: Manifest, needs_audit: bool) -> None:
        if not needs_audit:
            self._scan(manifest, vocabularies_for(DIFF_LENSES)).run(self._progress)
            return
        from attestrum_engine.query.first_pass.snapshot import Snapshot  # polars is slow to load.

        self._keep(manifest, Snapshot.of(manifest, self._progress, self._scan))

    def _read_pair(self, old: Manifest, new: Manifest, needs_audit: bool) -> None:
        if not needs_audit:
            self._keep(new, diff_of(old, new, self._progress, self._scan), old)
            return
        from attestrum_engine.query.first_pass.comparison import Comparison

        comparison = Comparison.of(old, new, self._progress, self._scan)
        self._keep(new, comparison, old)
        self._keep(new, comparison.diff, old)
        if not self._is_abridged_for_both():
            self._keep(old, comparison.old)
            self._keep(new, comparison.new)

    def _is_abridged_for_both(self) -> bool:
        """A pair shares its vocabularies, so it may abridge labels that each alone spells out."""
        vocabularies = self._scans[0].vocabularies.values()
        return len(self._scans) > 1 and any(one.is_abridged for one in vocabularies)

    def _scan(self, manifest: Manifest, *arguments: Any, **options: Any) -> Scan:
        count_signals = manifest in self._count_signals_of
        scan = CheckingScan(manifest, *arguments, **options, count_signals=count_signals)
        self._scans.append(scan)
        return scan

    def _keep(self, manifest: Manifest, result: object, older: Manifest | None = None) -> None:
        self._kept.enter_context(manifest.passes.keeping(result, older))
