"""Text that a spreadsheet would run as a formula gets an apostrophe in front."""

import polars as pl

from attestrum_engine.base.text import FORMULA_START


def without_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    """Few columns have any, and to look takes a third of the time that to replace does."""
    has_any = frame.select(pl.col(pl.String).str.contains(FORMULA_START).any())
    columns = pl.selectors.by_index(
        [frame.get_column_index(answer.name) for answer in has_any if answer.item()]
    )
    return frame.with_columns(columns.str.replace(FORMULA_START, "'$0"))
