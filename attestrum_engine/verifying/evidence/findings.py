"""findings.json and findings.md are checked by scanning again."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from attestrum_engine.base.files import PathLike
from attestrum_engine.base.messages import Message
from attestrum_engine.base.names import FINDINGS_FILES
from attestrum_engine.base.workspace import workspace
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.reports.findings.data import VERSION
from attestrum_engine.reports.findings.text import TITLE, findings_markdown
from attestrum_engine.verifying.evidence.content_reports import ReportSet
from attestrum_engine.verifying.evidence.kind import Case, Evidence, best_of, by_marks
from attestrum_engine.verifying.evidence.obstacles import Obstacle, reason_to_differ, withheld_ids
from attestrum_engine.verifying.evidence.probes import with_probes
from attestrum_engine.verifying.evidence.remaking import Remade, difference
from attestrum_engine.verifying.file import Report
from attestrum_engine.verifying.json_values import MALFORMED, Json, first_difference

JSON, MARKDOWN = FINDINGS_FILES


def _check(reports: Sequence[Report], case: Case) -> Iterator[Remade]:
    for report_set in ReportSet.each(reports, JSON):
        choices = case.subjects(report_set.source, _versions(report_set))
        yield from best_of(_remade(report_set, manifests, case) for manifests in choices)


def _remade(report_set: ReportSet, manifests: Sequence[Manifest], case: Case) -> list[Remade]:
    known = {"version": VERSION, "merkle_roots": list(map(case.root_of, manifests))}
    probes = report_set.probes(case.expected.against)
    if not isinstance(probes, Obstacle):
        made = _scanned(manifests, probes, case)
        ours = json.loads(made[JSON])
        differs = ours != report_set.stated and not reason_to_differ(report_set.stated, ours)
        if differs and (reason := withheld_ids(manifests)):
            return with_probes(_less_edits(report_set, report_set.stated, ours, reason), probes)
        return with_probes(report_set.checked(made, known, _disagreement), probes)
    if probes.fault:
        return report_set.not_recomputed(probes, known, _disagreement)
    # Probes are often private, and all but the overlap can be checked without them.
    ours, stated = json.loads(_scanned(manifests, [], case)[JSON]), _less_overlap(report_set.stated)
    if reason := reason_to_differ(stated, ours):
        return report_set.not_recomputed(
            Obstacle(Message(probes.reason, ". Also, ", reason)), known, _disagreement
        )
    if stated != ours and (reason := withheld_ids(manifests)):
        return _less_edits(report_set, stated, ours, Message(probes.reason, ". Also, ", reason))
    if fault := first_difference(stated, ours):
        return report_set.failed(f"with its overlap left out, {fault}")
    return report_set.not_recomputed(
        Obstacle(Message(probes.reason, ". Its other figures hold")), known, _disagreement
    )


def _less_edits(report_set: ReportSet, stated: Json, ours: Json, reason: str) -> list[Remade]:
    """All but the edits must still hold."""
    with suppress(*MALFORMED):  # The comparison says where.
        stated = stated | {"changes": stated["changes"] | {"edits": ours["changes"]["edits"]}}
    if fault := first_difference(stated, ours):
        return report_set.failed(f"with its edits left out, {fault}")
    return report_set.not_recomputed(
        Obstacle(Message(reason, ". Its other figures hold")), {}, _disagreement
    )


def _scanned(
    manifests: Sequence[Manifest], probes: Sequence[PathLike], case: Case
) -> dict[str, bytes]:
    from attestrum_engine.base.index import Index
    from attestrum_engine.reports.findings import scan

    settings = case.settings(probes)
    with workspace(Path(tempfile.gettempdir())) as work:  # If it is killed, a purge clears this.
        index = Index.of_one_run(work)
        return scan.files(scan.compute(manifests, settings, index, case.progress))


def _less_overlap(stated: Json) -> Json:
    """As a scan with no probes would have it."""
    from attestrum_engine.query.findings.kinds import OF_OVERLAP

    findings: Json = json.loads(json.dumps(stated))  # A copy.
    kinds = {kind.name for kind in OF_OVERLAP}
    with suppress(*MALFORMED):  # The comparison says where.
        for corpus in findings["corpora"]:
            runs = corpus["analyses"]
            corpus["analyses"] = [run for run in runs if run["method"]["name"] != "overlap"]
            corpus["kinds"] = [one for one in corpus["kinds"] if one["kind"] not in kinds]
            corpus["overlap"] = None
        for kind in kinds if findings["changes"] else ():
            del findings["changes"]["share_moved"][kind]
    return findings


def _disagreement(report: Report, stated: Json) -> str | None:
    fault = difference(report, findings_markdown(stated))
    return fault and f"it does not say what {JSON} does: {fault}"


def _versions(report_set: ReportSet) -> int:
    roots = report_set.stated.get("merkle_roots")
    return 2 if isinstance(roots, list) and len(roots) > 1 else 1


def _manifests_needed(reports: Sequence[Report]) -> int | None:
    report_sets = list(ReportSet.each(reports, JSON))
    if not all("merkle_roots" in one.stated for one in report_sets):
        return None  # It is damaged, which its check says.
    return max(map(_versions, report_sets))


FINDINGS = Evidence(
    FINDINGS_FILES,
    by_marks({TITLE: MARKDOWN}, {VERSION: JSON}),
    _check,
    _manifests_needed,
    reads_content=lambda _: True,
    starts_from="audit",
)
