"""Findings: what needs attention, and the lenses on content. They fill in while the scan runs."""

from typing import Any

from attestrum_tui.navigation import View
from attestrum_tui.panes.findings.attention import AttentionPanel
from attestrum_tui.panes.findings.panels import Clusters, ContentLens, LeakedItems, PersonalData
from attestrum_tui.scanning import Scan
from attestrum_tui.widgets.panels.edits import EditPanel
from attestrum_tui.widgets.panels.grid import PanelGrid
from attestrum_tui.widgets.panels.panel import Panel, RenewablePanel


class Findings(PanelGrid):
    COLUMN_COUNTS = (2, 3, 4)

    def __init__(self, scan: Scan) -> None:
        panels: list[Panel[Any]] = [AttentionPanel(scan)]
        if scan.launch.against:
            panels.append(LeakedItems(scan))
        if scan.audit.is_comparison:
            panels.append(EditPanel(scan, "found-edit"))
        panels += [PersonalData(scan), Clusters(scan)]
        panels += [ContentLens(scan, lens) for lens in ("detected_language", "stated_license")]
        super().__init__(panels, "findings")
        self._scan = scan

    def on_mount(self) -> None:
        self._scan.advanced.subscribe(self, lambda _: self._renew())

    def show(self, view: View) -> None:
        self._scan.begin()
        super().show(view)

    def _renew(self) -> None:
        for panel in self.panels:
            if isinstance(panel, RenewablePanel):
                panel.renew()
        if self.display:
            self.ask_again(*self.panels)  # What is being asked is out of date too.
