"""corpus.toml's [[exclude]]: rows that match a filter are sealed, but not trained on or stored."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl
import pyarrow as pa

from attestrum_engine.base.errors import UsageError, cause
from attestrum_engine.filters.columns import SIGNAL_COLUMNS, as_filters_see
from attestrum_engine.manifest.schema import SIGNALS
from attestrum_engine.sealing.runs import complete
from attestrum_engine.sources.corpus_file import Exclusion


def excluded(rows: pa.Table, exclusions: Sequence[Exclusion], source: str) -> tuple[pa.Table, int]:
    """The rows with the first matching reason, and how many no filter matched but one left open."""
    conditions = [exclusion.condition() for exclusion in exclusions]
    needed = {"included", "exclusion_reason"}.union(
        *(condition.columns for condition in conditions)
    )
    frame = as_filters_see(pl.DataFrame(complete(rows)).lazy(), needed)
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
        raise UsageError(
            f"{source}: an [[exclude]] filter can't be applied to its rows: {cause(error)}."
        ) from None
    for name, kind in ("included", pa.bool_()), ("exclusion_reason", pa.string()):
        rows = rows.drop_columns([name] if name in rows.column_names else [])
        rows = rows.append_column(name, result[name].to_arrow().cast(kind))
    return rows, int(result["undecided"].sum())


def require_signals(exclusions: Iterable[Exclusion], coverage: Mapping[str, int]) -> None:
    """`coverage` says how many rows have each label."""
    if any(coverage.get(name) for name in SIGNALS.names):
        return
    for exclusion in exclusions:
        if exclusion.condition().columns & SIGNAL_COLUMNS:
            raise UsageError(
                f"[[exclude]] {exclusion.where}: no record has an opt-out signal, which is not the "
                "same as none refusing. Name the field that holds one under `map`, or drop the rule."
            )
