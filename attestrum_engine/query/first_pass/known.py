"""What a first pass knows about one version's rows, and the columns that follow from it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import polars as pl

from attestrum_engine.query.first_pass.comparison import Changes
from attestrum_engine.query.first_pass.copies import Copies
from attestrum_engine.query.first_pass.label_sets import LabelSets
from attestrum_engine.query.first_pass.relabel_verdicts import VERDICTS, judged


@dataclass(frozen=True, eq=False)
class FirstPass:
    """A pass over ids alone leaves no cube, and one over a single version no changes."""

    copies: Copies | None = None
    cube: pl.DataFrame | None = None
    changes: Changes | None = None
    label_sets: LabelSets = field(default_factory=dict)

    def columns(self, start: int, stop: int, names: Collection[str]) -> Iterator[pl.Series]:
        if self.copies:
            yield from self.copies.columns(start, stop, names)
        if self.changes:
            yield from self.changes.columns(start, stop, names)
            for name, (label, judge) in VERDICTS.items():
                if name in names:
                    sides = self.changes.columns(start, stop, [f"old_{label}", f"new_{label}"])
                    yield judged(pl.DataFrame(list(sides)), self.label_sets, judge).alias(name)


NO_FIRST_PASS = FirstPass()
