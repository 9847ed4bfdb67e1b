"""The columns of the documents table, and which of them a width has room for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from attestrum_engine.base.credentials import without_credentials
from attestrum_engine.base.names import CHANGES
from attestrum_engine.base.text import byte_size
from attestrum_tui.display import spelt

Row = Mapping[str, Any]

MARKS = {
    "added": ("+", "good"),
    "removed": ("−", "bad"),
    "relabelled": ("≠", "note"),
    "shifted": ("×", "bar"),
    "moved": ("→", "note"),
}
NARROWEST_SOURCE = 30


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    width: int
    text: Callable[[Row], str] | None = None
    tone: Callable[[Row], str] = lambda row: ""
    also_reads: Sequence[str] = ()
    right: bool = False

    def text_of(self, row: Row) -> str:
        return self.text(row) if self.text else spelt(row[self.name])


def _change(row: Row) -> str:
    """The mark of each kind of change, and the name of the first."""
    kinds = [kind for kind in CHANGES if row[kind]]
    return f"{''.join(MARKS[kind][0] for kind in kinds)} {kinds[0]}" if kinds else ""


def _trained(row: Row) -> str:
    return "yes" if row["included"] else ": ".join(filter(None, ["no", row["exclusion_reason"]]))


# In the order shown.
COLUMNS = (
    Column(
        "added",
        "change",
        14,
        _change,
        lambda row: next((MARKS[kind][1] for kind in CHANGES if row[kind]), ""),
        CHANGES,
    ),
    Column("document_id", "id", 8, lambda row: row["document_id"][:8], lambda row: "muted"),
    Column("size_bytes", "size", 8, lambda row: byte_size(row["size_bytes"]), right=True),
    Column("copies", "copies", 8, lambda row: f"{row['copies']:,}", right=True),
    Column("fetched_at", "fetched", 10, lambda row: spelt(row["fetched_at"])[:10]),
    Column(
        "included",
        "trained on",
        14,
        _trained,
        lambda row: "" if row["included"] else "bad",
        ["exclusion_reason"],
    ),
    Column("language", "lang", 5),
    Column("license_spdx", "licence", 13),
    Column("source_type", "source type", 16),
    Column("source_dataset_id", "dataset", 18),
    Column("modality", "modality", 8),
    Column(
        "source_url",
        "source",
        NARROWEST_SOURCE,
        lambda row: without_credentials(spelt(row["source_url"])).removeprefix("https://"),
    ),
)
_BY_IMPORTANCE = (
    "document_id", "source_url", "added", "included", "size_bytes", "license_spdx", "language",
    "copies", "fetched_at", "source_type", "source_dataset_id", "modality",
)  # fmt: skip


def columns_for(width: int, without: Sequence[str], first: str | None) -> list[Column]:
    """`first` is shown whatever else must go. The source takes the room that is left."""
    by_name = {column.name: column for column in COLUMNS}
    chosen = set[str]()
    for name in dict.fromkeys([*_BY_IMPORTANCE[:2], *filter(None, [first]), *_BY_IMPORTANCE]):
        if name not in without and (by_name[name].width < width or len(chosen) < 2):
            chosen.add(name)
            width -= by_name[name].width + 1
    *others, source = (column for column in COLUMNS if column.name in chosen)
    return [*others, replace(source, width=source.width + width + 1)]
