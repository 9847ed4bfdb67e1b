"""A policy file. Anything in it that is not understood is an error, so that no slip passes a gate."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from attestrum_engine.base.errors import UsageError, nearest
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.names import CHANGES
from attestrum_engine.base.settings import Settings, convert, read_toml
from attestrum_engine.filters.columns.column import Columns
from attestrum_engine.filters.condition import Condition
from attestrum_engine.filters.sql.parsing import parse_filter
from attestrum_engine.gating.reach import asks_about_excluded_rows, require_within_reach
from attestrum_engine.query.scope import Scope

MEASURES = ("documents", "bytes", "share_of_documents", "share_of_bytes")
LIMITS = ("min", "max", "max_rise", "max_drop")
_LARGEST_EXPONENT = 40


class WrittenRule(Settings, frozen=True):
    name: str | None = None
    where: str | None = None
    measure: str = "documents"
    change: str | None = None
    min: int | Decimal | None = None
    max: int | Decimal | None = None
    max_rise: int | Decimal | None = None
    max_drop: int | Decimal | None = None


class _WrittenPolicy(Settings, frozen=True):
    rule: tuple[WrittenRule, ...] = ()


@dataclass(frozen=True)
class Rule:
    name: str
    where: str | None
    condition: Condition | None
    measure: str
    change: str | None
    limits: dict[str, Decimal]

    @property
    def is_share(self) -> bool:
        return self.measure.startswith("share_of_")

    @property
    def unit(self) -> str:
        return self.measure.removeprefix("share_of_")

    @property
    def columns(self) -> frozenset[str]:
        return self.condition.columns if self.condition else frozenset()

    @cached_property
    def scope(self) -> Scope:
        """The rows among which it counts."""
        if self.change:
            return Scope().changed(self.change)
        if self.condition and asks_about_excluded_rows(self.condition):
            return Scope()
        return Scope(counted="included")

    @property
    def limits_movement(self) -> bool:
        return "max_rise" in self.limits or "max_drop" in self.limits


def columns_used(rules: Iterable[Rule]) -> set[str]:
    return {name for rule in rules for name in rule.columns}


def read_policy(path: PathLike, columns: Columns) -> list[Rule]:
    """The rules, checked for use on versions with these columns."""
    rules = []
    for number, one in enumerate(written_rules(path), 1):
        try:
            rules.append(rule_from(one, number, columns))
        except UsageError as error:
            raise UsageError(f"{path}: rule {number}: ", error.message) from None
    return rules


def written_rules(path: PathLike) -> tuple[WrittenRule, ...]:
    written = convert(read_toml(path), _WrittenPolicy, path, WrittenRule).rule
    if not written:
        raise UsageError(f"{path}: has no [[rule]], so it would pass anything.")
    return written


def rule_from(written: WrittenRule, number: int, columns: Columns) -> Rule:
    change = written.change and written.change.strip().lower()
    condition = None
    if written.where is not None:
        condition = parse_filter(written.where, columns.types, may_read_lists=False)
    rule = Rule(
        written.name or f"Rule {number}",
        written.where,
        condition,
        written.measure.strip().lower(),
        change,
        {key: Decimal(limit) for key in LIMITS if (limit := getattr(written, key)) is not None},
    )
    if rule.measure not in MEASURES:
        raise UsageError(f"{rule.measure} is not a measure. {nearest(rule.measure, MEASURES)}")
    if change is not None and change not in CHANGES:
        raise UsageError(f"{change} is not a kind of change. {nearest(change, CHANGES)}")
    if not rule.limits:
        raise UsageError(f"has no limit. Give it one of {', '.join(LIMITS)}.")
    for key, limit in rule.limits.items():
        if not limit.is_finite() or limit < 0 or abs(limit.adjusted()) > _LARGEST_EXPONENT:
            raise UsageError(f"{key} must be a plain number, 0 or more.")
        if rule.is_share and limit > 1:
            raise UsageError(f"{key} is {limit}, and a share runs from 0 to 1. For 5%, write 0.05.")
        if not rule.is_share and limit != limit.to_integral_value():
            raise UsageError(
                f'{key} is {limit}, and {rule.unit} are whole. For a share, add measure = "share_of_{rule.unit}".'
            )
    if change and rule.limits_movement:
        raise UsageError("a change is already a movement, so it takes min or max.")
    if (change or rule.limits_movement) and "removed" not in columns:
        raise UsageError(
            "compares two versions, and one manifest was given. Give the old one first."
        )
    if rule.condition:
        require_within_reach(rule.condition, change)
    return rule
