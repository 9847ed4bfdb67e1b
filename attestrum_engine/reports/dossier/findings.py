"""What needs attention, and what the scan found."""

from collections.abc import Collection, Iterator

from attestrum_engine.attention.result import Attention
from attestrum_engine.attention.stages import stages_of
from attestrum_engine.base.progress import Progress
from attestrum_engine.filters.condition import has_value
from attestrum_engine.filters.sql.parsing import parse_filter
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.findings.counting import findings_of
from attestrum_engine.query.findings.result import Edits, Findings
from attestrum_engine.query.rows.analysis_runs import AnalysisRun, runs_behind
from attestrum_engine.query.scope import Scope, Step
from attestrum_engine.reports.dossier import commands
from attestrum_engine.reports.dossier.corpus import TRAINED_ON
from attestrum_engine.reports.dossier.masking import (
    LABEL_CHARACTERS,
    masked_label,
    masked_runs,
    masked_words,
)
from attestrum_engine.reports.dossier.values import Count, Found, Matter, Rate, TestFile, Texts

_TOLD_BY_THE_PAGE = ("no_store", "no_probes", "waiting", "unread", "one_version")
_OF_TEXTS = ("excluded_unread",)


def read_texts(audit: Audit, also: Collection[str], progress: Progress) -> None:
    """Work out all that the list and the scan need in one pass a version, and `also` for the newest."""
    stages = stages_of(audit)
    for table in audit.tables:
        columns = {name for one in stages if one.sides == (table.side,) for name in one.columns}
        table.prepare(columns.union(also) if table is audit.tables[-1] else columns, progress)


def matters(audit: Audit, attention: Attention) -> Iterator[Matter]:
    for item in attention.items:
        origin = item.origin
        yield Matter(
            item.kind,
            masked_words(item.sentence, 2 * LABEL_CHARACTERS),
            origin and (masked_label(origin.column, origin.label), origin.documents),
            item.figure,
            item.before,
            item.documents,
            bool(audit.columns.of_content(item.scope.reads)),
            commands.counting(audit, item.scope),
        )


def left_open_by_labels(attention: Attention) -> list[str]:
    others = (*_TOLD_BY_THE_PAGE, *_OF_TEXTS)
    return [str(one.sentence) for one in attention.unchecked if one.kind not in others]


def texts(audit: Audit, attention: Attention, progress: Progress) -> Texts:
    findings = findings_of(audit, progress)
    overlap = findings.versions[-1].overlap
    return Texts(
        masked_runs(_runs(audit, findings, progress)),
        list(_kinds(audit, findings)),
        [
            TestFile(file["name"], file["probes"], dict(file["verdicts"]))
            for file in (overlap["files"] if overlap else ())
        ],
        list(_edits(audit, findings.edits)) if findings.edits else [],
        [str(one.sentence) for one in attention.unchecked if one.kind in _OF_TEXTS],
    )


def _runs(audit: Audit, findings: Findings, progress: Progress) -> Iterator[AnalysisRun]:
    for version in findings.versions:
        yield from version.runs
    for stage in stages_of(audit):
        if "near_excluded" in stage.columns:
            yield from runs_behind(audit.tables[stage.sides[0]], ["near_excluded"], progress)
    if findings.edits:
        yield from findings.edits.runs


def _kinds(audit: Audit, findings: Findings) -> Iterator[Found]:
    *old, new = findings.versions
    for name, found in new.kinds.items():
        before = Rate(*old[0].kinds[name].rate) if old else None
        condition = parse_filter(found.kind.where, audit.columns.types)
        scope = TRAINED_ON.narrowed(Step(name, condition))
        command = commands.counting(audit, scope)
        yield Found(name, found.kind.title, Rate(*found.rate), before, command)


def _edits(audit: Audit, edits: Edits) -> Iterator[Count]:
    undecided = edits.runs[0].coverage.total.documents - sum(edits.removed.values())
    for kind, documents in [*edits.removed.items(), (None, undecided)]:
        if documents:
            scope = Scope().changed("removed").narrowed(Step("edit", has_value("edit", kind)))
            yield Count(kind or "undecided", documents, commands.counting(audit, scope))
