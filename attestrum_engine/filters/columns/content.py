"""The columns that are found in documents' texts. `content/catalog.py` names each one's analysis."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from attestrum_engine.base.text import counted
from attestrum_engine.filters.columns.column import Cell, Column, Source
from attestrum_engine.filters.columns.contradictions import contradiction
from attestrum_engine.filters.columns.lenses import BY_TENTHS, BY_VALUE, Buckets
from attestrum_engine.filters.terms import CONTENT
from attestrum_engine.labels.language_kinship import contradicts_language
from attestrum_engine.labels.license_terms import contradicts_license


def _found(
    name: str, kind: pl.DataType, title: str, buckets: Buckets | None, **more: Any
) -> Column:
    """A column that an analysis gives."""
    more = {"unknown": "unread", "known": "read", **more}
    return Column(name, kind, title, Source.CONTENT, buckets=buckets, **more)


def _id(name: str, title: str, buckets: Buckets | None, **more: Any) -> Column:
    return _found(name, pl.String(), title, buckets, values=pl.col(name).bin.encode("hex"), **more)


def _cell(heading: str, width: int = 0, **more: Any) -> Cell:
    """A cell that the table shows only where the scope names its column."""
    return Cell(max(width, len(heading) + 2), heading, place=55, **more)


def _count(name: str, title: str, heading: str, one: str, several: str | None = None) -> Column:
    """A column that counts something. `one` and `several` name that thing."""

    def label(count: int) -> str:
        if count > 1 and several:
            return f"{count:,} {several}"
        return counted(count, one) if count else f"no {one}"

    buckets = Buckets(label, "falling", speak_for_themselves=True)
    cell = _cell(heading, text=lambda row: f"{row[name]:,}")
    return _found(name, pl.Int64(), title, buckets, cell=cell)


def _wrong(name: str, label: str, values: pl.Expr) -> Column:
    """A column that says whether the text contradicts a label."""

    def said(is_wrong: bool) -> str:
        return f"text contradicts its {label}" if is_wrong else f"text fits its {label}"

    buckets = Buckets(said, "falling", speak_for_themselves=True)
    title, unknown, known = f"Wrong {label}", "can't tell", "checked"
    return Column(name, pl.Boolean(), title, Source.DERIVED, values, unknown, known, buckets)


CONTRADICTIONS = [
    _wrong(
        "wrong_language",
        "language",
        contradiction("language", "detected_language", contradicts_language),
    ),
    _wrong(
        "wrong_license",
        "licence",
        contradiction("license_spdx", "stated_license", contradicts_license),
    ),
]

PERSONAL_DATA = [
    _count("emails", "E-mail addresses", "e-mails", "e-mail address", "e-mail addresses"),
    _count("phone_numbers", "Phone numbers", "phones", "phone number"),
    _count("ip_addresses", "IP addresses", "IPs", "IP address", "IP addresses"),
    _count("card_numbers", "Card numbers", "cards", "card number"),
    _count("bank_accounts", "Bank accounts", "accounts", "bank account"),
    _count("secrets", "Secrets", "secrets", "secret"),
]

TEXT_ITSELF = _found(CONTENT, pl.String(), "Content", None)
"""It has no analysis. Lists read it from the store, and filters through their terms."""

# The columns that every version has. A new analysis's go here.
OF_CONTENT = [
    _id("cluster", "Cluster", Buckets(lambda cluster: cluster[:8])),
    _count("near_copies", "Near copies", "near copies", "near copy", "near copies"),
    _found("near_excluded", pl.Boolean(), "Near an excluded document", None),
    _found("overlap", pl.Float64(), "Overlap", BY_TENTHS, cell=_cell("overlap")),
    *PERSONAL_DATA,
    _found("detected_language", pl.String(), "Detected language", BY_VALUE, cell=_cell("reads as")),
    _found("stated_license", pl.String(), "Stated licence", BY_VALUE, cell=_cell("states", 13)),
    *CONTRADICTIONS,
]


def _edit(row: Mapping[str, Any]) -> str:
    return "no counterpart" if row["edit"] == "none" else str(row["edit"])


_UNPAIRED = "in both versions, or unread"
OF_EDITS = [
    _id("counterpart", "Counterpart", None, unknown="none"),
    _found(
        "similarity",
        pl.Float64(),
        "Similarity",
        BY_TENTHS,
        unknown="no counterpart",
        cell=_cell("similarity", unknown="unpaired"),
    ),
    _found(
        "edit",
        pl.String(),
        "Edit",
        BY_VALUE,
        unknown=_UNPAIRED,
        cell=_cell("edit", 14, text=_edit, unknown="same or unread"),
    ),
]
"""Only two versions have these."""
EDIT_NAMES = tuple(column.name for column in OF_EDITS)
