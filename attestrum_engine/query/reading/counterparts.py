"""The other version of a document that was edited."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from attestrum_engine.base.names import POSITION
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.filters.condition import Condition, exactly
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.rows.selection import Selection
from attestrum_engine.query.rows.table import Table
from attestrum_engine.store.tables import ID, find

STEP = 1 << 14


class PairedDocument(NamedTuple):
    """One of the two documents of a pair."""

    id: str
    size: int
    url: str | None


class Counterparts(NamedTuple):
    position: int
    old: PairedDocument
    new: PairedDocument
    edit: str | None = None
    """None for two documents of which it is known only that they have one URL."""
    similarity: float | None = None


def counterparts_at(
    audit: Audit, selection: Selection, position: int, progress: Progress
) -> Counterparts | None:
    """The pair that a row's document is in, if any.

    Until the versions are paired, and for a document that was not read, it goes by the URL.
    """
    table = selection.table
    is_paired = table.content.is_prepared(table.side, "edit")
    columns = ["document_id", "size_bytes", "source_url", "removed", "added"]
    edits = ["counterpart", "edit", "similarity"] if is_paired else []
    row = selection.window(position, position + 1, [*columns, *edits]).row(0, named=True)
    own = PairedDocument(row["document_id"], row["size_bytes"], row["source_url"])
    others = audit.tables[1 - table.side]
    if row.get("counterpart"):
        other: PairedDocument | None = _with_id(others, row["counterpart"], progress)
    elif (row["removed"] or row["added"]) and row.get("edit") is None:
        other = _only_one_at(others, own.url, progress)
    else:
        other = None
    if other is None:
        return None
    old, new = (other, own) if table.side else (own, other)
    return Counterparts(position, old, new, row.get("edit"), row.get("similarity"))


def next_counterparts(
    audit: Audit, selection: Selection, position: int, direction: int, progress: Progress
) -> Counterparts | None:
    """The pair of the nearest row with another document. The next row's URL may spare the pairing."""
    table = selection.table
    own = selection.window(position, position + 1, ["document_id"]).item()
    if not table.content.is_prepared(table.side, "edit"):
        if not 0 <= position + direction < len(selection):
            return None
        near = counterparts_at(audit, selection, position + direction, progress)
        if near and own not in (near.old.id, near.new.id):
            return near
        table.prepare(["edit"], progress)
    for start, stop in _steps(position, direction, len(selection)):
        progress(Status("Looking for the next pair", start, len(selection)))
        rows = selection.window(start, stop, ["document_id", "counterpart"])
        paired = (rows["counterpart"].is_not_null() & (rows["document_id"] != own)).arg_true()
        if len(paired):
            nearest = start + paired[0 if direction > 0 else -1]
            return counterparts_at(audit, selection, nearest, progress)
    return None


def _steps(position: int, direction: int, count: int) -> Iterator[tuple[int, int]]:
    if direction > 0:
        return ((at, min(at + STEP, count)) for at in range(position + 1, count, STEP))
    return ((max(0, at - STEP), at) for at in range(position, 0, -STEP))


def _with_id(table: Table, document_id: str, progress: Progress) -> PairedDocument:
    documents = table.content.reader(table.side, progress).documents
    numbers, _ = find(documents.ids, np.frombuffer(bytes.fromhex(document_id), ID))
    rows = np.asarray(documents.first_rows[numbers])
    return PairedDocument(*table.take(rows, ["document_id", "size_bytes", "source_url"]).row(0))


def _only_one_at(table: Table, url: str | None, progress: Progress) -> PairedDocument | None:
    """The one changed document at a URL. A URL that only names a position pairs nothing."""
    if not url or re.search(POSITION, url):
        return None
    change = Condition.ours("added" if table.side else "removed")
    where = Condition.all_of([change, exactly("source_url", url)])
    chunks = table.chunks(["document_id", "size_bytes"], where, progress)
    found = pl.concat(part.unique().head(2) for part in chunks).unique()
    if len(found) != 1:
        return None
    return PairedDocument(found["document_id"][0], found["size_bytes"][0], url)
