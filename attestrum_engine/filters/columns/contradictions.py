"""Where what a text shows goes against its label."""

from collections.abc import Callable

import polars as pl


def contradiction(label: str, found: str, judge: Callable[[str, str], bool | None]) -> pl.Expr:
    """What `judge` says of two columns, asked once for each distinct pair. Null where either is."""

    def judged(pairs: pl.Series) -> pl.Series:
        rows = pairs.struct.unnest()
        distinct = rows.unique().drop_nulls()
        verdicts = pl.Series("verdict", [judge(*pair) for pair in distinct.iter_rows()], pl.Boolean)
        answers = distinct.with_columns(verdicts)
        return rows.join(answers, [label, found], "left", maintain_order="left")["verdict"]

    return pl.struct(label, found).map_batches(judged, pl.Boolean, is_elementwise=True)
