"""What the manifests alone say: the versions, what they are made of, and what changed."""

import re
from collections.abc import Iterator
from typing import cast

from attestrum_engine.base.names import CHANGES
from attestrum_engine.base.progress import Progress
from attestrum_engine.composing.vocabulary import Label, has_too_many_long_labels
from attestrum_engine.diffing.delta import Diff
from attestrum_engine.filters.columns.column import Lens
from attestrum_engine.filters.columns.declared import label_text
from attestrum_engine.filters.condition import Condition
from attestrum_engine.manifest.digest import sha256_of
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.counts.breakdown import Breakdown, movements
from attestrum_engine.query.counts.counting import Question, weigh
from attestrum_engine.query.scope import Scope
from attestrum_engine.reports.dossier import commands
from attestrum_engine.reports.dossier.masking import masked_label
from attestrum_engine.reports.dossier.values import (
    NOT_RECORDED,
    Bar,
    Changes,
    Chart,
    Count,
    Relabel,
    Version,
)

MOST_BARS, MOST_CHANGED_DOMAINS, MOST_RELABELS = 8, 5, 8
DOMAIN = "registered_domain"
CHARTED = (
    "source_type",
    "source_dataset_id",
    DOMAIN,
    "license_spdx",
    "opt_out",
    "language",
    "modality",
    "copies",
)
TRAINED_ON = Scope(counted="included")


def versions(audit: Audit, progress: Progress) -> Iterator[Version]:
    for table, composition in zip(audit.tables, audit.compositions, strict=True):
        included, distinct = composition.included.total, composition.distinct
        if composition.excluded:
            question = Question(Condition.ours("included"), distinct=True)
            distinct = weigh(table, [question], progress)[0].documents
        digest = sha256_of(table.manifest)
        yield Version(
            composition.root, digest, composition.rows, included.documents, distinct, included.bytes
        )


def charts(audit: Audit, progress: Progress) -> Iterator[Chart]:
    """Of the included rows, beside the old version's where that can say."""
    for column in CHARTED:
        if (new := _breakdown(audit, column, TRAINED_ON, progress)) is None:
            continue
        old = None
        if audit.is_comparison:
            old = _breakdown(audit, column, TRAINED_ON.of_version(old=True), progress)
        command = commands.tallying(audit, TRAINED_ON, column)
        yield Chart(column, _bars(new, old, MOST_BARS), command)


def changes(audit: Audit, progress: Progress) -> Changes | None:
    diff = audit.result
    if not isinstance(diff, Diff):
        return None
    scopes = {kind: Scope().changed(kind) for kind in CHANGES}
    kinds = [
        Count(kind, getattr(diff, kind), commands.counting(audit, scope))
        for kind, scope in scopes.items()
    ]
    domains = {}
    for kind in "added", "removed":
        found = _breakdown(audit, DOMAIN, scopes[kind], progress) if getattr(diff, kind) else None
        if found and found.total != found.unspecified:
            bars = _bars(found, None, MOST_CHANGED_DOMAINS)
            domains[kind] = Chart(DOMAIN, bars, commands.tallying(audit, scopes[kind], DOMAIN))
    every = audit.relabels(Scope(), progress)
    relabels = [
        Relabel(
            column,
            _relabel_text(column, before),
            _relabel_text(column, after),
            weight.documents,
            commands.counting(audit, Scope().relabelled(column, before, after)),
        )
        for column, before, after, weight in every[:MOST_RELABELS]
    ]
    return Changes(kinds, diff.unchanged, domains, relabels, len(every) - len(relabels))


def _relabel_text(column: str, label: Label) -> str:
    return masked_label(column, label_text(column, label))


def _breakdown(audit: Audit, column: str, scope: Scope, progress: Progress) -> Breakdown | None:
    manifest = audit.table(scope).manifest
    if column == "opt_out" and not manifest.has_signals(progress):
        return None
    if column == DOMAIN and has_too_many_long_labels(manifest, column):
        return None
    return audit.breakdown(column, scope, progress)


def _bars(new: Breakdown, old: Breakdown | None, most: int) -> list[Bar]:
    """The largest buckets, then the others together, then the rows with no label."""
    earlier = old or new
    labelled = [one for one in movements(earlier, new, "documents") if one.key is not None]
    first = labelled if len(labelled) == most + 1 else labelled[:most]
    first.sort(key=lambda one: -one.new.part)
    if new.lens.buckets.order != "weight":
        first.sort(key=lambda one: cast(int, one.key))
    rest, rest_before = (one.total.minus(one.unspecified).documents for one in (new, earlier))
    rest -= sum(one.new.part for one in first)
    rest_before -= sum(one.old.part for one in first)
    counts = [
        *((_label(new.lens, one.label), one.new.part, one.old.part, False) for one in first),
        ("all others", rest, rest_before, True),
        (NOT_RECORDED, new.unspecified.documents, earlier.unspecified.documents, True),
    ]
    return [
        Bar(label, count, before if old else None, is_remainder)
        for label, count, before, is_remainder in counts
        if count or before
    ]


def _label(lens: Lens, label: str) -> str:
    if lens.name == "language" and (name := _language_name(label)):
        return f"{name} ({label})"
    return masked_label(lens.name, label) or "(empty)"


def _language_name(tag: str) -> str | None:
    if not re.fullmatch("[a-z]{2,3}(-[A-Za-z]{2,4}){0,2}", tag):
        return None
    from langcodes import Language, tag_is_valid  # Slow to load, and many corpora name none.

    return Language.get(tag).language_name("en") if tag_is_valid(tag) else None
