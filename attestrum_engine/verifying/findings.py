"""findings.json and findings.md are checked by scanning again."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from attestrum_engine.base.names import FINDINGS_FILES
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.reports.findings.data import VERSION
from attestrum_engine.reports.findings.text import TITLE, findings_markdown
from attestrum_engine.verifying.content_reports import Json, Obstacle, Written, with_probes
from attestrum_engine.verifying.evidence import Case, Evidence, best_of, by_marks
from attestrum_engine.verifying.file import Report
from attestrum_engine.verifying.remaking import Remade, difference

JSON, MARKDOWN = FINDINGS_FILES


def _check(reports: Sequence[Report], case: Case) -> Iterator[Remade]:
    for written in Written.each(reports, JSON):
        choices = case.subjects(written.source, _versions(written))
        yield from best_of(_remade(written, manifests, case) for manifests in choices)


def _remade(written: Written, manifests: Sequence[Manifest], case: Case) -> list[Remade]:
    from attestrum_engine.base.index import Index
    from attestrum_engine.reports.findings import scan

    known = {"version": VERSION, "merkle_roots": list(map(case.root_of, manifests))}
    probes = written.probes(case.expected.against)
    if isinstance(probes, Obstacle):
        return written.left_open(probes, known, _agrees)
    settings = ContentSettings(case.expected.store, probes)
    with tempfile.TemporaryDirectory(prefix="attestrum-") as work:
        findings = scan.compute(manifests, settings, Index.of_one_run(Path(work)), case.progress)
    return with_probes(written.checked(scan.files(findings), known, _agrees), probes)


def _agrees(report: Report, stated: Json) -> str | None:
    fault = difference(report, findings_markdown(stated))
    return fault and f"it does not say what {JSON} does: {fault}"


def _versions(written: Written) -> int:
    roots = written.stated.get("merkle_roots")
    return 2 if isinstance(roots, list) and len(roots) > 1 else 1


def _manifests_needed(reports: Sequence[Report]) -> int | None:
    written = list(Written.each(reports, JSON))
    if not all("merkle_roots" in one.stated for one in written):
        return None  # It is damaged, which its check says.
    return max(map(_versions, written))


FINDINGS = Evidence(
    FINDINGS_FILES,
    by_marks({TITLE: MARKDOWN}, {VERSION: JSON}),
    _check,
    _manifests_needed,
    reads_content=lambda _: True,
)
