"""What the analyses that have run so far found in one document."""

from typing import Any, NamedTuple

from attestrum_engine.base.progress import Progress
from attestrum_engine.content.coverage import READ, Unread
from attestrum_engine.filters.columns.content import CONTRADICTIONS, OF_CONTENT, OF_EDITS
from attestrum_engine.query.rows.selection import Selection
from attestrum_engine.query.rows.table import Table

_COLUMNS = [column.name for column in (*OF_CONTENT, *OF_EDITS) if column not in CONTRADICTIONS]
_CONTRADICTED = {"detected_language": "wrong_language", "stated_license": "wrong_license"}


class Known(NamedTuple):
    """One document's values in the content columns."""

    values: dict[str, Any]
    """By column, for those that have been worked out."""
    unread: dict[str, str]
    """For each of those that did not read the document, why not."""


def known_columns(table: Table) -> list[str]:
    """The content columns that are ready. This works nothing out, and takes no time."""
    return [name for name in _COLUMNS if table.content.is_prepared(table.side, name)]


def known_about(selection: Selection, position: int, progress: Progress) -> Known:
    table, row = selection.table, selection.numbers(position, position + 1)
    if not (names := known_columns(table)):
        return Known({}, {})
    (number,) = table.content.reader(table.side, progress).documents.of_rows(row)
    states = {name: table.content.found(table.side, name).states[number] for name in names}
    columns = [*names, *(_CONTRADICTED[name] for name in names if name in _CONTRADICTED)]
    unread = {
        name: Unread(state).reason.removeprefix("with ")
        for name, state in states.items()
        if state not in (READ, Unread.NOT_ASKED)
    }
    return Known(table.take(row, columns).row(0, named=True), unread)
