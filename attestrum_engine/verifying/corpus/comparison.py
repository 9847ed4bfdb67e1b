"""Compares a manifest's rows, `then`, with those that its corpus gives `now`."""

from collections import Counter
from collections.abc import Sequence

import polars as pl
import pyarrow as pa

from attestrum_engine.base.credentials import without_credentials
from attestrum_engine.manifest.recipe_rules import Rule
from attestrum_engine.sealing.runs import ORDINAL
from attestrum_engine.sources.labelling.relabelled import RuleMark, marks_in
from attestrum_engine.verifying.checks import NAMED, Offenders

ID, OCCURRENCE, POSITION = "document_id", ORDINAL, "position"


class Comparison:
    """Takes one range of ids after another. Only `now` has the columns of marks."""

    def __init__(self) -> None:
        self.missing, self.extra = (
            Offenders("missing from the corpus"),
            Offenders("extra in the corpus"),
        )
        self.relabelled = Offenders("labelled differently")
        self.columns = Counter[str]()
        self.differs = False
        self.excused = Counter[tuple[Rule, str]]()
        """Rows whose label differs only by a rule."""

    def add(self, sealed: pa.Table, found: pa.Table) -> None:
        now = pl.DataFrame(found)
        then = self.with_rules(pl.DataFrame(sealed), now)
        now = now.select(then.columns)
        if then.equals(now):
            return
        self.differs = True
        labels = labels_of(then)
        old, new = unnumbered(then), unnumbered(now)
        old, new = without(old, new, labels), without(new, old, labels)
        add_offenders(self.missing, without(old, new, [ID]))
        add_offenders(self.extra, without(new, old, [ID]))
        both = _ranked(old, [ID]).join(
            _ranked(new, [ID]), [ID, "rank"], suffix=" now", maintain_order="left"
        )
        add_offenders(self.relabelled, both)
        unlike = (pl.col(name).ne_missing(pl.col(f"{name} now")).sum() for name in labels[1:])
        self.columns.update(both.select(unlike).row(0, named=True))

    def with_rules(self, then: pl.DataFrame, now: pl.DataFrame) -> pl.DataFrame:
        """`then`, with today's value for each label that a marked rule accounts for."""
        marks = list(marks_in(now.columns))
        if not marks:
            return then
        paired = then.select(ID, OCCURRENCE).join(
            now, [ID, OCCURRENCE], "left", maintain_order="left"
        )
        for mark in marks:
            is_excused = _excused(mark, then[mark.label], paired)
            self.excused[mark.rule, mark.label] += int(is_excused.sum())
            then = then.with_columns(paired[mark.label].zip_with(is_excused, then[mark.label]))
        return then


def _excused(mark: RuleMark, earlier: pl.Series, now: pl.DataFrame) -> pl.Series:
    differs = now[mark.rows].fill_null(False) & earlier.ne_missing(now[mark.label])
    return differs & earlier.eq_missing(now[mark.was]) if mark.is_exact else differs


def labels_of(then: pl.DataFrame) -> list[str]:
    """The columns that are compared, the id first."""
    return [name for name in then.columns if name not in (OCCURRENCE, POSITION)]


def unnumbered(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows without the record's number in their URLs, which one missing record would shift."""
    url = pl.col("source_url")
    return rows.with_columns(url=url, source_url=url.str.replace(r"#record=\d+$", ""))


def without(rows: pl.DataFrame, others: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """The rows that are left when each of the others has cancelled one that agrees with it."""
    return _ranked(rows, by).join(
        _ranked(others, by), [*by, "rank"], "anti", nulls_equal=True, maintain_order="left"
    )


def _ranked(rows: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    return rows.with_columns(rank=pl.int_range(pl.len()).over(by))


def add_offenders(named: Offenders, rows: pl.DataFrame) -> None:
    first = rows.head(NAMED).select(ID, "url").iter_rows()
    names = (f"{digest.hex()[:12]} ({without_credentials(str(url))})" for digest, url in first)
    named.add(*names, count=len(rows))
