"""The reviewer's part: marks, notes, and what the marks in a sample say of the whole."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np
from blake3 import blake3

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.names import MARKS
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.claims.estimates import estimate
from attestrum_engine.filters.condition import Condition, has_value
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.counts.first_copies import FirstCopies
from attestrum_engine.query.history.measuring import is_about_changes
from attestrum_engine.query.marks import Mark, Marks, RecordedSample
from attestrum_engine.query.rows.analysis_runs import AnalysisRun, runs_behind
from attestrum_engine.query.rows.table import Table
from attestrum_engine.query.scope import Scope, Step
from attestrum_engine.reports.dossier import commands
from attestrum_engine.reports.dossier.masking import (
    LABEL_CHARACTERS,
    masked_label,
    masked_runs,
    masked_words,
)
from attestrum_engine.reports.dossier.quoting import quotation
from attestrum_engine.reports.dossier.values import Count, Marked, Review, Sample

MOST_LISTED, MOST_QUOTED, MOST_SAMPLES = 500, 50, 10
NOTE_CHARACTERS = 2000
WORST_FIRST = ("problem", "unsure", "fine")

_MARKED = Step("marked", Condition.ours("mark IS NOT NULL"))
_COLUMNS = ["source_url", "license_spdx", "size_bytes", "copies", "excluded_copies"]


class _Located(NamedTuple):
    mark: Mark
    table: Table
    row: int


def digest_of(marks: Marks) -> str:
    """A digest of what the review says, whatever the order and the line ends of its file."""
    entries = [marks.by_id[document_id] for document_id in sorted(marks.by_id)]
    return blake3(msgspec.json.encode([entries, _in_order(marks)])).hexdigest()


def review(audit: Audit, marks: Marks, progress: Progress, *, reads_texts: bool) -> Review:
    current = list(_located(audit, Scope(), marks, progress))
    removed, only_in_old = list[_Located](), None
    if audit.is_comparison:
        scope = Scope().changed("removed")
        removed = list(_located(audit, scope, marks, progress))
        command = commands.counting(audit, scope.narrowed(_MARKED), review=True)
        only_in_old = Count("removed", len(removed), command)
    worth_listing = [one for one in current + removed if one.mark.mark != "fine" or one.mark.note]
    worth_listing.sort(key=_rank)
    listed = worth_listing[:MOST_LISTED]
    samples, runs = _samples(audit, marks, progress, reads_texts=reads_texts)
    return Review(
        digest_of(marks),
        masked_runs(runs),
        list(_counts(audit, current)),
        only_in_old,
        len(marks.by_id) - len(current) - len(removed),
        samples,
        len(marks.samples) - len(samples),
        list(_documents(audit, listed, MOST_QUOTED if reads_texts else 0, progress)),
        len(worth_listing) - len(listed),
    )


def _located(audit: Audit, scope: Scope, marks: Marks, progress: Progress) -> Iterator[_Located]:
    if not marks.by_id:
        return
    table, firsts, where = audit.table(scope), FirstCopies(), scope.narrowed(_MARKED).where
    for chunk in table.chunks(["document", "row", "id"], where, progress):
        for row, document_id in firsts.among(chunk).select("row", "id").iter_rows():
            yield _Located(marks.by_id[document_id.hex()], table, row)


def _rank(one: _Located) -> tuple[int, bool, str]:
    return WORST_FIRST.index(str(one.mark.mark)), not one.mark.note, one.mark.document_id


def _counts(audit: Audit, located: list[_Located]) -> Iterator[Count]:
    counts = Counter(one.mark.mark for one in located)
    for mark in sorted(MARKS, key=WORST_FIRST.index):
        scope = Scope().narrowed(Step(mark, has_value("mark", mark)))
        yield Count(mark, counts[mark], commands.counting(audit, scope, review=True))


def _documents(
    audit: Audit, listed: list[_Located], quoted: int, progress: Progress
) -> Iterator[Marked]:
    labels: dict[str, dict[str, Any]] = {}
    for table in audit.tables:
        if own := [one for one in listed if one.table is table]:
            rows = table.take(np.array([one.row for one in own], np.int64), _COLUMNS).to_dicts()
            labels |= zip((one.mark.document_id for one in own), rows, strict=True)
    for number, (mark, table, row) in enumerate(listed):
        progress(Status("Quoting", number, len(listed)))
        first = labels[mark.document_id]
        yield Marked(
            mark.document_id,
            str(mark.mark),
            masked_words(mark.note or "", NOTE_CHARACTERS),
            first["source_url"] and masked_label("source_url", first["source_url"]),
            first["license_spdx"] and masked_label("license_spdx", first["license_spdx"]),
            first["size_bytes"],
            first["excluded_copies"] < first["copies"],
            table is not audit.tables[-1],
            quotation(audit, table, row, progress) if number < quoted else None,
        )


def _in_order(marks: Marks) -> list[RecordedSample]:
    return sorted(marks.samples, key=lambda one: (-one.sample, msgspec.json.encode(one)))


def _samples(
    audit: Audit, marks: Marks, progress: Progress, *, reads_texts: bool
) -> tuple[list[Sample], list[AnalysisRun]]:
    samples, runs = list[Sample](), list[AnalysisRun]()
    for recorded in _in_order(marks):
        if len(samples) == MOST_SAMPLES:
            break
        try:
            scope = _scope_of(audit, recorded)
            if scope is None or (audit.columns.of_content(scope.reads) and not reads_texts):
                continue
            found = estimate(audit, scope, progress)
        except UsageError:  # Its filter needs probes, or a column that these versions lack.
            continue
        runs += runs_behind(audit.table(scope), scope.reads, progress)
        sample = Sample(
            recorded.sample,
            masked_words(recorded.seed, LABEL_CHARACTERS),
            recorded.by and masked_words(recorded.by, LABEL_CHARACTERS),
            masked_words(recorded.where, 5 * LABEL_CHARACTERS),
            scope.old,
            found.total("population"),
            str(found),
            commands.listing(audit, scope, review=True),
        )
        if sample not in samples:
            samples.append(sample)
    return samples, runs


def _scope_of(audit: Audit, recorded: RecordedSample) -> Scope | None:
    """A recorded sample's scope. None if it is of another version, as it would miss what is new."""
    roots = [one.root for one in audit.compositions]
    if recorded.root not in roots:
        return None
    was_old = recorded.new_root is not None
    old = audit.is_comparison and recorded.root == roots[0] and (was_old or roots[0] != roots[1])
    size, seed, by = recorded.sample, recorded.seed, recorded.by
    scope = audit.scope(recorded.where or None, old=old, new=not old, sample=size, seed=seed, by=by)
    pair = [recorded.old_root or recorded.root, recorded.new_root or recorded.root]
    return None if is_about_changes(scope, audit.columns) and pair != roots else scope
