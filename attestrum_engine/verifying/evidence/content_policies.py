"""The reports of a policy that has rules about content."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from attestrum_engine.base.files import PathLike
from attestrum_engine.filters.columns.content import EDIT_NAMES
from attestrum_engine.filters.columns.declared import columns_of
from attestrum_engine.filters.terms import needs_probes
from attestrum_engine.gating.gate import held_to
from attestrum_engine.gating.policy import read_policy
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.reports import policy as policy_report
from attestrum_engine.reports.masking import masked_gate
from attestrum_engine.verifying.evidence.content_reports import ReportSet
from attestrum_engine.verifying.evidence.kind import Case
from attestrum_engine.verifying.evidence.obstacles import Obstacle, withheld_ids
from attestrum_engine.verifying.evidence.policies import result_of, result_stated_in
from attestrum_engine.verifying.evidence.probes import with_probes
from attestrum_engine.verifying.evidence.remaking import Remade
from attestrum_engine.verifying.file import Report
from attestrum_engine.verifying.json_values import Json

_AS_WRITTEN = ("name", "where", "measure", "change", "limits")


def content_columns(policy: PathLike, manifests: Sequence[Manifest]) -> list[list[str]]:
    """For each rule of the policy, the content columns that it names."""
    columns = columns_of(manifests)
    return [columns.of_content(rule.columns) for rule in read_policy(policy, columns)]


def check_content_policy(
    reports: Sequence[Report], policy: PathLike, manifests: Sequence[Manifest], case: Case
) -> Iterator[Remade]:
    of_rules = content_columns(policy, manifests)
    names_probes = any(needs_probes(name) for columns in of_rules for name in columns)
    names_edits = any(name in columns for columns in of_rules for name in EDIT_NAMES)
    without_ids = withheld_ids(manifests) if names_edits else None
    known: Json = {
        "version": policy_report.VERSION,
        "merkle_roots": list(map(case.root_of, manifests)),
    }
    for report_set in ReportSet.each(reports, "policy.json"):
        probes = report_set.probes(case.expected.against) if names_probes else []
        if isinstance(probes, Obstacle):
            yield from report_set.not_recomputed(probes, known, _disagreement)
            continue
        if names_probes and not probes:
            yield from report_set.failed("policy.json names no probes, and the policy needs some")
            continue
        gate = held_to(policy, manifests, case.progress, case.settings(probes))
        made = policy_report.files(masked_gate(gate))
        rules = [
            {key: rule[key] for key in _AS_WRITTEN} if columns else rule
            for rule, columns in zip(
                json.loads(made["policy.json"])["rules"], of_rules, strict=True
            )
        ]
        settled = known | {"rules": rules}
        if without_ids and report_set.stated != json.loads(made["policy.json"]):
            yield from with_probes(
                report_set.not_recomputed(Obstacle(without_ids), settled, _disagreement), probes
            )
            continue
        for one in with_probes(report_set.checked(made, settled, _disagreement), probes):
            yield one if one.is_open else replace(one, policy=result_of(gate))


def _disagreement(report: Report, stated: Json) -> str | None:
    result = result_stated_in(report, "unchecked")
    broken = sum(rule["passed"] is not True for rule in stated["rules"])
    digests = [run["coverage"]["unread_digest"].encode() for run in stated["analyses"]]
    is_alike = result and (result.rules, result.broken) == (len(stated["rules"]), broken)
    if is_alike and all(digest in report.file.data for digest in digests):
        return None
    return "it does not say what policy.json does"
