"""One document: its row, its copies, its text, and the page that took its place."""

import codecs
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError
from attestrum_engine.base.names import CHANGES, POSITION
from attestrum_engine.base.progress import Progress
from attestrum_engine.filters.column import Source
from attestrum_engine.filters.columns import RELABEL_COLUMNS
from attestrum_engine.filters.condition import Condition, exactly
from attestrum_engine.manifest.schema import SCHEMA
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.selection import Selection
from attestrum_engine.query.text_diff import LinePair, side_by_side
from attestrum_engine.store.reading import Store, content

COPIES_SHOWN = 100
COPY_COLUMNS = ("source_url", "source_dataset_id", "license_spdx", "included")
_INVALID_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Document:
    fields: Mapping[str, Any]
    """The manifest's columns, and its kept fields."""
    derived: Mapping[str, Any]
    """Its number of copies and its changes. Empty until the first pass has ended."""
    copies: pl.DataFrame
    """The first `COPIES_SHOWN`."""

    @property
    def id(self) -> str:
        return str(self.fields["document_id"])


@dataclass(frozen=True)
class Preview:
    text: str | None
    """None for content that is not text. A byte that is not UTF-8 is held as a surrogate."""
    head: bytes
    is_whole: bool


def document_at(selection: Selection, position: int) -> Document:
    table, stored, derived = selection.table, list(SCHEMA.names), []
    if table.manifest.fields and table.manifest.fields.identity:
        stored += table.columns.expressions(Source.KEPT_FIELD, table.columns)
    if table.copies:
        derived += ["document", "copies"]
    if table.label_sets:
        derived += ["other_copies", *CHANGES, *RELABEL_COLUMNS]
    row = selection.window(position, position + 1, [*stored, *derived]).row(0, named=True)
    first, count = row.get("document", 0), min(row.get("copies", 1), COPIES_SHOWN)
    copies = table.take(np.arange(first, first + count if count > 1 else first), COPY_COLUMNS)
    return Document(
        {name: row[name] for name in stored}, {name: row[name] for name in derived}, copies
    )


def preview(
    stores: Sequence[Store],
    document_id: str,
    size: int,
    progress: Progress,
    limit: int = limits.PREVIEW_BYTES,
) -> Preview:
    head = next(content(stores, document_id, progress), b"")[:limit]
    is_whole = len(head) >= size
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(head, final=is_whole)
    invalid = len(_INVALID_BYTE.findall(text))
    is_binary = invalid > 0 and ("\0" in text or invalid > len(text) / 4)
    return Preview(None if is_binary else text, head, is_whole)


def same_url(audit: Audit, document: Document, progress: Progress) -> list[tuple[str, int]]:
    """For a removed document, the id and size of each added one at its URL, and the reverse.

    A URL that only names a position says nothing about what stood there, so it pairs nothing.
    """
    url, is_removed = document.fields["source_url"], document.derived.get("removed")
    if not url or re.search(POSITION, url) or not (is_removed or document.derived.get("added")):
        return []
    where = Condition.all_of(
        [Condition.ours("added" if is_removed else "removed"), exactly("source_url", url)]
    )
    other = audit.tables[-1 if is_removed else 0]
    rows = pl.concat(part.head(COPIES_SHOWN) for part in other.chunks(["row"], where, progress))[
        "row"
    ]
    found = other.take(rows.head(COPIES_SHOWN).to_numpy(), ["document_id", "size_bytes"])
    return list(dict.fromkeys(found.rows()))


def compared(
    stores: Sequence[Store], old: tuple[str, int], new: tuple[str, int], progress: Progress
) -> list[LinePair]:
    before, after = (
        preview(stores, *side, progress, limits.COMPARED_BYTES).text for side in (old, new)
    )
    if before is None or after is None:
        raise InputError("These are not both text, so they can't be compared line by line.")
    return side_by_side(before, after)
