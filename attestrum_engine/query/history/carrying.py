"""A scope, taken from some versions to others."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.names import FIELD_PREFIX
from attestrum_engine.base.progress import Progress
from attestrum_engine.filters.columns.column import Columns
from attestrum_engine.filters.columns.declared import columns_of
from attestrum_engine.filters.terms import is_term
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.history.measuring import is_about_changes
from attestrum_engine.query.scope import Scope, Step


def retyped(step: Step, columns: Columns) -> Step:
    """The step for other versions, in which a kept field may have another type."""
    if not any(name.startswith(FIELD_PREFIX) for name in step.condition.columns):
        return step
    from attestrum_engine.filters.sql.parsing import parse_filter

    return replace(step, condition=parse_filter(step.condition.sql, columns.types))


def carried(scope: Scope, manifests: Sequence[Manifest], progress: Progress) -> Scope:
    """The scope with only the steps that can be asked of these versions, one or two."""
    columns, steps = columns_of(manifests, with_marks=True), []
    for step in scope.steps:
        names = {name for name in Scope((step,)).reads if not is_term(name)}
        if not names <= columns.keys():
            continue
        if columns.need_signals(names) and not manifests[-1].has_signals(progress):
            continue
        with suppress(UsageError):
            steps.append(retyped(step, columns))
    scope = replace(scope, steps=tuple(steps))
    return scope.of_version(old=scope.old and is_about_changes(scope, columns))
