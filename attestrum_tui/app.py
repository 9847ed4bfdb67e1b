"""The app: its themes, its palette, and which screen comes when."""

import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.theme import Theme

from attestrum_engine.base import AttestrumError
from attestrum_tui import jobs
from attestrum_tui.display import WIDTH_CLASSES
from attestrum_tui.garbage_collection import AppWithIdleCollection
from attestrum_tui.launch import Launch
from attestrum_tui.painting import AppWithHeldPaint
from attestrum_tui.preloading import AppWithPreloading
from attestrum_tui.screens.explorer.screen import Explorer
from attestrum_tui.screens.failure import Failure
from attestrum_tui.screens.picker import Picked, Picker
from attestrum_tui.versions import Opened, Versions, Visit

DARK = Theme(
    "attestrum-dark", primary="#5aa9e6", secondary="#7d8ba1", accent="#6fd3c7", warning="#e6b450",
    error="#f0717a", success="#7fcf8b", foreground="#dde3ec", background="#12161d",
    surface="#1a202a", panel="#252e3c", variables={"quiet": "#9aa4b3"},
)  # fmt: skip
LIGHT = Theme(
    "attestrum-light", primary="#1f66b0", secondary="#7d8ba1", accent="#0b7a70", warning="#a86a00",
    error="#c42b3a", success="#22793a", foreground="#1c2430", background="#fbfbf9",
    surface="#f0f2f4", panel="#dfe5ec", variables={"quiet": "#596372"}, dark=False,
)  # fmt: skip


class AttestrumApp(AppWithHeldPaint, AppWithPreloading, AppWithIdleCollection):
    TITLE = "attestrum"
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = WIDTH_CLASSES
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "toggle_theme", "Light or dark", show=False, id="app.theme"),
        Binding(
            "ctrl+p", "command_palette", "All commands", show=False, priority=True, id="app.palette"
        ),
        Binding("question_mark", "help", "Help", id="app.help"),
        Binding("q", "quit", "Quit", id="quit.key"),
        # With priority, it works in a dialog too.
        Binding("ctrl+c", "interrupt", "Quit", show=False, priority=True, id="quit.interrupt"),
    ]

    def __init__(self, launch: Launch) -> None:
        super().__init__()
        self.launch, self._versions = launch, Versions()
        self.failure: AttestrumError | None = None
        """What the command exits with, if the user quits while it is on screen."""
        self.animation_level = "none"
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = DARK.name

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"quiet": "#808080"}

    def on_mount(self) -> None:
        if self.launch.manifests:
            self.push_screen(Explorer(Visit(self.launch), self._versions))
        else:
            self.action_pick()

    def _replace_screens(self, screen: Screen[None]) -> None:
        while len(self.screen_stack) > 1:
            self.pop_screen()
        self.push_screen(screen)

    def on_explorer_failed(self, message: Explorer.Failed) -> None:
        self.failure = message.error
        self._replace_screens(Failure(message.error))

    def on_explorer_loaded(self, message: Explorer.Loaded) -> None:
        self.note_opened_versions()
        self.preload_when_idle(has_texts=message.session.has_store)

    def on_opened(self, message: Opened) -> None:
        if isinstance(self.screen, Explorer):
            self._versions.earlier_visits.append(self.screen.visit)
            self._replace_screens(Explorer(message.visit, self._versions))

    def on_returned(self) -> None:
        if self._versions.earlier_visits:
            self._replace_screens(Explorer(self._versions.earlier_visits.pop(), self._versions))

    def action_pick(self) -> None:
        self.failure = None
        self._replace_screens(Picker())

    def on_picked(self, message: Picked) -> None:
        def explore(launch: Launch) -> None:
            self._versions = Versions()
            self._replace_screens(Explorer(Visit(launch), self._versions))

        if message.manifests:
            explore(self.launch.of_versions(message.manifests))
            return
        from attestrum_tui.demo import demo_launch  # It would hold up the first rows.

        self._demo = folder = tempfile.TemporaryDirectory(
            prefix="attestrum-demo-", ignore_cleanup_errors=True
        )
        jobs.start(
            self,
            "demo",
            lambda _: demo_launch(Path(folder.name), self.launch),
            explore,
            writes=True,
        )

    def action_help(self) -> None:
        # It names the document's screen, which would hold up the first rows.
        from attestrum_tui.screens.help import Help

        self.push_screen(Help(self.screen))

    def action_interrupt(self) -> None:
        if selected := self.screen.get_selected_text():  # With the mouse.
            self.copy_to_clipboard(selected)
            self.screen.clear_selection()
        else:
            self.exit()

    def action_toggle_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """The palette offers whatever a key would do here, and the picker."""
        actions = {
            active.binding.action: active
            for active in screen.active_bindings.values()
            if active.enabled
        }
        for action, (node, binding, _, _) in actions.items():
            # Textual's own keys have no id, and here they do nothing, or what one of ours does.
            if binding.id and action not in ("command_palette", "interrupt"):
                run = partial(self.run_action, action, node)
                yield SystemCommand(
                    binding.tooltip or binding.description,
                    f"Key: {self.get_key_display(binding)}",
                    run,
                )
        yield SystemCommand(
            "Open other manifests", "Choose among those under the working folder", self.action_pick
        )
