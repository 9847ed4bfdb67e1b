"""Policy reports of release 0.1.0, which answered some rules wrongly.

They are measured by today's rules alone. Where a rule's answer differs, and a fix since then
bears on that rule, the report can't be judged. Any other difference is a failure.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import msgspec
import polars as pl

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.diffing.delta import Diff
from attestrum_engine.filters.columns.declared import EXCLUSION_COLUMNS, RELABEL_COLUMNS, columns_of
from attestrum_engine.filters.sql.earlier import meant_the_same
from attestrum_engine.gating.evaluate import Finding, Gate, Measured, evaluate
from attestrum_engine.gating.policy import Rule, rule_from, written_rules
from attestrum_engine.gating.reach import asks_about_excluded_rows
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.signals import FREE_TEXT
from attestrum_engine.query.audit import Audit
from attestrum_engine.reports import policy as policy_report
from attestrum_engine.verifying.evidence.remaking import Remade, compared, fields_of, unjudged
from attestrum_engine.verifying.file import File, Report


@dataclass(frozen=True)
class EarlierPolicy:
    gate: Gate
    """A rule that is refused today is measured without its condition, and that answer not used."""
    refused: dict[int, str]
    """Why, by the rule's place in the policy."""
    manifests: Sequence[Manifest]
    progress: Progress

    @classmethod
    def measured(cls, path: PathLike, manifests: Sequence[Manifest], progress: Progress) -> Self:
        columns, rules, refused = columns_of(manifests), [], {}
        for place, written in enumerate(written_rules(path)):
            try:
                bare = msgspec.structs.replace(written, where=None)
                rule = replace(rule_from(bare, place + 1, columns), where=written.where)
            except UsageError as error:
                raise UsageError(f"{path}: rule {place + 1}: ", error.message) from None
            try:
                rule = rule_from(written, place + 1, columns)
            except UsageError as error:
                refused[place] = str(error)
            rules.append(rule)
        audit = Audit(*manifests, progress=progress)
        return cls(evaluate(audit.require_roots(), rules, progress), refused, manifests, progress)

    @property
    def usable_gate(self) -> Gate | None:
        return None if self.refused else self.gate

    def check(self, report: Report, source: File) -> Remade:
        """`source` is the policy.json that the report was written with."""
        findings, doubts = list(self.gate.findings), []
        for place, today in enumerate(self.gate.findings):
            stated = _stated(today, fields_of(source), place)
            if place in self.refused:
                doubts.append(f"“{today.rule.name}” is refused today: {self.refused[place]}")
            elif stated != today and self._may_differ(today.rule):
                outcome = "broken" if today.broken else "holding"
                answer = f"{policy_report.value(today)}, {outcome}"
                doubts.append(f"“{today.rule.name}” has another answer today: {answer}.")
            else:
                continue
            findings[place] = stated
        # With those answers as stated, every other byte must still be right.
        files = policy_report.files(replace(self.gate, findings=findings), version=1)
        remade = compared(report, files[report.kind], {})
        if doubts and remade.check.outcome == "passed":
            reason = f"it is by the rules of release 0.1.0. {' '.join(doubts)} Export again."
            return unjudged(report, reason)
        return remade

    def _may_differ(self, rule: Rule) -> bool:
        """Whether a fix since release 0.1.0 bears on this rule."""
        result = self.gate.result
        columns = rule.condition.columns if rule.condition else frozenset()
        if (
            "relabelled" in (rule.change, *columns)
            and isinstance(result, Diff)
            and result.relabelled != result.relabelled_in_main_labels.documents
        ):
            return True
        if rule.condition is None:
            return False
        if columns & {*RELABEL_COLUMNS, *EXCLUSION_COLUMNS} or not meant_the_same(str(rule.where)):
            return True
        return columns_of(self.manifests).need_signals(columns) and any(
            opt_outs_may_differ(manifest, self.progress) for manifest in self.manifests
        )


def opt_outs_may_differ(manifest: Manifest, progress: Progress) -> bool:
    """Whether release 0.1.0 could have counted this manifest's opt-outs otherwise.

    It knew no grammar of the free-text signals, nor which rows had been checked.
    """
    if manifest.recorded is not None:
        return True
    is_set = (pl.col("signals").struct.field(name).is_not_null() for name in FREE_TEXT)
    is_any_set, done = pl.any_horizontal(is_set).any(), 0
    for batch, _ in manifest.batches(["signals"]):
        if pl.DataFrame(batch.select(["signals"])).select(is_any_set).item():
            return True
        done += batch.num_rows
        progress(Status("Checking", done, manifest.rows))
    return False


def _stated(today: Finding, report: dict[str, Any], place: int) -> Finding:
    """The finding with the counts that the report states, or as it is if they make no sense."""
    condition = today.rule.condition
    has_another_whole = condition is not None and asks_about_excluded_rows(condition)

    def measured(fields: dict[str, Any], like: Measured) -> Measured:
        counts = [fields["matched"], fields["undecided"], fields["out_of"]]
        if not all(type(count) is int and 0 <= count < 1 << 63 for count in counts):
            raise ValueError(counts)
        matched, undecided, whole = counts
        whole = whole if has_another_whole else like.whole
        if matched + undecided > whole:
            raise ValueError(counts)
        return Measured(matched, undecided, whole, like.is_share, "signals" not in fields)

    try:
        stated = report["rules"][place]
        examples = [(one["document_id"], one["source_url"]) for one in stated["examples"]]
        for document_id, url in examples:
            (document_id + ("" if url is None else url)).encode()  # Or it is not text.
        return replace(
            today,
            now=measured(stated["value"], today.now),
            before=today.before and measured(stated["old_value"], today.before),
            examples=today.examples if examples == list(today.examples) else examples,
        )
    except (LookupError, TypeError, ValueError, AttributeError):
        return today
