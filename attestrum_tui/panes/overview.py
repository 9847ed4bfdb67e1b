"""Overview: every lens, for the scope."""

from attestrum_engine.query import Audit
from attestrum_tui.widgets.bars import BarPanel
from attestrum_tui.widgets.panel import PanelGrid


class Overview(PanelGrid):
    def __init__(self, audit: Audit) -> None:
        super().__init__([BarPanel(audit, lens) for lens in audit.columns.lenses], "overview")
