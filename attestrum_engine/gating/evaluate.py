"""Measures each rule. Where a condition is null the row is undecided, so a measure is a range."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.composing.composition import Composition
from attestrum_engine.diffing.delta import Diff
from attestrum_engine.filters.condition import EVERYTHING, Condition
from attestrum_engine.gating.policy import Rule, columns_used
from attestrum_engine.gating.reach import may_hold
from attestrum_engine.manifest.arrays import release_unused_memory
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.counts.counting import Question, weigh
from attestrum_engine.query.counts.first_copies import FirstCopies
from attestrum_engine.query.rows.analysis_runs import AnalysisRun, runs_behind
from attestrum_engine.query.rows.ranges import NEAR_ROWS
from attestrum_engine.query.rows.table import Table
from attestrum_engine.query.scope import Scope, Step

EXAMPLES = 5


@dataclass(frozen=True)
class Measured:
    """In documents or in bytes, as the rule says."""

    matched: int
    undecided: int
    whole: int
    is_share: bool
    is_recorded: bool
    """False when the rule asks about signals, and the manifest has none."""

    @property
    def low(self) -> Fraction:
        return self._value(self.matched)

    @property
    def high(self) -> Fraction:
        return self._value(self.matched + self.undecided)

    def _value(self, amount: int) -> Fraction:
        return Fraction(amount, (self.whole or 1) if self.is_share else 1)


@dataclass(frozen=True)
class Finding:
    """One rule, and what was measured for it."""

    rule: Rule
    now: Measured
    before: Measured | None
    examples: Sequence[tuple[str, str | None]] = ()
    """The id and URL of a few documents that count against a broken rule."""

    def tested(self, limit: str) -> Fraction:
        """The value that a limit is held against."""
        if limit in ("min", "max"):
            return self.now.low if limit == "min" else self.now.high
        assert self.before
        rises = self.now.low - self.before.low, self.now.high - self.before.high
        return max(rises) if limit == "max_rise" else -min(rises)

    @property
    def broken(self) -> list[str]:
        """The names of the limits that are broken."""
        return [key for key in self.rule.limits if self._breaks(key)]

    def _breaks(self, key: str) -> bool:
        value, limit = self.tested(key), Fraction(self.rule.limits[key])
        return value < limit if key == "min" else value > limit

    @property
    def scope(self) -> Scope:
        """The rows that count against the rule: those that may match a ceiling, or miss a floor."""
        rule = self.rule
        if rule.condition is None or not self.now.is_recorded:
            return rule.scope
        if (self.broken or list(rule.limits))[0] in ("min", "max_drop"):
            against = rule.condition.null_as(False).negated()
        else:
            against = may_hold(rule.condition, rule.change)
        return rule.scope.narrowed(Step(f"against “{rule.name}”", against))


@dataclass(frozen=True)
class Gate:
    result: Composition | Diff
    findings: Sequence[Finding]
    runs: Sequence[AnalysisRun] = ()
    """Of the analyses that the rules needed."""

    @property
    def roots(self) -> list[str]:
        if isinstance(self.result, Diff):
            return [self.result.old.root, self.result.new.root]
        return [self.result.root]

    @property
    def passed(self) -> bool:
        return not any(finding.broken for finding in self.findings)


def evaluate(audit: Audit, rules: Sequence[Rule], progress: Progress = unwatched) -> Gate:
    return gate_of(audit.for_evidence(progress), rules, progress)


def gate_of(audit: Audit, rules: Sequence[Rule], progress: Progress) -> Gate:
    """As `evaluate`, for an audit whose index is this run's own, and so may be read for evidence."""
    on_old = [rule for rule in rules if rule.change == "removed" or rule.limits_movement]
    on_new = [rule for rule in rules if rule.change != "removed"]
    runs: list[AnalysisRun] = []
    for table, own in (audit.tables[0], on_old), (audit.tables[-1], on_new):
        columns = columns_used(own)
        runs += [run for run in runs_behind(table, columns, progress) if run not in runs]
    old = dict(_measure(audit, 0, on_old, progress))
    new = dict(_measure(audit, -1, on_new, progress))
    findings = []
    for rule in rules:
        now = old if rule.change == "removed" else new
        before = old[id(rule)] if rule.limits_movement else None
        findings.append(Finding(rule, now[id(rule)], before))
    examples: dict[int, list[tuple[str, str | None]]] = {}
    for table in audit.tables:
        scopes = {
            n: one.scope
            for n, one in enumerate(findings)
            if one.broken and audit.table(one.scope) is table
        }
        examples |= _examples(table, scopes, progress)
        release_unused_memory()
    findings = [
        replace(finding, examples=examples.get(n, ())) for n, finding in enumerate(findings)
    ]
    return Gate(audit.result, findings, runs)


def _measure(
    audit: Audit, side: int, rules: Sequence[Rule], progress: Progress
) -> Iterator[tuple[int, Measured]]:
    """Measure one version's rules in one pass. Each comes with its `id`, as a rule has no hash."""
    table, composition = audit.tables[side], audit.compositions[-2:][side]
    questions, recorded = [], []
    for rule in rules:
        condition = rule.condition or EVERYTHING
        recorded.append(
            not table.columns.need_signals(condition.columns)
            or table.manifest.has_signals(progress)
        )
        tests = [condition, may_hold(condition, rule.change)]
        if not recorded[-1]:
            tests = [Condition.ours("false"), EVERYTHING]
        questions += [
            Question(Condition.all_of([*rule.scope.conditions, test]), bool(rule.change))
            for test in tests
        ]
    if any(rule.change and rule.unit == "bytes" for rule in rules):
        questions.append(Question(EVERYTHING, distinct=True))
    answers = weigh(table, questions, progress)
    release_unused_memory()
    for number, rule in enumerate(rules):
        low, high = (getattr(weight, rule.unit) for weight in answers[2 * number : 2 * number + 2])
        if rule.change:
            whole = answers[-1].bytes if rule.unit == "bytes" else composition.distinct
        else:
            distribution = (
                composition.everything if rule.scope.counted == "all" else composition.included
            )
            whole = getattr(distribution.total, rule.unit)
        yield id(rule), Measured(low, high - low, whole, rule.is_share, recorded[number])


def _examples(
    table: Table, scopes: dict[int, Scope], progress: Progress
) -> dict[int, list[tuple[str, str | None]]]:
    """The first few documents of each scope. The search stops as soon as each has enough."""
    if not scopes:
        return {}
    tests = {str(number): scope.where for number, scope in scopes.items()}
    firsts = {number: FirstCopies() for number in scopes}
    rows: dict[int, list[int]] = {number: [] for number in scopes}
    for chunk in table.chunks(
        ["document", "row"], EVERYTHING, progress, chunk_rows=NEAR_ROWS, tests=tests
    ):
        for number, found in rows.items():
            matching = firsts[number].among(chunk.filter(str(number)))
            found.extend(matching["row"].head(EXAMPLES - len(found)))
        if all(len(found) == EXAMPLES for found in rows.values()):
            break
    return {
        number: table.take(np.array(found, np.int64), ["document_id", "source_url"]).rows()
        for number, found in rows.items()
    }
