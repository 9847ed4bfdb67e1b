"""An export's reports are checked by making them again, with their own label and timestamp."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from attestrum_engine.base.files import PathLike
from attestrum_engine.base.names import REPORT_FILES
from attestrum_engine.base.progress import Progress
from attestrum_engine.composing.composition import Composition
from attestrum_engine.diffing.delta import Diff
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.reports import compose, diff
from attestrum_engine.reports import policy as policy_report
from attestrum_engine.reports.export import compute, report_files
from attestrum_engine.verifying.evidence.kind import Case, Evidence, best_of, by_marks
from attestrum_engine.verifying.evidence.policies import (
    POLICY_FILES,
    check_policy_report,
    is_first_version,
    result_of,
)
from attestrum_engine.verifying.evidence.remaking import (
    Remade,
    companion,
    compared,
    fields_of,
    format_version,
)
from attestrum_engine.verifying.file import File, Report

# Which JSON report states each text that a file holds. Markdown has them only in escaped form.
_DIFF_TEXTS = {
    "report.json": {"timestamp": "report.json"},
    "details.json": {"label": "details.json"},
    "report.md": {"label": "details.json", "timestamp": "report.json"},
}


def _check_export(reports: Sequence[Report], case: Case) -> list[Remade]:
    count = _manifests_needed(reports) or len(case.manifests)
    choices = case.subjects(reports[0].file, count)
    remade = best_of(_against(reports, manifests, case) for manifests in choices)
    if case.expected.policy is None:
        return remade
    of_policy = {file for kind, file in reports if kind in POLICY_FILES}
    policy = "policy", case.expected.policy
    return [
        replace(one, brought=[policy, *one.brought]) if one.file in of_policy else one
        for one in remade
    ]


def _against(reports: Sequence[Report], manifests: Sequence[Manifest], case: Case) -> list[Remade]:
    policy = case.expected.policy
    if policy is None:
        return _remade(reports, manifests, None, case.progress)
    from attestrum_engine.verifying.evidence.content_policies import (
        check_content_policy,
        content_columns,
    )

    of_policy = [report for report in reports if report.kind in POLICY_FILES]
    is_earlier = any(is_first_version(report, reports) for report in of_policy)
    if is_earlier or not any(content_columns(policy, manifests)):
        return _remade(reports, manifests, policy, case.progress)
    others = [report for report in reports if report not in of_policy]
    remade = _remade(others, manifests, None, case.progress) if others else []
    return [*remade, *check_content_policy(of_policy, policy, manifests, case)]


def _remade(
    reports: Sequence[Report],
    manifests: Sequence[Manifest],
    policy: PathLike | None,
    progress: Progress,
) -> list[Remade]:
    of_policy = [report for report in reports if report.kind in POLICY_FILES]
    result: Composition | Diff
    if policy is not None and any(is_first_version(report, reports) for report in of_policy):
        from attestrum_engine.verifying.evidence.earlier_policies import EarlierPolicy

        earlier = EarlierPolicy.measured(policy, manifests, progress)
        result, gate = earlier.gate.result, earlier.usable_gate
    else:
        earlier = None
        result, gate = compute(manifests, policy, progress)

    render = cache(partial(_rendered, result))
    remade = []
    for report in reports:
        if report not in of_policy:
            remade.append(_check(report, reports, result, render))
        elif earlier and is_first_version(report, reports):
            remade.append(earlier.check(report, companion(report, "policy.json", reports)))
        else:
            remade.append(check_policy_report(report, result, gate))
    return [replace(one, policy=result_of(gate)) if gate else one for one in remade]


def _check(
    report: Report,
    reports: Sequence[Report],
    result: Composition | Diff,
    render: Callable[[str | None, str | None, int], dict[str, bytes]],
) -> Remade:
    if isinstance(result, Diff):
        stated = _diff_texts(report, reports)
    else:
        stated = _compose_texts(report, reports, result.name)
    texts = {name: text.encode(errors="replace").decode() for name, (text, _) in stated.items()}
    borrowed = {name: source for name, (_, source) in stated.items()}
    version = format_version(companion(report, "details.json", reports), diff.DETAILS_VERSIONS)

    def against(version: int) -> Remade:
        files = render(texts.get("label"), texts.get("timestamp"), version)
        return compared(report, files.get(report.kind), borrowed)

    remade = against(version or 2)
    if version is None and remade.check.outcome == "failed":  # Nothing says which it is.
        version, older = 1, against(1)
        remade = older if older.check.outcome == "passed" else remade
    omits_changes = version == 1 and isinstance(result, Diff) and report.kind != "report.json"
    if omits_changes and remade.check.outcome == "passed":
        detail = f"{remade.check.detail}, in release 0.1.0's format, which omits opt-outs and moves"
        return replace(remade, check=replace(remade.check, detail=detail))
    return remade


def _rendered(
    result: Composition | Diff, label: str | None, timestamp: str | None, version: int
) -> dict[str, bytes]:
    """Version 1 is that of release 0.1.0, which printed the credentials that a label held."""
    if version == 1 and isinstance(result, Diff):
        return diff.files(result, label, timestamp, version=1)
    return report_files(result, None, label, timestamp, as_stored=version == 1)


def _manifests_needed(reports: Sequence[Report]) -> int | None:
    for kind, file in reports:
        if kind == "report.md":
            return 2 if file.data.startswith(diff.TITLE.encode()) else 1
        if kind in ("report.json", "details.json"):
            return 1 if "corpus" in file.json or "tool" in file.json else 2
    return None


def _diff_texts(report: Report, reports: Sequence[Report]) -> dict[str, tuple[str, File]]:
    stated = {}
    for name, kind in _DIFF_TEXTS[report.kind].items():
        source = companion(report, kind, reports)
        if isinstance(text := fields_of(source).get(name), str):
            stated[name] = text, source
    return stated


def _compose_texts(
    report: Report, reports: Sequence[Report], default: str
) -> dict[str, tuple[str, File]]:
    source = companion(report, "report.json", reports)
    corpus = fields_of(source).get("corpus")
    label = corpus.get("manifest") if isinstance(corpus, dict) else None
    return {"label": (label, source)} if isinstance(label, str) and label != default else {}


EXPORT = Evidence(
    REPORT_FILES,
    by_marks(
        {compose.TITLE: "report.md", diff.TITLE: "report.md", policy_report.TITLE: "policy.md"},
        {
            compose.VERSION: "report.json",
            diff.REPORT_VERSION: "report.json",
            **dict.fromkeys(diff.DETAILS_VERSIONS, "details.json"),
            **dict.fromkeys(policy_report.VERSIONS, "policy.json"),
        },
    ),
    _check_export,
    _manifests_needed,
    reads_content=lambda report: (
        report.kind == "policy.json" and "analyses" in fields_of(report.file)
    ),
    goes_by_name=True,
    starts_from="composition",
)
