"""Changes: the kinds of change, the edits, the relabels, the moves, and how each share moved."""

from typing import Any

from attestrum_tui.panes.changes.panels import Kinds, Moves, Relabels
from attestrum_tui.panes.changes.shares import Shares
from attestrum_tui.scanning import Scan
from attestrum_tui.widgets.panels.edits import EditPanel
from attestrum_tui.widgets.panels.grid import PanelGrid
from attestrum_tui.widgets.panels.panel import Panel


class Changes(PanelGrid):
    COLUMN_COUNTS = (1, 2)

    def __init__(self, scan: Scan) -> None:
        audit = scan.audit
        self._edits = EditPanel(scan, "edits")
        labels = "license_spdx", "source_type", "language", "source_dataset_id", "modality"
        panels: list[Panel[Any]] = [Kinds(audit), self._edits, Relabels(audit), Moves(audit)]
        panels += [Shares(audit, "registered_domain", by_change=True), Shares(audit, "opt_out")]
        super().__init__([*panels, *(Shares(audit, lens) for lens in labels)], "changes")

    def on_mount(self) -> None:
        self._edits.scan.advanced.subscribe(self, lambda _: self._renew())

    def _renew(self) -> None:
        if not self._edits.edits.kinds:
            self._edits.renew()
            self.ask_again(self._edits)
