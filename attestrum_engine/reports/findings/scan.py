"""scan: every content column of one version or two, summed up in findings.json and findings.md."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.file_kinds import Kind
from attestrum_engine.base.files import PathLike, require_replaceable, write_files
from attestrum_engine.base.index import Index
from attestrum_engine.base.leftovers import noted
from attestrum_engine.base.names import FINDINGS_FILES
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.remote.urls import require_local, require_path
from attestrum_engine.base.workspace import resumable
from attestrum_engine.content.overlap.files import probe_files
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.content.workers import content_settings
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.findings.counting import findings_of
from attestrum_engine.query.findings.result import Findings
from attestrum_engine.reports.encoding import json_bytes
from attestrum_engine.reports.findings.data import findings_json
from attestrum_engine.reports.findings.summary import summary
from attestrum_engine.reports.findings.text import findings_markdown


class Scanned(NamedTuple):
    findings: Findings
    files: list[Path]

    def summary(self) -> str:
        return summary(findings_json(self.findings))


def compute(
    manifests: Sequence[Manifest], settings: ContentSettings, own_index: Index, progress: Progress
) -> Findings:
    """`own_index` is no one else's. Through it, what two versions share is read once."""
    audit = Audit(*manifests, progress=progress, index=own_index, settings=settings)
    return findings_of(audit.require_roots(), progress)


def files(findings: Findings) -> dict[str, bytes]:
    values = findings_json(findings)
    return dict(zip(FINDINGS_FILES, [json_bytes(values), findings_markdown(values)], strict=True))


def scan(
    manifests: Sequence[Manifest | PathLike] | Manifest | PathLike,
    out: PathLike,
    *,
    against: Sequence[PathLike] = (),
    store: PathLike | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    offline: bool = False,
    progress: Progress = unwatched,
) -> Scanned:
    """Write the findings of one manifest, or of two with the old one first, into `out`.

    A scan that was stopped goes on from the work that it left there.
    """
    if isinstance(manifests, str) or not isinstance(manifests, Sequence):
        manifests = [manifests]
    if len(manifests) not in (1, 2):
        raise UsageError("Give one manifest, or two with the old one first.")
    if isinstance(against, str | os.PathLike):
        against = [against]
    require_path(out)
    if offline:
        require_local([*manifests, *against])
    probe_files(against)  # One that can't be read shows before the long pass.
    opened, folder = [open_manifest(one, progress) for one in manifests], Path(out)
    inputs = [*(file for one in opened for file in one.files), *map(Path, against)]
    for name in FINDINGS_FILES:
        require_replaceable(folder / name, inputs, [Kind.REPORT])
    with noted(folder, "scan"), resumable(folder, "scan") as work:
        with content_settings(
            opened,
            store=store,
            against=against,
            workers=workers,
            executor=executor,
            scheduler=scheduler,
            offline=offline,
            shared=[work],
        ) as settings:
            findings = compute(opened, settings, Index.of_one_run(work), progress)
        return Scanned(findings, write_files(folder, files(findings), inputs))
