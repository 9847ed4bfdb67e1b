"""A scope says which rows are meant. It is a value: narrowing one gives another."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from attestrum_engine.base.errors import UsageError, nearest
from attestrum_engine.base.names import CHANGES
from attestrum_engine.composing.vocabulary import Label
from attestrum_engine.filters.column import Columns, Lens
from attestrum_engine.filters.columns import EXCLUSION_COLUMNS, label_text
from attestrum_engine.filters.condition import Condition, has_value, quoted

Counted = Literal["all", "included", "excluded"]

_COUNTED = {"included": Condition.ours("included"), "excluded": Condition.ours("NOT included")}


@dataclass(frozen=True)
class Step:
    title: str
    condition: Condition
    lens: str | None = None
    change: str | None = None


@dataclass(frozen=True)
class Find(Step):
    """A search that is not SQL. It says where it looked, since an empty result is no proof."""

    searched: str = ""
    """One short line."""
    advice: str = ""
    """For when nothing is found."""


@dataclass(frozen=True)
class Scope:
    steps: tuple[Step, ...] = ()
    counted: Counted = "all"
    old: bool = False
    """Whether the rows are those of the older of two versions."""

    @classmethod
    def whole(cls, *, is_comparison: bool) -> Self:
        """The rows that the reports count: the included ones of one version, or all of two."""
        return cls(counted="all" if is_comparison else "included")

    @property
    def conditions(self) -> list[Condition]:
        return [
            *(step.condition for step in self.steps),
            *filter(None, [_COUNTED.get(self.counted)]),
        ]

    @property
    def where(self) -> Condition:
        return Condition.all_of(self.conditions)

    @property
    def corpus(self) -> Self:
        """What this scope is a part of, when its share is given."""
        return replace(self, steps=(), counted="included" if self.counted == "included" else "all")

    def widened(self, depth: int) -> Self:
        return replace(self, steps=self.steps[:depth])

    def counting(self, counted: Counted) -> Self:
        return replace(self, counted=counted)

    def of_version(self, *, old: bool) -> Self:
        return replace(self, old=old)

    def narrowed(self, step: Step) -> Self:
        return self if step in self.steps else replace(self, steps=(*self.steps, step))

    def filtered(self, title: str, condition: Condition) -> Self:
        """A filter that speaks of exclusion, or of a change, decides which rows are looked at.

        A kind of change that was chosen before it has already decided on the version.
        """
        scope = self.counting("all") if condition.columns & EXCLUSION_COLUMNS else self
        one_sided = condition.columns & {"added", "removed"}
        if one_sided and not any(step.change for step in self.steps):
            if len(one_sided) > 1:
                raise UsageError(
                    "Added rows are in the new version and removed ones in the old. Ask for each apart."
                )
            scope = scope.of_version(old="removed" in one_sided)
        return scope.narrowed(Step(title, condition))

    def focused(self, lens: Lens) -> Lens:
        """Drilling into a year shows its months, and into a month its days."""
        for step in self.steps:
            if step.lens == lens.name:
                lens = lens.finer()
        return lens

    def seen_through(self, lens: Lens) -> Self:
        return self.counting("excluded") if lens.buckets.are_of_excluded_rows else self

    def in_bucket(self, lens: Lens, key: object) -> Self:
        title = lens.label_of(key)
        if key is None or not lens.buckets.speak_for_themselves:
            title = f"{lens.title.lower()} = {title}"
        return self.seen_through(lens).narrowed(Step(title, lens.condition(key), lens.name))

    def changed(self, change: str) -> Self:
        """Removed documents have rows only in the old version. The others are seen in the new."""
        step = Step(change, Condition.ours(change), change=change)
        return self.of_version(old=change == "removed").narrowed(step)

    def relabelled(self, column: str, before: Label, after: Label) -> Self:
        sides = [has_value(f"old_{column}", before), has_value(f"new_{column}", after)]
        title = " → ".join(label_text(column, label) for label in (before, after))
        return self.changed("relabelled").narrowed(Step(title, Condition.all_of(sides)))

    def copies_of(self, document_id: str) -> "Scope":
        step = Step(
            f"copies of {document_id[:8]}", Condition.ours(f"document_id = {quoted(document_id)}")
        )
        return Scope((step,), old=self.old)

    def command(self, manifests: Sequence[str], out: str | None = None) -> str:
        """The `attestrum list` command that gives these rows."""
        words = ["attestrum", "list", *manifests]
        change = next(
            (step for step in self.steps if step.change and (step.change == "removed") == self.old),
            None,
        )
        if change:
            words += ["--change", str(change.change)]
        elif self.old:
            words.append("--old")
        elif "removed" in self.where.columns:
            words.append("--new")
        where = replace(self, steps=tuple(step for step in self.steps if step != change)).where.sql
        line = shlex.join(words)
        if where:  # SQL is full of single quotes, so double ones read better where they are safe.
            line += f" --where {shlex.quote(where) if set(where) & set(_SHELL_ACTIVE) else _DOUBLE + where + _DOUBLE}"
        return f"{line} --out {shlex.quote(out)}" if out else line


def last_find(scope: Scope) -> Find | None:
    return next((step for step in reversed(scope.steps) if isinstance(step, Find)), None)


def asked_scope(
    columns: Columns, where: str | None, change: str | None, *, old: bool, new: bool
) -> Scope:
    """All rows, excluded ones too, that match a filter and a kind of change. This reads no file."""
    if (change or old) and "removed" not in columns:
        raise UsageError("Changes need two manifests, the old one first.")
    if old and new:
        raise UsageError("The rows are those of one version. Ask for the old or the new, not both.")
    if change and change not in CHANGES:
        raise UsageError(f"{change} is not a kind of change. {nearest(change, CHANGES)}")
    scope = Scope().changed(change) if change else Scope()
    is_chosen = old or new
    if is_chosen:
        scope = scope.of_version(old=old)
    if where is None:
        return scope
    from attestrum_engine.filters.parsing import parse_filter

    condition = parse_filter(where, columns.types)
    return scope.narrowed(Step(where, condition)) if is_chosen else scope.filtered(where, condition)


_DOUBLE, _SHELL_ACTIVE = '"', '"$`\\!'
