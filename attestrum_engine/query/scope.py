"""A scope says which rows are meant. It is a value: narrowing one gives another."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from attestrum_engine.base.errors import UsageError, nearest
from attestrum_engine.base.messages import Option
from attestrum_engine.base.names import CHANGES
from attestrum_engine.composing.vocabulary import Label
from attestrum_engine.filters.columns.column import Columns, Lens, with_what_samples_read
from attestrum_engine.filters.columns.declared import EXCLUSION_COLUMNS, label_text
from attestrum_engine.filters.condition import Condition, has_value, quoted
from attestrum_engine.filters.samples import Sample, is_sample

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
    """One short line. For a search of text, what else it looks in."""
    advice: str = ""
    """For when nothing is found."""
    in_labels: Condition | None = None
    in_text: tuple[Condition, ...] = ()
    """Any of these, or `in_labels`, finds a row. Each tests one term."""
    in_part: "Find | None" = None
    """For a long phrase, the search for the documents that hold some of it."""
    words: int = 0
    """Of the phrase, if this is such a search."""
    stays: bool = False
    """Whether the next search looks within this one, and does not take its place."""


@dataclass(frozen=True, kw_only=True)
class Draw(Step):
    """A sample of the steps before it. Another version draws its own, with the same seed."""

    sample: Sample
    counted: Counted
    """Which rows counted when it was drawn. To count others later only narrows it."""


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
    def reads(self) -> set[str]:
        """The columns that it names, or that its sample is drawn by."""
        return {name for name in with_what_samples_read(self.where.columns) if not is_sample(name)}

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

    def in_part(self) -> Self | None:
        """If the last step looks for a long phrase, the scope that takes any part of it too."""
        if self.steps and isinstance(find := self.steps[-1], Find) and find.in_part:
            return replace(self, steps=(*self.steps[:-1], find.in_part))
        return None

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

    def cluster_of(self, document_id: str, cluster: str) -> "Scope":
        """The document, and its near copies."""
        condition = has_value("cluster", cluster)
        return Scope((Step(f"near copies of {document_id[:8]}", condition),), old=self.old)

    def sampled(self, size: int, seed: str | None, by: str | None = None) -> Self:
        """`size` distinct documents, or as many in each bucket of a lens. It replaces any earlier sample."""
        population = self.unsampled
        sample = Sample.of(population.where, size, seed, by)
        title = f"sample of {size:,}{f' per {by}' if by else ''}, seed {seed}"
        return population.narrowed(
            Draw(title, sample.condition, sample=sample, counted=self.counted)
        )

    @property
    def unsampled(self) -> Self:
        return replace(self, steps=tuple(step for step in self.steps if step != self._draw))

    @property
    def sample(self) -> Sample | None:
        return self._draw.sample if self._draw else None

    @property
    def narrows_its_sample(self) -> bool:
        return bool(self._around_sample()[1].conditions)

    @property
    def _draw(self) -> Draw | None:
        return next((step for step in self.steps if isinstance(step, Draw)), None)

    def _around_sample(self) -> tuple["Scope", "Scope"]:
        """What the sample is drawn from, and what then narrows it."""
        if (draw := self._draw) is None:
            return self, Scope()
        at, counted = (
            self.steps.index(draw),
            "all" if self.counted == draw.counted else self.counted,
        )
        return Scope(self.steps[:at], draw.counted, self.old), Scope(self.steps[at + 1 :], counted)

    def command(
        self, manifests: Sequence[str], out: str | None = None, review: str | None = None
    ) -> str:
        """The `attestrum list` command that gives these rows."""
        words = ["attestrum", "list", *manifests]
        before, after = self._around_sample()
        change = next(
            (
                step
                for step in before.steps
                if step.change and (step.change == "removed") == self.old
            ),
            None,
        )
        if change:
            words += ["--change", str(change.change)]
        elif self.old:
            words.append("--old")
        elif "removed" in self.where.columns:
            words.append("--new")
        where = replace(
            before, steps=tuple(step for step in before.steps if step != change)
        ).where.sql
        line = shlex.join(words)
        if where:
            line += f" --where {_for_shell(where)}"
        if sample := self.sample:
            by = ["--by", sample.by] if sample.by else []
            line += f" --sample {sample.size} {shlex.join(['--seed', sample.seed, *by])}"
        if after.conditions:
            line += f" --then {_for_shell(after.where.sql)}"
        if review:
            line += f" --review {shlex.quote(review)}"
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
    from attestrum_engine.filters.sql.parsing import parse_filter

    condition = parse_filter(where, columns.types)
    return scope.narrowed(Step(where, condition)) if is_chosen else scope.filtered(where, condition)


def asked_sample(
    columns: Columns,
    scope: Scope,
    size: int | None,
    seed: str | None,
    by: str | None,
    then: str | None,
    *,
    is_version_chosen: bool,
) -> Scope:
    """A sample of the scope if there is a size, and of that the rows that match `then`."""
    if size is None:
        for name, value in {"seed": seed, "by": by, "then": then}.items():
            if value is not None:
                raise UsageError(
                    Option(name), " is for a sample. Give its size as ", Option("sample"), "."
                )
        return scope
    if by is not None:
        by = columns.lens(by if by in columns else by.strip().lower()).name
    sampled = scope.sampled(size, seed, by)
    if then is None:
        return sampled
    from attestrum_engine.filters.sql.parsing import parse_filter

    condition = parse_filter(then, columns.types)
    if is_version_chosen or scope.where.columns & {"added", "removed"}:
        return sampled.narrowed(Step(then, condition))
    return sampled.filtered(then, condition)


def _for_shell(sql: str) -> str:
    """SQL is full of single quotes, so double ones read better where they are safe."""
    return shlex.quote(sql) if set(sql) & set('"$`\\!') else f'"{sql}"'
