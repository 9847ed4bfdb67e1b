"""Which rows a rule looks at, and which of them its condition leaves undecided."""

import polars as pl
import sqlglot
from sqlglot import exp

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.names import CHANGES, COMPARED_LABELS
from attestrum_engine.filters.columns.content import EDIT_NAMES
from attestrum_engine.filters.columns.declared import EXCLUSION_COLUMNS, RELABEL_COLUMNS
from attestrum_engine.filters.condition import Condition, column_sql
from attestrum_engine.filters.terms import is_term

_ONLY_INCLUDED = frozenset({"included", "included = TRUE", "included IS TRUE"})
_ABOUT_EXCLUSION = EXCLUSION_COLUMNS | {"old_included", "new_included"}


def asks_about_excluded_rows(condition: Condition) -> bool:
    """Whether a rule must count excluded rows too, or its condition might never hold."""
    if condition.columns.isdisjoint(_ABOUT_EXCLUSION):
        return False
    return not any(term.sql("postgres") in _ONLY_INCLUDED for term in _terms(condition))


def require_within_reach(condition: Condition, change: str | None) -> None:
    """Refuse a condition on what the rule's documents can't have, since it could never break."""
    if change in ("added", "removed"):
        absent = {*CHANGES, *RELABEL_COLUMNS} - {change}
    elif change:
        absent = {"removed", "added", *EDIT_NAMES}
    else:
        absent = {"removed"}
    for term in _terms(condition):
        named = sorted(absent.intersection(column.name for column in term.find_all(exp.Column)))
        if not named or (change and term.sql("postgres") == f"NOT {named[0]}"):
            continue
        if change is None:
            raise UsageError(
                'looks at the new version, where no row is removed. Use change = "removed".'
            )
        if named[0] in CHANGES:
            raise UsageError(f"counts {change} documents, and none of those is {named[0]}.")
        if named[0] in EDIT_NAMES:
            raise UsageError(
                f"counts {change} documents, and only added and removed ones have {named[0]}."
            )
        label = named[0].partition("_")[2]
        raise UsageError(
            f"counts {change} documents, and only relabelled ones have {named[0]}. Use {label}."
        )


def may_hold(condition: Condition, change: str | None) -> Condition:
    """The condition, made true for the undecided rows too: where it is null for want of a label.

    Nothing is wanting where an included row has no reason for exclusion, or where a document was
    relabelled in another column than the one that the condition asks about. Nor where a document has
    no counterpart, being in both versions or wholly new or gone, or its text states no licence.
    """
    inapplicable, known, others = [], [], set(condition.columns)
    if "exclusion_reason" in others:
        others.remove("exclusion_reason")
        inapplicable.append("included")
        known.append("(included OR exclusion_reason IS NOT NULL)")
    for label in COMPARED_LABELS if change == "relabelled" else ():
        old, new = f"old_{label}", f"new_{label}"
        if others & {old, new}:
            others -= {old, new}
            inapplicable.append(f"{old} IS NULL")
            known.append(f"({old} IS NULL) = ({new} IS NULL)")
    if of_edits := sorted(others.intersection(EDIT_NAMES)):
        others -= set(of_edits)
        changed = "removed" if change == "removed" else "added"
        unpaired = f"(NOT {changed} OR coalesce(edit = 'none', false))"
        inapplicable.append(unpaired)
        known += [f"({unpaired} OR {name} IS NOT NULL)" for name in of_edits]
    if "wrong_license" in others:
        others.remove("wrong_license")
        inapplicable.append("coalesce(stated_license = 'none', false)")
        known.append(f"({inapplicable[-1]} OR wrong_license IS NOT NULL)")
    if not inapplicable or "signals" in others:
        return condition.null_as(True)
    decided = Condition.all_of(
        [
            Condition.ours(f"({' OR '.join(inapplicable)})"),
            *map(Condition.ours, known),
            *map(_is_known, sorted(others)),
        ]
    )
    undecided = decided.negated()
    return Condition(
        f"coalesce({condition.sql}, {undecided.sql})",
        condition.expression.fill_null(undecided.expression),
    )


def _is_known(column: str) -> Condition:
    sql = column if is_term(column) else column_sql(column)
    return Condition(f"{sql} IS NOT NULL", pl.col(column).is_not_null())


def _terms(condition: Condition) -> list[exp.Expr]:
    """The parts that AND joins."""
    tree = sqlglot.parse_one(condition.sql, read="postgres").unnest()
    return list(tree.flatten()) if isinstance(tree, exp.And) else [tree]
