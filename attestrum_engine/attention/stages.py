"""The content columns that the list needs, in the order in which a scan works them out."""

from typing import NamedTuple

from attestrum_engine.filters.columns.content import EDIT_NAMES, PERSONAL_DATA
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.rows.table import Table
from attestrum_engine.query.scope import Scope
from attestrum_engine.store.reading import stores_for


class Stage(NamedTuple):
    """One pass over the store."""

    title: str
    sides: tuple[int, ...]
    columns: tuple[str, ...]


def stages_of(audit: Audit) -> list[Stage]:
    """The passes of a scan: the newest version's, then the edits, then the old version's."""
    new = _of_version(audit, audit.tables[-1])
    if len(audit.tables) == 1:
        return new
    old = _of_version(audit, audit.tables[0])
    edits = Stage("edits", (0, 1), EDIT_NAMES)
    return [*new, edits, *old] if new or old else []


def has_store(table: Table) -> bool:
    return bool(stores_for(table.manifest.path, table.content.settings.store))


def has_excluded_rows(audit: Audit, table: Table) -> bool:
    return audit.total(Scope(counted="excluded", old=table is not audit.tables[-1])).documents > 0


def _of_version(audit: Audit, table: Table) -> list[Stage]:
    if not has_store(table):
        return []
    side, slow = (table.side,), ["cluster", "near_copies", "detected_language"]
    if has_excluded_rows(audit, table):
        slow.append("near_excluded")
    stages = [Stage("test items", side, ("overlap",))] if audit.settings.against else []
    return [
        *stages,
        Stage(
            "personal data, licences",
            side,
            (*(one.name for one in PERSONAL_DATA), "stated_license"),
        ),
        Stage("near copies, languages", side, tuple(slow)),
    ]
