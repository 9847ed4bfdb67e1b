"""corpus.toml's [[exclude]]: rows that match a filter are sealed, but not trained on or stored."""

from collections.abc import Sequence

import polars as pl
import pyarrow as pa

from attestrum_engine.filters.columns import as_filters_see
from attestrum_engine.sealing.runs import complete
from attestrum_engine.sources.corpus_file import Exclusion


def excluded(rows: pa.Table, exclusions: Sequence[Exclusion]) -> tuple[pa.Table, int]:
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
    result = frame.select(
        included=kept,
        exclusion_reason=pl.when("included")
        .then(pl.coalesce(reason, "exclusion_reason"))
        .otherwise(pl.coalesce("exclusion_reason", reason)),
        undecided=kept
        & pl.any_horizontal(condition.expression.is_null() for condition in conditions),
    ).collect()
    for name, kind in ("included", pa.bool_()), ("exclusion_reason", pa.string()):
        rows = rows.drop_columns([name] if name in rows.column_names else [])
        rows = rows.append_column(name, result[name].to_arrow().cast(kind))
    return rows, int(result["undecided"].sum())
