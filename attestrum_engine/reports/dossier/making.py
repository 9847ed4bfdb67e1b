"""dossier: from manifests, and a policy, probes and a review if there are any, to dossier.html."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from attestrum_engine.attention.listing import Lister
from attestrum_engine.attention.stages import has_store
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.index import Index
from attestrum_engine.base.names import DOSSIER_FILE, DOSSIER_VERSION
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.text import counted, visible
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.filters.columns.declared import columns_of
from attestrum_engine.gating.evaluate import Gate, gate_of
from attestrum_engine.gating.policy import Rule, columns_used, read_policy
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.marks import NO_MARKS, Marks, existing_review
from attestrum_engine.query.scope import Scope
from attestrum_engine.reports import policy as policy_report
from attestrum_engine.reports.dossier import corpus, findings, rules, wording
from attestrum_engine.reports.dossier.page import page_of
from attestrum_engine.reports.dossier.review import review as review_of
from attestrum_engine.reports.dossier.values import Dossier
from attestrum_engine.reports.encoding import unicode_only
from attestrum_engine.reports.resuming import LongReport


@dataclass(frozen=True)
class Brief:
    """What a dossier is made from, besides its manifests and their texts."""

    label: str | None = None
    rules: Sequence[Rule] = ()
    marks: Marks | None = None
    may_read_texts: bool = True


class Written(NamedTuple):
    values: Dossier
    gate: Gate | None
    files: list[Path]
    warnings: list[str]

    def summary(self) -> str:
        values = self.values
        lines = [f"{number:>2}. {one.sentence}" for number, one in enumerate(values.attention, 1)]
        if lines:
            lines.insert(0, "Needs attention:")
        else:
            lines.append("Nothing was found that needs attention, in what was checked.")
        if (reading := wording.reading(values)) and reading.unread:
            lines.append(f"unread: {reading.reasons}")
        if values.texts is None:
            lines.append("There is no store, so no text was read.")
        if values.review:
            marked = sum(one.documents for one in values.review.marks)
            lines.append(f"review: {counted(marked, 'document')} marked")
        if self.gate:
            lines.append(f"policy: {policy_report.headline(self.gate)}")
        return "\n".join(map(visible, lines))


def compute(
    manifests: Sequence[Manifest],
    brief: Brief,
    settings: ContentSettings,
    own_index: Index,
    progress: Progress,
) -> tuple[Dossier, Gate | None]:
    """A dossier's values, and its policy's result. `own_index` is this run's alone, as in a scan."""
    marks = brief.marks or NO_MARKS
    audit = Audit(
        *manifests, progress=progress, marks=lambda: marks, index=own_index, settings=settings
    ).require_roots()
    reads_texts = brief.may_read_texts and any(map(has_store, audit.tables))
    if reads_texts:
        of_rules = columns_used(one for one in brief.rules if one.change is None)
        findings.read_texts(audit, of_rules, progress)
    attention = Lister(audit).so_far(Scope(), progress)
    texts = findings.texts(audit, attention, progress) if reads_texts else None
    gate = gate_of(audit, brief.rules, progress) if brief.rules else None
    values = Dossier(
        DOSSIER_VERSION,
        brief.label,
        list(corpus.versions(audit, progress)),
        list(corpus.charts(audit, progress)),
        corpus.changes(audit, progress),
        list(findings.matters(audit, attention)),
        findings.left_open_by_labels(attention),
        texts,
        rules.policy(gate) if gate else None,
        review_of(audit, marks, progress, reads_texts=reads_texts) if brief.marks else None,
    )
    return values, gate


def dossier(
    manifests: Sequence[Manifest | PathLike] | Manifest | PathLike,
    out: PathLike,
    *,
    policy: PathLike | None = None,
    against: Sequence[PathLike] = (),
    review: PathLike | None = None,
    label: str | None = None,
    store: PathLike | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    offline: bool = False,
    progress: Progress = unwatched,
) -> Written:
    """Write the dossier of one manifest, or of two with the old one first, into `out`.

    A broken policy is no exception: see the result's `gate`. Only a `review` that is named is read.
    """
    brought = [one for one in (policy, review) if one is not None]
    report = LongReport(
        manifests,
        out,
        [DOSSIER_FILE],
        against=against,
        also_reads=brought,
        offline=offline,
        progress=progress,
    )
    brief = Brief(
        unicode_only(label, "label") if label else None,
        () if policy is None else read_policy(policy, columns_of(report.manifests)),
        None if review is None else existing_review(review).marks,
    )
    ContentSettings(store, report.against).require_for(columns_used(brief.rules))
    with report.working("dossier", store, workers, executor, scheduler) as (settings, index):
        values, gate = compute(report.manifests, brief, settings, index, progress)
        files = report.write({DOSSIER_FILE: page_of(values)})
    warnings = brief.marks.warnings(review) if brief.marks and review else []
    return Written(values, gate, files, warnings)
