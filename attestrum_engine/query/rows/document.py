"""One document: its row, and its copies."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from attestrum_engine.base.names import CHANGES
from attestrum_engine.filters.columns.column import Source
from attestrum_engine.filters.columns.declared import RELABEL_COLUMNS
from attestrum_engine.manifest.schema import SCHEMA
from attestrum_engine.query.rows.selection import Selection

COPIES_SHOWN = 100
COPY_COLUMNS = ("source_url", "source_dataset_id", "license_spdx", "included")


@dataclass(frozen=True)
class Document:
    fields: Mapping[str, Any]
    """The manifest's columns, and its kept fields."""
    derived: Mapping[str, Any]
    """Its number of copies and its changes. Empty until the first pass has ended."""
    copies: pl.DataFrame
    """The first `COPIES_SHOWN`, if it has several."""

    @property
    def id(self) -> str:
        return str(self.fields["document_id"])


def document_at(selection: Selection, position: int) -> Document:
    table, stored, derived = selection.table, list(SCHEMA.names), []
    if table.manifest.fields and table.manifest.fields.identity:
        stored += table.columns.expressions(Source.KEPT_FIELD, table.columns)
    if table.first_pass.copies:
        derived += ["document", "copies"]
    if table.first_pass.label_sets:
        derived += ["other_copies", *CHANGES, *RELABEL_COLUMNS]
    row = selection.window(position, position + 1, [*stored, *derived]).row(0, named=True)
    copies = pl.DataFrame()
    if row.get("copies", 1) > 1:
        numbers = row["document"] + np.arange(min(row["copies"], COPIES_SHOWN))
        copies = table.take(numbers, COPY_COLUMNS)
    return Document(
        {name: row[name] for name in stored}, {name: row[name] for name in derived}, copies
    )
