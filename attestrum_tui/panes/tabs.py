"""The tabs, and what the main screen asks of each one's pane.

To add one, write its pane with the tab's name as its id, list the name in `TABS`, and make the pane
in `Explorer._counted_panes`. Its key, its title and its line in the help follow.
"""

from typing import Protocol

from attestrum_tui.launch import Launch
from attestrum_tui.navigation import View

TABS = ("overview", "documents", "changes", "checks", "findings", "history")
"""In the order of their keys, from 1."""


class Pane(Protocol):
    """A `PanelGrid` has all of this, so a tab of panels need only name them."""

    display: bool

    def show(self, view: View) -> None:
        """Called when the tab is opened, and when the view changes while it is open."""

    def hide(self) -> None:
        """Stop any work that only this tab would show."""

    def take_focus(self) -> None: ...


def key_of(tab: str) -> str:
    return str(TABS.index(tab) + 1)


def tabs_for(launch: Launch) -> list[str]:
    """The tabs that apply to this number of versions."""
    applies = {"changes": launch.is_comparison, "history": launch.has_history}
    return [tab for tab in TABS if applies.get(tab, True)]
