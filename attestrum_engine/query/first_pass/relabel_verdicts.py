"""Columns that judge the whole of a document's old labels against the whole of its new ones."""

from collections.abc import Callable
from itertools import product
from typing import Any

import polars as pl

from attestrum_engine.labels.license_terms import family, is_more_permissive
from attestrum_engine.query.first_pass.label_sets import LabelSets, changed_labels, sets_of

Judge = Callable[[list[Any], list[Any]], bool | None]


def _lost_opt_out(old: list[bool], new: list[bool]) -> bool:
    return any(old) and not any(new)


def _more_permissive(old: list[str | None], new: list[str | None]) -> bool | None:
    # One licence stands for its family, since a set can be large.
    sides = ({family(one): one for one in side}.values() for side in changed_labels(old, new))
    answers = {is_more_permissive(*pair) for pair in product(*sides)}
    if True in answers:
        return True
    return None if None in answers else False


VERDICTS: dict[str, tuple[str, Judge]] = {
    "lost_opt_out": ("opt_out", _lost_opt_out),
    "more_permissive": ("license_spdx", _more_permissive),
}
"""For each column, the label that it is about."""


def judged(sets: pl.DataFrame, label_sets: LabelSets, judge: Judge) -> pl.Series:
    """From the numbers of each row's old and new set. False where the label did not change."""
    old, new = sets.columns
    answers, rows = pl.repeat(False, len(sets), eager=True), (sets[old] != 0).arg_true()
    if rows.is_empty():
        return answers
    changed, labels = sets[rows], sets_of(old, label_sets)
    distinct = changed.unique()
    sides = (labels.gather(distinct[side]).to_list() for side in (old, new))
    verdicts = distinct.with_columns(pl.Series("verdict", list(map(judge, *sides)), pl.Boolean))
    return answers.scatter(
        rows, changed.join(verdicts, [old, new], maintain_order="left")["verdict"]
    )
