"""corpus.toml's [[exclude]]: rows that match a filter are sealed, but not trained on or stored."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl
import pyarrow as pa

from attestrum_engine.base.errors import UsageError, cause
from attestrum_engine.filters.columns.declared import as_filters_see, sealing_columns
from attestrum_engine.filters.columns.stored import signal
from attestrum_engine.filters.sql.earlier import meant_the_same
from attestrum_engine.manifest.recipe_rules import EXACT_FILTERS, refusal
from attestrum_engine.manifest.recorded import with_stand_ins
from attestrum_engine.manifest.schema import SIGNALS
from attestrum_engine.manifest.signals import FREE_TEXT
from attestrum_engine.sealing.fields_file import columns_in
from attestrum_engine.sealing.runs import complete
from attestrum_engine.sources.corpus_file import Exclusion
from attestrum_engine.sources.labelling.relabelled import Relabelled, marks_in


def excluded(rows: pa.Table, exclusions: Sequence[Exclusion], source: str) -> tuple[pa.Table, int]:
    """The rows with the first matching reason, and how many no filter matched but one left open."""
    conditions = [exclusion.condition() for exclusion in exclusions]
    needed = {"included", "exclusion_reason"}.union(
        *(condition.columns for condition in conditions)
    )
    kept_fields = columns_in(rows, {name for one in exclusions for name in one.kept})
    frame = as_filters_see(pl.DataFrame(complete(rows)).lazy(), needed.difference(kept_fields))
    frame = frame.with_columns(
        pl.Series(name, kept_fields[name]) for name in needed.intersection(kept_fields)
    )
    reason = pl.coalesce(
        pl.when(condition.expression).then(pl.lit(exclusion.reason))
        for condition, exclusion in zip(conditions, exclusions, strict=True)
    )
    kept = pl.col("included") & reason.is_null()
    wanted = frame.select(
        included=kept,
        exclusion_reason=pl.when("included")
        .then(pl.coalesce(reason, "exclusion_reason"))
        .otherwise(pl.coalesce("exclusion_reason", reason)),
        undecided=kept
        & pl.any_horizontal(condition.expression.is_null() for condition in conditions),
    )
    try:
        result = wanted.collect()
    except pl.exceptions.PolarsError as error:  # Such as a CAST of text that is no number.
        message = f"{source}: an [[exclude]] filter can't be applied to its rows: {cause(error)}."
        raise refusal(EXACT_FILTERS, UsageError(message)) from None
    for name, kind in ("included", pa.bool_()), ("exclusion_reason", pa.string()):
        rows = rows.drop_columns([name] if name in rows.column_names else [])
        rows = rows.append_column(name, result[name].to_arrow().cast(kind))
    return rows, int(result["undecided"].sum())


def note_new_answers(
    rows: pa.Table, exclusions: Sequence[Exclusion], relabelled: Relabelled
) -> None:
    """Note the rows that the same filters may have decided otherwise under an earlier recipe."""
    read = {name for one in exclusions for name in one.condition().columns}
    reads_signals = sealing_columns().need_signals(read)
    doubts = [
        (mark.rule, relabelled.columns[mark.rows])
        for mark in marks_in(relabelled.columns)
        if mark.label in read or (reads_signals and mark.label in SIGNALS.names)
    ]
    if relabelled.wants(EXACT_FILTERS):
        if not all(meant_the_same(one.where, of_new_rows=True) for one in exclusions):
            doubts.append((EXACT_FILTERS, pa.repeat(True, len(rows))))
        elif reads_signals:
            doubts.append((EXACT_FILTERS, _signals_read_anew(rows, exclusions)))
    for rule, doubtful in doubts:
        for name in "included", "exclusion_reason":
            relabelled.note(rule, name, doubtful)


def _signals_read_anew(rows: pa.Table, exclusions: Sequence[Exclusion]) -> pa.Array:
    """The rows with a signal in free text, or where one that is missing once counted as false."""
    whole, doubtful = complete(rows), pl.repeat(False, len(rows), eager=True)
    now, then = (
        as_filters_see(pl.DataFrame(table).lazy(), set(sealing_columns())).collect()
        for table in (whole, with_stand_ins(whole))
    )
    for exclusion in exclusions:
        matches = exclusion.condition().expression.fill_null(False)
        doubtful |= now.select(matches).to_series() != then.select(matches).to_series()
    has_text = pl.any_horizontal(signal(name).is_not_null() for name in FREE_TEXT)
    return (doubtful | now.select(has_text).to_series()).to_arrow()


def require_signals(exclusions: Iterable[Exclusion], coverage: Mapping[str, int]) -> None:
    """`coverage` says how many rows have each label."""
    if any(coverage.get(name) for name in SIGNALS.names):
        return
    for exclusion in exclusions:
        if sealing_columns().need_signals(exclusion.condition().columns):
            message = (
                f"[[exclude]] {exclusion.where}: no record has an opt-out signal, which is not the "
                "same as none refusing. Name the field that holds one under `map`, or drop the rule."
            )
            raise refusal(EXACT_FILTERS, UsageError(message))
