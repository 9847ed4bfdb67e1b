"""One version's figures, from an audit of it and the version before."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, get_args

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.names import CHANGES, FIELD_PREFIX
from attestrum_engine.base.progress import Progress
from attestrum_engine.composing.tally import Weight
from attestrum_engine.content.coverage import Coverage
from attestrum_engine.filters.columns.column import Columns, Source
from attestrum_engine.filters.columns.content import EDIT_NAMES
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.counts.breakdown import Measure
from attestrum_engine.query.history.version import Split, Version
from attestrum_engine.query.scope import Scope

_NO_VERSION_BEFORE = "the filter is about changes, and there is no version before this one"


class _Basis(NamedTuple):
    """How far one version has what a filter asks about."""

    can_be_asked: bool = True
    lacks_a_column: bool = False
    """It has nothing at all for one of the columns, so finding no row says nothing."""
    coverage: Coverage | None = None
    note: str | None = None

    def or_unknown(self, weight: Weight) -> Weight | None:
        return None if self.lacks_a_column and not weight.documents else weight


def is_about_changes(scope: Scope, columns: Columns) -> bool:
    return any(
        name in EDIT_NAMES or (name in columns and columns[name].source == Source.COMPARISON)
        for name in columns.with_inputs(scope.reads)
    )


def first_version(
    label: str, audit: Audit, scope: Scope, lenses: Sequence[str], progress: Progress
) -> Version:
    """The figures of the older of the audit's two versions, or of its only one."""
    version = Version(label, audit.compositions[0].root, None, None, dict.fromkeys(CHANGES))
    if is_about_changes(scope, audit.columns):
        return replace(version, note=_NO_VERSION_BEFORE)
    return _weighed(version, audit, scope.of_version(old=True), lenses, progress)


def next_version(
    label: str, audit: Audit, scope: Scope, lenses: Sequence[str], progress: Progress
) -> Version:
    """The figures of the newer of the audit's two. As in a list, removed rows are the older's."""
    changes: dict[str, Weight | None] = dict.fromkeys(CHANGES)
    for is_old in True, False:
        basis = _basis(audit, scope.of_version(old=is_old), progress)
        kinds = [kind for kind in CHANGES if (kind == "removed") == is_old]
        if basis.can_be_asked:
            found = audit.changes(scope, progress, kinds=kinds)
            changes |= {kind: basis.or_unknown(found[kind]) for kind in kinds}
    version = Version(label, audit.compositions[-1].root, None, None, changes)
    if not is_about_changes(scope, audit.columns):
        scope = scope.of_version(old=False)
    return _weighed(version, audit, scope, lenses, progress)


def _weighed(
    version: Version, audit: Audit, scope: Scope, lenses: Sequence[str], progress: Progress
) -> Version:
    """The version with its totals, and its split by each lens."""
    basis = _basis(audit, scope, progress)
    version = replace(version, coverage=basis.coverage, note=basis.note)
    total = basis.or_unknown(audit.total(scope, progress)) if basis.can_be_asked else None
    if total is None:
        return version
    version = replace(version, rows=total.documents, bytes=total.bytes)
    if not lenses:
        return version
    splits = {}
    for lens in lenses:
        with suppress(UsageError):  # Opt-outs were not recorded, or the labels are too long.
            found = audit.breakdown(lens, scope, progress)
            buckets = {one.key: one for by in get_args(Measure) for one in found.buckets(by)}
            splits[lens] = Split(buckets, found.total, len(buckets) == len(found.frame))
    included = Weight()
    if scope.counted != "excluded":
        included = audit.total(scope.counting("included"), progress)
    return replace(version, splits=splits, included_rows=included.documents)


def _basis(audit: Audit, scope: Scope, progress: Progress) -> _Basis:
    table, names = audit.table(scope), scope.reads
    manifest = table.manifest
    if audit.columns.need_signals(names) and not manifest.has_signals(progress):
        return _Basis(can_be_asked=False, note="opt-out signals were not recorded")
    kept = {FIELD_PREFIX + field for field in manifest.fields.kinds} if manifest.fields else set()
    absent = sorted(name for name in names - kept if name.startswith(FIELD_PREFIX))
    withheld = {FIELD_PREFIX + field for field in manifest.withheld_fields}
    notes = [f"{name} was {'withheld' if name in withheld else 'not kept'}" for name in absent]

    table.prepare(names, progress)  # In one pass.
    coverages = [
        audit.content.found(side, name, progress).coverage
        for name in audit.columns.of_content(names)
        for side in ((table.side, 1 - table.side) if name in EDIT_NAMES else (table.side,))
    ]
    coverage = max(
        coverages, key=lambda one: one.total.documents - one.read.documents, default=None
    )
    if coverage and coverage.unread:
        notes.append(coverage.summary)
    is_unread = any(one.unread and not one.read.documents for one in coverages)
    return _Basis(True, bool(absent) or is_unread, coverage, "; ".join(notes) or None)
