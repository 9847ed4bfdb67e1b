"""Overview: every lens on labels, for the scope."""

from attestrum_engine.query import Audit
from attestrum_tui.widgets.panels.bars import BarPanel
from attestrum_tui.widgets.panels.grid import PanelGrid


class Overview(PanelGrid):
    def __init__(self, audit: Audit) -> None:
        lenses = [name for name in audit.columns.lenses if not audit.columns.of_content([name])]
        super().__init__([BarPanel(audit, lens) for lens in lenses], "overview")
