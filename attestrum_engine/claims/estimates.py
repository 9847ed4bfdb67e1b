"""What the marks in a sample say of the documents that it was drawn from."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from math import ceil, log10, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import polars as pl

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.names import MARKS
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.text import counted
from attestrum_engine.filters.columns.column import Lens
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.rows.drawing import HASH, hashed
from attestrum_engine.query.rows.table import Table
from attestrum_engine.query.scope import Scope

Z = NormalDist().inv_cdf(0.975)
BUCKETS_TOLD = 20
_MARKED = pl.sum_horizontal(MARKS)


class Interval(NamedTuple):
    share: float
    low: float
    high: float

    def __str__(self) -> str:
        if self.low == self.high:
            return f"{_percent(self.share)}%"
        return f"{_percent(self.share)}%, 95% interval {_percent(self.low)}–{_percent(self.high)}%"


def wilson(share: float, size: float) -> Interval:
    """Wilson's score interval, at 95%."""
    pull = Z * Z / size
    centre = (share + pull / 2) / (1 + pull)
    margin = sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    return Interval(share, centre - margin if share > 0 else 0, centre + margin if share < 1 else 1)


@dataclass(frozen=True, eq=False)
class Estimate:
    counts: pl.DataFrame
    """For each bucket: `key`, `population`, `drawn`, `fine`, `problem` and `unsure`."""
    lens: Lens | None = None
    repeats: int = 0
    """The rows drawn for a document that another bucket has drawn too."""
    is_narrowed: bool = False
    """Whether the scope shows only a part of the sample. The estimate is always of all of it."""
    is_chosen_by_marks: bool = False

    def total(self, column: str) -> int:
        return int(self.counts[column].sum())

    @property
    def marked(self) -> int:
        return sum(map(self.total, MARKS))

    @property
    def problems(self) -> Interval | None:
        """None until each bucket has a mark."""
        return self._interval(pl.col("problem"))

    @property
    def problems_or_unsure(self) -> Interval | None:
        return self._interval(pl.col("problem") + pl.col("unsure"))

    def buckets(self) -> Iterator[tuple[str, "Estimate"]]:
        """The label and own estimate of each bucket that has a mark, the largest first."""
        if self.lens is None or self.is_chosen_by_marks:
            return
        marked = self.counts.filter(_MARKED > 0).sort("population", "key", descending=[True, False])
        for one in marked.iter_slices(1):
            yield self.lens.label_of(one["key"][0]), Estimate(one)

    def _interval(self, hits: pl.Expr) -> Interval | None:
        """The share of `hits`, with buckets weighted by population and Kish's effective sample size."""
        if self.is_chosen_by_marks or not self.marked or self._unmarked_buckets:
            return None
        population = pl.col("population")
        share, size = self.counts.select(
            share=(population * (hits / _MARKED)).sum() / population.sum(),
            size=1 / ((population / population.sum()) ** 2 / _MARKED).sum(),
        ).row(0)
        is_exact = self.marked == self.total("population")
        return Interval(share, share, share) if is_exact else wilson(share, size)

    @property
    def _unmarked_buckets(self) -> int:
        return len(self.counts.filter(_MARKED == 0))

    def __str__(self) -> str:
        sentences = [self._finding()]
        if (unsure := self.total("unsure")) and (doubted := self.problems_or_unsure):
            sentences.append(f"With the {unsure:,} unsure: {doubted}.")
        if self.repeats:
            sentences.append("A document counts in each bucket that has a copy of it.")
        if self.is_narrowed and self.problems:
            sentences.append("This is of the whole sample, not only of these rows.")
        return " ".join(sentences)

    def lines(self) -> list[str]:
        """The estimate in words, and then that of each of the largest buckets."""
        buckets = list(islice(self.buckets(), BUCKETS_TOLD + 1))
        lines = [str(self), *(f"{label}: {one}" for label, one in buckets[:BUCKETS_TOLD])]
        if len(buckets) > BUCKETS_TOLD:
            lines.append(f"Those are the {BUCKETS_TOLD} largest buckets that have a mark.")
        return lines

    def _finding(self) -> str:
        drawn, population, marked = self.total("drawn"), self.total("population"), self.marked
        if not drawn:
            return "The scope has no documents to draw."
        if self.is_chosen_by_marks:
            return f"Drew {self._extent}. They were chosen by their marks, so there is no estimate."
        if not marked:
            return f"Drew {self._extent}. None is marked yet."
        problems = self.total("problem")
        finding = (
            f"{problems:,} of {marked:,} {'is a problem' if problems == 1 else 'are problems'}"
        )
        if lacking := self._unmarked_buckets:
            return (
                f"So far {finding}. An estimate needs a mark in each bucket: "
                f"{len(self.counts) - lacking:,} of {len(self.counts):,} have one."
            )
        if len(self.counts) > 1 and marked < population:
            finding += f". Weighted by the sizes of the {len(self.counts):,} buckets"
        if marked < drawn:
            rest = f"{drawn - marked:,} unmarked {'is' if drawn - marked == 1 else 'are'}"
            return f"So far {finding}: {self.problems}, if the {rest} alike."
        if marked == population:
            return f"{finding}: {self.problems}. That is the whole scope, so there is no sampling error."
        return f"{finding}: {self.problems}."

    @property
    def _extent(self) -> str:
        drawn, population = self.total("drawn"), self.total("population")
        documents = counted(population, "document")
        extent = (
            f"the whole scope, {documents}" if drawn == population else f"{drawn:,} of {documents}"
        )
        return f"{extent}, in {counted(len(self.counts), 'bucket')}" if self.lens else extent


def estimate(audit: Audit, scope: Scope, progress: Progress = unwatched) -> Estimate:
    """From the marks as they are now. `str` gives it in words."""
    return estimate_in(audit.table(scope), scope, progress)


def estimate_in(table: Table, scope: Scope, progress: Progress = unwatched) -> Estimate:
    if (sample := scope.sample) is None:
        raise UsageError("An estimate needs a scope with a sample.")
    drawn, marks = table.drawn(sample, progress), table.marks().frame
    marks = hashed(sample.seed, marks["id"], len(marks)).with_columns(marks["mark"])
    marked = drawn.rows.join(marks, HASH)
    groups = {"drawn": drawn.rows, **{mark: marked.filter(mark=mark) for mark in MARKS}}
    counts = {
        name: np.bincount(rows["bucket"].to_numpy(), minlength=len(drawn.buckets))
        for name, rows in groups.items()
    }
    is_repeat = pl.all_horizontal(pl.col(word) == pl.col(word).shift() for word in HASH)
    return Estimate(
        drawn.buckets.hstack(pl.DataFrame(counts)),
        table.columns.lens(sample.by) if sample.by else None,
        drawn.rows.select(is_repeat.sum()).item(),
        scope.narrows_its_sample,
        table.columns.need_marks(sample.reads),
    )


def _percent(share: float) -> str:
    """A percentage, with more decimals where one would make some look like none, or most like all."""
    nearest_end = 100 * min(share, 1 - share)
    digits = ceil(-log10(nearest_end)) if 0 < nearest_end < 0.05 else 1
    return f"{100 * share:.{digits}f}"
