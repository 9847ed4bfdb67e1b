"""The columns of the documents table, and which of them a width has room for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from attestrum_engine.base import CHANGES
from attestrum_engine.filters import Cell, Columns
from attestrum_tui.display import spelt

Row = Mapping[str, Any]

MARKS = {
    "added": ("+", "good"),
    "removed": ("−", "bad"),
    "relabelled": ("≠", "note"),
    "shifted": ("×", "bar"),
    "moved": ("→", "note"),
}


@dataclass(frozen=True)
class TableColumn:
    name: str
    title: str
    cell: Cell
    width: int
    right: bool = False

    def text_of(self, row: Row) -> str:
        return self.cell.text(row) if self.cell.text else spelt(row[self.name])

    def tone(self, row: Row) -> str:
        if self.name == "added":
            return next((MARKS[kind][1] for kind in CHANGES if row[kind]), "")
        if self.name == "included" and not row["included"]:
            return "bad"
        return "muted" if self.name == "document_id" else ""


def _change(row: Row) -> str:
    """The mark of each kind of change, and the name of the first."""
    kinds = [kind for kind in CHANGES if row[kind]]
    return f"{''.join(MARKS[kind][0] for kind in kinds)} {kinds[0]}" if kinds else ""


_CHANGE = TableColumn(
    "added", "change", Cell(14, place=0, rank=20, text=_change, also_reads=CHANGES), 14
)


def columns_for(
    declared: Columns, width: int, without: Sequence[str], first: str | None
) -> list[TableColumn]:
    """`first` is shown whatever else must go. The last column takes the room that is left."""
    candidates = [_CHANGE] if "added" in declared else []
    for name, column in declared.items():
        if cell := column.cell:
            title = cell.heading or column.title.lower()
            candidates.append(TableColumn(name, title, cell, cell.width, column.type.is_numeric()))
    chosen: list[TableColumn] = []
    for one in sorted(candidates, key=lambda one: 2 if one.name == first else one.cell.rank):
        if one.name not in without and (one.width < width or len(chosen) < 2):
            chosen.append(one)
            width -= one.width + 1
    *others, last = sorted(chosen, key=lambda one: one.cell.place)
    return [*others, replace(last, width=last.width + width + 1)]
