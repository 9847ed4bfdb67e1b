"""overlap.json and overlap.csv are checked by looking for the same probes again."""

from collections.abc import Iterator, Sequence

from attestrum_engine.base.names import OVERLAP_FILES, OVERLAP_VERSION
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.verifying.evidence.content_reports import ReportSet
from attestrum_engine.verifying.evidence.kind import Case, Evidence, best_of, by_marks
from attestrum_engine.verifying.evidence.obstacles import NOTHING_READ, Obstacle
from attestrum_engine.verifying.evidence.probes import with_probes
from attestrum_engine.verifying.evidence.remaking import Remade
from attestrum_engine.verifying.file import Report
from attestrum_engine.verifying.json_values import Json

JSON, CSV = OVERLAP_FILES


def _check(reports: Sequence[Report], case: Case) -> Iterator[Remade]:
    for report_set in ReportSet.each(reports, JSON):
        choices = case.subjects(report_set.source, 1)
        yield from best_of(_remade(report_set, manifest, case) for (manifest,) in choices)


def _remade(report_set: ReportSet, manifest: Manifest, case: Case) -> list[Remade]:
    from attestrum_engine.reports import overlap

    known = {"version": OVERLAP_VERSION, "merkle_root": case.root_of(manifest)}
    probes = report_set.probes(case.expected.against)
    if isinstance(probes, Obstacle):
        return report_set.not_recomputed(probes, known, _disagreement)
    if not probes:
        return report_set.failed(f"{JSON} names no probes")
    try:
        result = overlap.compute(manifest, case.settings(probes), case.progress)
    except overlap.NothingRead:
        return report_set.not_recomputed(Obstacle(NOTHING_READ), known, _disagreement)
    return with_probes(report_set.checked(overlap.files(result), known, _disagreement), probes)


def _disagreement(report: Report, stated: Json) -> str | None:
    is_named = report.file.digests["blake3"] == stated["csv_blake3"]
    return None if is_named else f"it does not have the digest that {JSON} gives it"


OVERLAP = Evidence(
    OVERLAP_FILES,
    by_marks({'"probe","share",': CSV}, {OVERLAP_VERSION: JSON}),
    _check,
    manifests_needed=lambda _: 1,
    reads_content=lambda _: True,
    starts_from="composition",
)
