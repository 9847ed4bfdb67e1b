"""Sums over distinct documents for each label, of which there may be more than memory holds."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from attestrum_engine.composing.vocabulary import abridged
from attestrum_engine.query.counts.sums import Sums


def shown_label(label: str | None) -> str | None:
    """A label masked and shortened. A dataset may be named for whoever uploaded it."""
    from attestrum_engine.content.personal.masking import masked  # It is slow to load.

    return label and abridged(masked(label).text)


class Ranked(NamedTuple):
    first: list[dict[str, Any]]
    """The keys and the sums of each. Ties go by the keys."""
    other_labels: int
    rest: dict[str, int]


class LabelCounts:
    """Takes chunks of rows in the manifest's order, with the columns `document` and `copies`.

    A document counts once for each label that its copies have, with their greatest values.
    """

    def __init__(self, keys: Sequence[str], counters: Sequence[str]) -> None:
        self._keys, self._counters = list(keys), list(counters)
        self._last: list[pl.DataFrame] = []
        """The last document, whose copies may go on in the next chunk."""
        self._sums = Sums(counters)

    def add(self, rows: pl.DataFrame) -> None:
        is_copied = rows["copies"] > 1
        rows = rows.select("document", *self._keys, *self._counters)
        copied = pl.concat([*self._last, rows.filter(is_copied)])
        copied = copied.group_by("document", *self._keys).max()
        is_last = pl.col("document") == pl.col("document").max()
        self._last = [copied.filter(is_last)]
        self._hold(pl.concat([rows.filter(~is_copied), copied.filter(~is_last)]))

    def ranked(self, counters: Sequence[str], most: int) -> Mapping[str, Ranked]:
        """For each counter, the labels that have the most of it. Call it once, at the end."""
        self._hold(pl.concat(self._last))
        labels, totals, leaders = 0, dict.fromkeys(self._counters, 0), []
        for part in self._sums.partitions():
            labels += len(part)
            totals = {name: total + int(part[name].sum()) for name, total in totals.items()}
            leaders += [self._leaders(part, counter, most) for counter in counters]
        candidates, ranked = pl.concat(leaders).unique(self._keys), {}
        for counter in counters:
            first = self._leaders(candidates, counter, most)
            rest = {name: total - int(first[name].sum()) for name, total in totals.items()}
            ranked[counter] = Ranked(first.to_dicts(), labels - len(first), rest)
        return ranked

    def _leaders(self, sums: pl.DataFrame, counter: str, most: int) -> pl.DataFrame:
        order = [-pl.col(counter), *self._keys]
        some = sums.lazy().filter(pl.col(counter) > 0)
        return some.sort(order, nulls_last=True).head(most).collect()

    def _hold(self, documents: pl.DataFrame) -> None:
        sums = pl.col(self._counters).cast(pl.Int64).sum()
        self._sums.add(documents.group_by(self._keys).agg(sums))
