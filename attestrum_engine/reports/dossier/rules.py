"""A policy's results, in sentences."""

from fractions import Fraction

from attestrum_engine.base.text import counted
from attestrum_engine.gating.evaluate import Finding, Gate, Measured
from attestrum_engine.gating.policy import Rule as PolicyRule
from attestrum_engine.reports.dossier.masking import (
    LABEL_CHARACTERS,
    masked_label,
    masked_runs,
    masked_words,
)
from attestrum_engine.reports.dossier.values import Policy, Rule
from attestrum_engine.reports.findings.figures import percentage

MOST_EXAMPLES = 3
_LIMITS = {
    "min": "at least",
    "max": "at most",
    "max_rise": "a rise of at most",
    "max_drop": "a fall of at most",
}


def policy(gate: Gate) -> Policy:
    return Policy(masked_runs(gate.runs), list(map(_rule, gate.findings)))


def _rule(finding: Finding) -> Rule:
    rule = finding.rule
    return Rule(
        masked_words(rule.name, LABEL_CHARACTERS),
        bool(finding.broken),
        rule.where and masked_words(rule.where, 5 * LABEL_CHARACTERS),
        rule.change,
        _measured(finding.now, rule),
        _measured(finding.before, rule) if finding.before else None,
        [_limit(finding, key) for key in rule.limits],
        [
            masked_label("source_url", url) if url else f"document {document_id[:16]}"
            for document_id, url in finding.examples[:MOST_EXAMPLES]
        ],
    )


def _noun(rule: PolicyRule) -> str:
    """Only a rule about a change counts distinct documents."""
    if rule.unit == "bytes":
        return "byte"
    return "document" if rule.change else "row"


def _measured(measured: Measured, rule: PolicyRule) -> str:
    matched, undecided, whole = measured.matched, measured.undecided, measured.whole
    text = counted(matched, _noun(rule))
    if rule.is_share:
        text = f"{matched:,} of {counted(whole, _noun(rule))}"
    if undecided:
        text += f", and {undecided:,} more undecided"
    if rule.is_share and whole:
        ends = dict.fromkeys(percentage(part, whole) for part in (matched, matched + undecided))
        text = f"{' to '.join(ends)} ({text})"
    return text if measured.is_recorded else f"{text}, since opt-out signals were not recorded"


def _limit(finding: Finding, key: str) -> str:
    rule, is_movement = finding.rule, key.startswith("max_")
    if rule.is_share:
        number = f"{(100 * rule.limits[key]).normalize():f}"
        noun = "percentage point" if number == "1" else "percentage points"
        amount = f"{number} {noun}" if is_movement else f"{number}%"
    else:
        amount = counted(int(rule.limits[key]), _noun(rule))
    text = f"{_LIMITS[key]} {amount}"
    if is_movement:
        text += f" ({_moved(finding.tested(key), finding, key)})"
    return text


def _moved(amount: Fraction, finding: Finding, key: str) -> str:
    verb = "rose" if key == "max_rise" else "fell"
    if amount <= 0:
        return "there was none"
    size = f"{int(amount):,}"
    if finding.rule.is_share:
        size = percentage(amount.numerator, amount.denominator).removesuffix("%")
    is_range = finding.now.undecided or (finding.before and finding.before.undecided)
    return f"it {verb} by {'up to ' if is_range else ''}{size}"
