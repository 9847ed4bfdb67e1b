"""scan: every content column of one version or two, summed up in findings.json and findings.md."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

from attestrum_engine.base.files import PathLike
from attestrum_engine.base.index import Index
from attestrum_engine.base.names import FINDINGS_FILES
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.findings.counting import findings_of
from attestrum_engine.query.findings.result import Findings
from attestrum_engine.reports.encoding import json_bytes
from attestrum_engine.reports.findings.data import findings_json
from attestrum_engine.reports.findings.summary import summary
from attestrum_engine.reports.findings.text import findings_markdown
from attestrum_engine.reports.resuming import LongReport


class Scanned(NamedTuple):
    findings: Findings
    files: list[Path]

    def summary(self) -> str:
        return summary(findings_json(self.findings))


def compute(
    manifests: Sequence[Manifest], settings: ContentSettings, own_index: Index, progress: Progress
) -> Findings:
    """The findings. Through `own_index`, which is this run's alone, shared texts are read once."""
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
    report = LongReport(
        manifests, out, FINDINGS_FILES, against=against, offline=offline, progress=progress
    )
    with report.working("scan", store, workers, executor, scheduler) as (settings, index):
        findings = compute(report.manifests, settings, index, progress)
        return Scanned(findings, report.write(files(findings)))
