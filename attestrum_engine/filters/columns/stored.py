"""Stored values as people see them: codes by name, digests in hex, times as times."""

from functools import partial

import polars as pl
import pyarrow as pa

from attestrum_engine.base.names import CODE_NAMES, SECONDS_BELOW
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


def signals(recorded: Recorded | None = None) -> pl.Expr:
    """The struct of signals. Given `recorded`, those that it lacks are null."""
    stored = pl.struct(map(signal, SIGNAL_TYPES)).alias("signals")
    if recorded is None:
        return stored
    applied = partial(_with_nulls, recorded)
    rows = pl.struct(stored, "input_ordinal")
    return rows.map_batches(applied, pl.Struct(SIGNAL_TYPES), is_elementwise=True).alias("signals")


def opt_out() -> pl.Expr:
    return pl.col("signals").map_batches(
        lambda rows: pl.Series(opt_outs(_in_arrow(rows))), pl.Boolean, is_elementwise=True
    )


def _with_nulls(recorded: Recorded, rows: pl.Series) -> pl.Series:
    columns = _in_arrow(rows)
    return pl.Series(recorded.applied(columns.field("signals"), columns.field("input_ordinal")))


def _in_arrow(rows: pl.Series) -> pa.StructArray:
    return rows.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())


def fetched_at() -> pl.Expr:
    stored = pl.col("fetched_at")
    seconds = stored.clip(-SECONDS_BELOW) * 1000
    milliseconds = pl.when(stored < SECONDS_BELOW).then(seconds).otherwise(stored)
    return pl.when(stored != 0).then(as_time(milliseconds))


def as_time(milliseconds: pl.Expr) -> pl.Expr:
    return (
        pl.when(milliseconds.is_between(*_MILLISECONDS)).then(milliseconds).cast(pl.Datetime("ms"))
    )


def code_name(column: str) -> pl.Expr:
    return pl.lit(pl.Series(CODE_NAMES[column])).gather(pl.col(column))


def exact_floats(integers: pl.Expr, name: str) -> pl.Expr:
    """Integers as floats. One that may be rounded is refused, since it would equal its neighbours."""

    def convert(rows: pl.Series) -> pl.Series:
        if not rows.is_between(-(2**53), 2**53).all():
            raise pl.exceptions.InvalidOperationError(
                f"{name} has floats in one version, and integers beyond 2^53 in the other, "
                "which no float holds exactly. Ask each version alone"
            )
        return rows.cast(pl.Float64)

    return integers.map_batches(convert, pl.Float64, is_elementwise=True)
