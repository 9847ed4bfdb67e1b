"""Which analyses stand behind some content columns of one version, and what each of them read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from attestrum_engine.base.progress import Progress
from attestrum_engine.content.coverage import Coverage
from attestrum_engine.filters.columns.content import EDIT_NAMES
from attestrum_engine.query.rows.table import Table


@dataclass(frozen=True)
class AnalysisRun:
    """It is a `Method` too."""

    name: str
    version: int
    parameters: Mapping[str, Any]
    side: int
    """0 for the old version and 1 for the new, or 0 for the only one."""
    coverage: Coverage


def runs_behind(table: Table, columns: Collection[str], progress: Progress) -> list[AnalysisRun]:
    """In order of name. Edits depend on what was read of both versions, so they give two runs."""
    content, names = table.content, table.columns.of_content(columns)
    content.prepare(table.side, names, progress)
    runs: list[AnalysisRun] = []
    for name in names:
        is_edit = name in EDIT_NAMES
        for side in (0, 1) if is_edit else (table.side,):
            found = content.found(side, name)
            if is_edit:
                run = AnalysisRun(**found.details["method"], side=side, coverage=found.coverage)
            else:
                one = content.analysis(name, progress)
                run = AnalysisRun(one.name, one.version, one.parameters, side, found.coverage)
            if run not in runs:
                runs.append(run)
    return sorted(runs, key=lambda run: (run.name, run.side))
