"""The columns of the documents table, and which of them a width has room for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from attestrum_engine.base import CHANGES
from attestrum_engine.filters import Cell, Columns
from attestrum_engine.query import Marks, Scope, last_find
from attestrum_tui.display import cells, percent, value_text
from attestrum_tui.widgets.tones import CHANGE_TONES

Row = Mapping[str, Any]

SORTED_BY = ("size_bytes", "fetched_at", "copies")
"""The manifest's columns that the list can be sorted by."""
MARK_TONES = {"fine": "good", "problem": "bad", "unsure": "note"}
URL = "source_url"
NARROWEST_URL, WIDEST_CELL = 22, 34
ARROW = 2
"""Room in a title for the mark of an order."""
_PROMOTED = 2
"""The rank of a column that the scope or the order is about."""


@dataclass(frozen=True)
class TableColumn:
    name: str
    title: str
    cell: Cell
    width: int
    right: bool = False
    can_sort: bool = False
    unknown: str = ""

    @property
    def reads(self) -> list[str]:
        return [self.name, *self.cell.also_reads]

    def text_of(self, row: Row) -> str:
        if self.unknown and row[self.name] is None:
            return self.unknown
        return self.cell.text(row) if self.cell.text else value_text(row[self.name])

    def tone(self, row: Row) -> str:
        if self.name == "added":
            return next((CHANGE_TONES[kind] for kind in CHANGES if row[kind]), "")
        if self.name == "mark":
            return MARK_TONES.get(self.text_of(row).rstrip(), "")
        if self.name == "included" and not row["included"]:
            return "bad"
        return "muted" if self.name == "document_id" or row[self.name] is None else ""


def _changes_of(row: Row) -> str:
    words = {kind: kind for kind in CHANGES if row[kind]}
    if "shifted" in words:
        words["shifted"] = "more copies" if row["copies"] > row["other_copies"] else "fewer copies"
    return ", ".join(words.values())


_CHANGE = TableColumn(
    "added",
    "change",
    Cell(10, place=0, rank=20, text=_changes_of, also_reads=(*CHANGES, "copies", "other_copies")),
    10,
)


def scope_columns(declared: Columns, scope: Scope) -> list[TableColumn]:
    """The columns that show what the scope asks of the texts. They are known once its rows are."""
    names = [name for name in declared.of_content(scope.where.columns) if name in declared]
    if "cluster" in names:
        names.append("near_copies")
    if "wrong_language" in scope.where.columns:
        names.append("language")
    if "wrong_license" in scope.where.columns:
        names.append("license_spdx")
    columns = [_declared(declared, name) for name in dict.fromkeys(names) if declared[name].cell]
    if (find := last_find(scope)) and (words := find.words):
        (term,) = find.condition.columns
        cell = Cell(13, place=25, text=lambda row: f"{row[term]:,} of {words:,}")
        columns.append(
            TableColumn(term, "words found", cell, cell.width, right=True, can_sort=True)
        )
    return columns


def mark_column(declared: Columns, marks: Marks) -> TableColumn:
    """A column drawn from these marks and not from the rows, so a new mark reads no row again."""
    column = _declared(declared, "mark")

    def text(row: Row) -> str:
        mark = marks.by_id.get(row["document_id"])
        return (str(mark.mark) if mark else "").ljust(column.width)

    return replace(column, cell=replace(column.cell, text=text, also_reads=["document_id"]))


def _declared(declared: Columns, name: str) -> TableColumn:
    column = declared[name]
    cell = column.cell
    assert cell
    is_found, is_number = bool(declared.of_content([name])), column.type.is_numeric()
    if is_found and column.type.is_float():
        cell = replace(cell, text=lambda row: percent(round(10**6 * row[name]), 10**6))
    return TableColumn(
        name,
        cell.heading or column.title.lower(),
        cell,
        cell.width,
        right=is_number,
        can_sort=name in SORTED_BY or (is_found and is_number),
        unknown=(cell.unknown or column.unknown or "") if is_found else "",
    )


def columns_for(
    declared: Columns,
    width: int,
    without: Sequence[str],
    first: str | None,
    asked: Sequence[TableColumn] = (),
) -> list[TableColumn]:
    """The columns that fit, by rank. `first`, and then the `asked`, stay whatever else must go."""
    usual = [
        _declared(declared, name)
        for name, column in declared.items()
        if column.cell and declared.follow_from_manifests([name])
    ]
    if "added" in declared:
        usual.insert(0, _CHANGE)
    candidates = {one.name: one for one in usual}
    promoted = sorted(asked, key=lambda one: one.name != first)
    if first in candidates:
        promoted.insert(0, candidates[first])
    for one in promoted:
        candidates.pop(one.name, None)
        candidates[one.name] = replace(one, cell=replace(one.cell, rank=_PROMOTED))
    chosen: list[TableColumn] = []
    for one in sorted(candidates.values(), key=lambda one: one.cell.rank):
        if one.name not in without and (one.width < width or len(chosen) < 2):
            chosen.append(one)
            width -= one.width + 1
    return sorted(chosen, key=lambda one: one.cell.place)


def widest(columns: Sequence[TableColumn], rows: Sequence[Row]) -> dict[str, int]:
    """Each column's widest cell among these rows."""
    return {
        one.name: max(map(cells, {one.text_of(row) for row in rows}), default=0)
        for one in columns
        if one.name != URL
    }


def laid_out(
    columns: Sequence[TableColumn], needed: Mapping[str, int], width: int
) -> list[TableColumn]:
    """The columns as wide as their values, and the URL with the rest. One goes before any is cut."""

    def sized(one: TableColumn) -> TableColumn:
        title = cells(one.title) + (ARROW if one.can_sort else 0)
        return replace(one, width=min(WIDEST_CELL, max(title, needed.get(one.name, one.width))))

    others = sorted((sized(one) for one in columns if one.name != URL), key=lambda c: c.cell.rank)
    left = width - sum(one.width + 1 for one in others)
    while left < NARROWEST_URL and len(others) > 1:
        left += others.pop().width + 1
    by_name = {one.name: one for one in others}
    by_name |= {one.name: replace(one, width=left) for one in columns if one.name == URL}
    return [by_name[one.name] for one in columns if one.name in by_name]
