"""The keys that work on every tab of the main screen."""

from textual.binding import Binding, BindingType

from attestrum_tui.panes.tabs import TABS, key_of

KEYS: list[BindingType] = [
    *(
        Binding(key_of(tab), f"tab('{tab}')", tab.title(), show=False, id=f"tab.{tab}")
        for tab in TABS
    ),
    Binding("escape", "back", "Back", id="back"),
    # With priority, the box is open before the keys that follow are given to anything.
    Binding(
        "slash",
        "search",
        "Find",
        tooltip="Find text, a URL, an id or a file, or filter with SQL",
        priority=True,
        id="find",
    ),
    Binding("r", "sample", "Sample", tooltip="Draw a random sample of the scope", id="sample"),
    Binding("b", "measure", "Bytes", tooltip="Weigh by bytes or by documents", id="measure"),
    Binding("x", "count", "Excluded", tooltip="Count included, all or excluded rows", id="count"),
    Binding("v", "version", "Version", tooltip="Look at the other version", id="version"),
    Binding(
        "e",
        "export",
        "Export",
        tooltip="Export the reports, these rows or a disclosure",
        id="export",
    ),
]
