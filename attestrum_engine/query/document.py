"""One document: its row, its copies, its text, and the page that took its place."""

import codecs
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from attestrum_engine import limits
from attestrum_engine.manifest.names import CHANGES
from attestrum_engine.manifest.schema import SCHEMA
from attestrum_engine.progress import Progress
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.columns import RELABEL_COLUMNS
from attestrum_engine.query.condition import Condition, quoted
from attestrum_engine.query.version import Version
from attestrum_engine.store.reading import Store, content

COPIES_SHOWN = 100
COPY_COLUMNS = ("source_url", "source_dataset_id", "license_spdx", "included")
_POSITION = re.compile(r"#record=\d+$|^wikipedia://.*#p\d+$")


@dataclass(frozen=True)
class Document:
    fields: Mapping[str, Any]
    copies: pl.DataFrame
    """The first `COPIES_SHOWN`."""

    @property
    def id(self) -> str:
        return str(self.fields["document_id"])


@dataclass(frozen=True)
class Preview:
    text: str | None
    """None for content that is not UTF-8 text."""
    head: bytes
    is_whole: bool


def document_at(version: Version, row: int, *, is_loaded: bool = True) -> Document:
    """Before the first pass has ended, only the manifest's own columns are known."""
    noted = ["document", "copies", "other_copies", *CHANGES, *RELABEL_COLUMNS] if is_loaded else []
    fields = version.take(np.array([row]), [*SCHEMA.names, *noted]).row(0, named=True)
    first, count = fields.get("document", row), min(fields.get("copies", 0), COPIES_SHOWN)
    return Document(fields, version.take(np.arange(first, first + count), COPY_COLUMNS))


def preview(
    stores: Sequence[Store], document_id: str, size: int, limit: int = limits.PREVIEW_BYTES
) -> Preview:
    head = next(content(stores, document_id), b"")[:limit]
    is_whole = len(head) >= size
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(head, final=is_whole)
    except UnicodeDecodeError:
        return Preview(None, head, is_whole)
    return Preview(text, head, is_whole)


def same_url(audit: Audit, document: Document, progress: Progress) -> pl.DataFrame:
    """For a removed document, the added ones at its URL, and the other way round.

    A URL that only names a position says nothing about what stood there, so it pairs nothing.
    """
    url, is_removed = document.fields["source_url"], document.fields.get("removed")
    if not url or _POSITION.search(url) or not (is_removed or document.fields.get("added")):
        return pl.DataFrame()
    where = Condition.ours(f"{'added' if is_removed else 'removed'} AND source_url = {quoted(url)}")
    other = audit.versions[-1 if is_removed else 0]
    rows = pl.concat(other.chunks(["row"], where, progress))["row"].head(COPIES_SHOWN).to_numpy()
    return other.take(rows, ["document_id", "size_bytes"]).unique(
        "document_id", keep="first", maintain_order=True
    )
