"""A manifest's columns as people see them: codes by name, digests in hex, times as times."""

from collections.abc import Iterable, Mapping
from functools import partial

import polars as pl
import pyarrow as pa

from attestrum_engine.base.names import CHANGES, CODE_NAMES, COMPARED_LABELS, SECONDS_BELOW
from attestrum_engine.manifest.recorded import Recorded
from attestrum_engine.manifest.signals import opt_outs

_MILLISECONDS = (-62_135_596_800_000, 253_402_300_799_999)  # The years 1 to 9999.

SIGNAL_TYPES: dict[str, pl.DataType] = {
    "robots_disallow": pl.Boolean(),
    "robots_user_agent": pl.String(),
    "ai_txt_disallow": pl.Boolean(),
    "tdmrep_reservation": pl.Int8(),
    "tdmrep_policy_url": pl.String(),
    "aipref_usage_pref": pl.String(),
    "iptc_plus_dmi": pl.String(),
    "c2pa_training_mining": pl.String(),
    "rsl_permits": pl.String(),
    "liccium_tdmai_iscc": pl.String(),
    "liccium_tdmai_allow": pl.Boolean(),
    "cloudflare_ai_train": pl.String(),
}


def signal(name: str) -> pl.Expr:
    return pl.col("signals").struct.field(name).cast(SIGNAL_TYPES[name])


SIGNALS_SET = {
    "robotsTxt": signal("robots_disallow") | signal("robots_user_agent").is_not_null(),
    "aiTxt": signal("ai_txt_disallow"),
    "tdmRep": (signal("tdmrep_reservation") == 1) | signal("tdmrep_policy_url").is_not_null(),
    "aipref": signal("aipref_usage_pref").is_not_null(),
    "iptcPlus": signal("iptc_plus_dmi").is_not_null(),
    "c2pa": signal("c2pa_training_mining").is_not_null(),
    "rsl": signal("rsl_permits").is_not_null(),
    "liccium": signal("liccium_tdmai_iscc").is_not_null()
    | signal("liccium_tdmai_allow").is_not_null(),
    "cloudflare": signal("cloudflare_ai_train").is_not_null(),
}
"""Whether each kind of signal holds more than its default, under its name in a signed statement."""


def _fetched_at() -> pl.Expr:
    stored = pl.col("fetched_at")
    milliseconds = (
        pl.when(stored < SECONDS_BELOW).then(stored.clip(-SECONDS_BELOW) * 1000).otherwise(stored)
    )
    return (
        pl.when((stored != 0) & milliseconds.is_between(*_MILLISECONDS))
        .then(milliseconds)
        .cast(pl.Datetime("ms"))
    )


def _named(column: str) -> pl.Expr:
    return pl.lit(pl.Series(CODE_NAMES[column])).gather(pl.col(column))


_TEXTS = (
    "mime_type",
    "source_url",
    "source_dataset_id",
    "registered_domain",
    "license_spdx",
    "language",
    "exclusion_reason",
)

# Sizes and counts are signed, so that `size_bytes - 5 < 0` does not wrap around.
_VIEW: dict[str, pl.Expr] = {
    "document_id": pl.col("document_id").bin.encode("hex"),
    "sha256": pl.col("sha256").bin.encode("hex"),
    "fetched_at": _fetched_at(),
    "chunk_refs": pl.col("chunk_refs").list.eval(pl.element().bin.encode("hex")),
    **{name: _named(name) for name in CODE_NAMES},
    **{name: pl.col(name).cast(pl.String) for name in _TEXTS},
    **{
        name: pl.col(name).cast(pl.Int64)
        for name in ("size_bytes", "input_ordinal", "occurrence_index")
    },
}

FILTER_COLUMNS: dict[str, pl.DataType] = {
    "document_id": pl.String(),
    "sha256": pl.String(),
    "size_bytes": pl.Int64(),
    **dict.fromkeys((*CODE_NAMES, *_TEXTS), pl.String()),
    "fetched_at": pl.Datetime("ms"),
    "signals": pl.Struct(SIGNAL_TYPES),
    "included": pl.Boolean(),
    "chunk_refs": pl.List(pl.String()),
    "input_ordinal": pl.Int64(),
    "occurrence_index": pl.Int64(),
    "opt_out": pl.Boolean(),
    "copies": pl.Int64(),
}
SEALING_COLUMNS = {
    name: kind
    for name, kind in FILTER_COLUMNS.items()
    if name not in ("input_ordinal", "occurrence_index", "copies")
}
"""Those that are known before the rows have been sorted."""

RELABEL_COLUMNS = tuple(f"{side}_{label}" for label in COMPARED_LABELS for side in ("old", "new"))
COMPARISON_COLUMNS: dict[str, pl.DataType] = {
    **FILTER_COLUMNS,
    **dict.fromkeys(CHANGES, pl.Boolean()),
    **{name: FILTER_COLUMNS[name.partition("_")[2]] for name in RELABEL_COLUMNS},
}
"""Those that filters have when there are two versions."""

EXCLUSION_COLUMNS = frozenset({"included", "exclusion_reason"})
SIGNAL_COLUMNS = frozenset({"signals", "opt_out"})


def filter_columns(*, is_comparison: bool) -> Mapping[str, pl.DataType]:
    return COMPARISON_COLUMNS if is_comparison else FILTER_COLUMNS


def seen(name: str, recorded: Recorded | None = None) -> pl.Expr:
    """Without `recorded`, the signals are taken as they stand."""
    if name not in SIGNAL_COLUMNS:
        return _VIEW.get(name, pl.col(name)).alias(name)
    signals = pl.struct(map(signal, SIGNAL_TYPES)).alias("signals")
    if name == "signals" and recorded is None:
        return signals
    rows = pl.struct(signals) if recorded is None else pl.struct(signals, "input_ordinal")
    view = partial(_signals_view, name, recorded)
    return rows.map_batches(view, FILTER_COLUMNS[name], is_elementwise=True).alias(name)


def _signals_view(name: str, recorded: Recorded | None, rows: pl.Series) -> pl.Series:
    columns: pa.StructArray = rows.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    signals = columns.field("signals")
    if recorded is not None:
        signals = recorded.applied(signals, columns.field("input_ordinal"))
    return pl.Series(opt_outs(signals) if name == "opt_out" else signals)


def as_filters_see(stored: pl.LazyFrame, names: Iterable[str]) -> pl.LazyFrame:
    return stored.select(map(seen, names))
