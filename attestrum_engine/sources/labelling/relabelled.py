"""Which labels of which rows a new rule changed. The notes travel as further columns of the rows."""

import json
from collections.abc import Collection, Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.manifest.recipe_rules import Rule
from attestrum_engine.manifest.signals import REQUIRED

WHEN_BLANK = REQUIRED | {"included": True}
"""What a manifest may hold for these labels where a record says nothing."""


class RuleMark(NamedTuple):
    rule: Rule
    label: str
    number: int
    """A rule may be noted twice for one label."""
    is_exact: bool

    @property
    def rows(self) -> str:
        """The name of the column that is true where the rule applied."""
        return json.dumps(self)

    @property
    def was(self) -> str:
        """If `is_exact`, the name of the column with the value that the label had without it."""
        return f"was {self.rows}"


def marks_in(columns: Collection[str]) -> Iterator[RuleMark]:
    for name in columns:
        if name.startswith("["):
            rule, *rest = json.loads(name)
            yield RuleMark(Rule(*rule), *rest)


def unequal(old: pa.Array, new: pa.Array) -> pa.Array:
    return pc.coalesce(pc.not_equal(old, new), pc.xor(old.is_null(), new.is_null()))


class Relabelled:
    """The notes on one block of rows, of the rules that are newer than `recipe_version`."""

    def __init__(self, recipe_version: int) -> None:
        self._recipe_version = recipe_version
        self.columns: dict[str, pa.Array] = {}

    def wants(self, rule: Rule) -> bool:
        """A seal wants none, so work that only serves a note can be spared."""
        return rule.since > self._recipe_version

    def note(self, rule: Rule, label: str, rows: pa.Array, was: pa.Array | None = None) -> None:
        """With `was`, only that earlier value is excused. Without it, any value is."""
        if not self.wants(rule) or not rows.true_count:
            return
        number = sum(mark.label == label for mark in marks_in(self.columns))
        mark = RuleMark(rule, label, number, was is not None)
        self.columns[mark.rows] = rows
        if was is not None:
            self.columns[mark.was] = was
