"""policy.json, policy.md and the gate's lines for a CI log."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

from attestrum_engine.base.text import counted, markdown, visible
from attestrum_engine.composing.tally import share
from attestrum_engine.reports.encoding import json_bytes, page, table
from attestrum_engine.reports.methods import (
    coverage_text,
    methods_table,
    parameters_list,
    runs_json,
    subject_of,
)

if TYPE_CHECKING:
    from attestrum_engine.gating.evaluate import Finding, Gate, Measured

VERSIONS = ("attestrum-policy-report/1", "attestrum-policy-report/2")
"""They have one shape. Some rules have another answer in the second."""
VERSION = VERSIONS[-1]
TITLE = "# attestrum policy — "


def files(gate: Gate, *, version: int = 2) -> dict[str, bytes]:
    return {"policy.json": _json(gate, VERSIONS[version - 1]), "policy.md": _markdown(gate)}


def headline(gate: Gate) -> str:
    broken = sum(bool(finding.broken) for finding in gate.findings)
    rules = counted(len(gate.findings), "rule")
    return f"{broken} of {rules} broken" if broken else f"{rules}, none broken"


def summary(gate: Gate) -> str:
    lines = []
    for finding in gate.findings:
        outcome = "BROKEN" if finding.broken else "holds"
        lines.append(f"{outcome:<8}{finding.rule.name}: {value(finding)}; {limits(finding)}")
        lines += [
            f"          {document_id[:16]}  {url or ''}"[:200]
            for document_id, url in finding.examples
        ]
    lines += dict.fromkeys(
        f"{subject_of(run, len(gate.roots))}: {coverage_text(run['coverage'])}"
        for run in runs_json(gate.runs)
    )
    return "\n".join(map(visible, [*lines, f"policy: {headline(gate)}"]))


def value(finding: Finding) -> str:
    text = _amounts(finding.now, finding.rule.unit)
    if finding.before:
        text += f", and before {_amounts(finding.before, finding.rule.unit)}"
    return text


def limits(finding: Finding) -> str:
    texts = []
    for key, limit in finding.rule.limits.items():
        text = f"{key} {limit:,f}"
        if key in ("max_rise", "max_drop"):
            text += f" (it is {_number(finding.tested(key), finding.rule.is_share)})"
        texts.append(text)
    return ", ".join(texts)


def _amounts(measured: Measured, unit: str) -> str:
    text = counted(measured.matched, unit.removesuffix("s"))
    if measured.undecided or not measured.is_recorded:
        text += f" and {measured.undecided:,} undecided"
    if not measured.is_recorded:
        text += " (signals not recorded)"
    if not measured.is_share:
        return text
    values = " to ".join(_number(one, True) for one in dict.fromkeys([measured.low, measured.high]))
    return f"{values} ({text} of {measured.whole:,})"


def _number(amount: Fraction, is_share: bool) -> str:
    if not is_share:
        return f"{int(amount):,}"
    digits = f"{share(abs(amount.numerator), amount.denominator):.6f}".rstrip("0").rstrip(".")
    return f"-{digits}" if amount < 0 else digits


def _measured_json(measured: Measured) -> dict[str, object]:
    def number(end: Fraction) -> float:
        return share(end.numerator, end.denominator) if measured.is_share else int(end)

    values: dict[str, object] = {
        "matched": measured.matched,
        "undecided": measured.undecided,
        "out_of": measured.whole,
        "low": number(measured.low),
        "high": number(measured.high),
    }
    if not measured.is_recorded:
        values["signals"] = "not recorded"
    return values


def _json(gate: Gate, version: str) -> bytes:
    rules = [
        {
            "name": finding.rule.name,
            "where": finding.rule.where,
            "measure": finding.rule.measure,
            "change": finding.rule.change,
            "limits": {key: f"{limit:f}" for key, limit in finding.rule.limits.items()},
            "value": _measured_json(finding.now),
            "old_value": finding.before and _measured_json(finding.before),
            "passed": not finding.broken,
            "broken_limits": finding.broken,
            "examples": [
                {"document_id": document_id, "source_url": url}
                for document_id, url in finding.examples
            ],
        }
        for finding in gate.findings
    ]
    report = {"version": version, "merkle_roots": gate.roots, "passed": gate.passed, "rules": rules}
    if gate.runs:
        report["analyses"] = runs_json(gate.runs)
    return json_bytes(report)


def _markdown(gate: Gate) -> bytes:
    names = ("old root", "new root") if len(gate.roots) > 1 else ("root",)
    rows = [
        (
            "**broken**" if finding.broken else "holds",
            markdown(finding.rule.name),
            value(finding),
            limits(finding),
        )
        for finding in gate.findings
    ]
    blocks = [
        TITLE + headline(gate),
        "\n".join(
            f"- {name} (BLAKE3 Merkle): `{root}`"
            for name, root in zip(names, gate.roots, strict=True)
        ),
        table(("result", "rule", "value", "limit"), rows, text_columns=4),
    ]
    for finding in gate.findings:
        if finding.examples:
            examples = [
                (f"`{document_id}`", markdown(url or "")) for document_id, url in finding.examples
            ]
            blocks += [
                f"## Against: {markdown(finding.rule.name)}",
                table(("document", "source"), examples, text_columns=2),
            ]
    if runs := runs_json(gate.runs):
        blocks += [
            "## What was read",
            "A document that was not read is undecided.",
            methods_table(runs, len(gate.roots)),
            parameters_list(runs),
        ]
    return page(blocks)
