"""A policy's reports: whether they are true, and how many rules they say are broken."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from attestrum_engine.base.messages import Message, Option
from attestrum_engine.composing.composition import Composition
from attestrum_engine.diffing.delta import Diff
from attestrum_engine.reports import policy as policy_report
from attestrum_engine.reports.masking import masked_gate
from attestrum_engine.verifying.checks import Basis, Check, PolicyResult
from attestrum_engine.verifying.evidence.remaking import (
    Remade,
    companion,
    compared,
    failed,
    fields_of,
    format_version,
)
from attestrum_engine.verifying.file import Report
from attestrum_engine.verifying.json_values import first_difference

if TYPE_CHECKING:
    from attestrum_engine.gating.evaluate import Gate

POLICY_FILES = ("policy.json", "policy.md")

_HEADLINE = re.compile(
    re.escape(policy_report.TITLE) + r"(?:(\d{1,9}) of )?(\d[\d,]{0,11}) rules?(?:, none)? broken"
)


def check_policy_report(report: Report, result: Composition | Diff, gate: Gate | None) -> Remade:
    if gate is not None:
        return compared(report, policy_report.files(masked_gate(gate))[report.kind], {})
    location = report.file.location
    if report.kind == "policy.json":
        roots = [result.old.root, result.new.root] if isinstance(result, Diff) else [result.root]
        if fault := first_difference(report.file.json.get("merkle_roots"), roots, "merkle_roots"):
            return failed(report.file, fault)
    reason = Message("it can only be made again with ", Option("policy", ...))
    return Remade(report.file, Check(location, "report", "not run", reason))


def is_first_version(report: Report, reports: Sequence[Report]) -> bool:
    return format_version(companion(report, "policy.json", reports), policy_report.VERSIONS) == 1


def result_of(gate: Gate) -> PolicyResult:
    broken = [finding.rule.name for finding in gate.findings if finding.broken]
    return PolicyResult(len(gate.findings), len(broken), broken, "recomputed")


def stated_result(reports: Sequence[Report], signed: Collection[Path]) -> PolicyResult | None:
    """What the reports say. Of several that disagree, the one with the most broken rules counts."""
    results = [
        result_stated_in(report, "signed" if report.file.place in signed else "unchecked")
        for report in reports
    ]
    return max(
        filter(None, results), key=lambda one: (one.broken, len(one.broken_rules)), default=None
    )


def result_stated_in(report: Report, basis: Basis) -> PolicyResult | None:
    kind, file = report
    if kind == "policy.json" and isinstance(rules := fields_of(file).get("rules"), list):
        broken = [
            str(rule.get("name"))
            for rule in rules
            if isinstance(rule, dict) and rule.get("passed") is not True
        ]
        return PolicyResult(len(rules), len(broken), broken, basis)
    if kind == "policy.md" and (
        headline := _HEADLINE.match(file.data[:200].decode(errors="replace"))
    ):
        count = int(headline[2].replace(",", ""))
        return PolicyResult(count, int(headline[1] or 0), [], basis)
    return None
