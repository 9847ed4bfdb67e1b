"""The start screen: the manifests under the working folder, and the demo."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.reactive import reactive
from textual.widgets import Static

from attestrum_engine.base import MANIFEST_FILE, counted
from attestrum_engine.manifest import Manifest, manifests_under
from attestrum_tui import jobs
from attestrum_tui.display import fitted, safe
from attestrum_tui.widgets.boxes import FullScreen
from attestrum_tui.widgets.key_bar import KeyBar
from attestrum_tui.widgets.row_list import Piece, RowList


@dataclass
class Picked(Message):
    manifests: tuple[str, ...]
    """Empty for the demo."""


class ManifestList(RowList):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Open", id="picker.open"),
        Binding("space", "mark", "Mark as an older version", id="picker.mark"),
    ]

    older: reactive[tuple[int, ...]] = reactive((), init=False)
    """The manifests that are marked as older versions, oldest first."""

    def __init__(self) -> None:
        super().__init__(id="manifests")
        self.manifests: list[Manifest] = []

    def value(self, index: int) -> str:
        if index == len(self.manifests):
            return ""
        path = self.manifests[index].path
        return str(path.parent if path.name == MANIFEST_FILE else path)

    def row(self, index: int, width: int) -> list[Piece]:
        if index == len(self.manifests):
            return [
                ("    Demo", "strong"),
                (fitted("  five versions of a made-up corpus", width - 8), "muted"),
            ]
        return [
            (f"{self._mark(index):<4}", "note"),
            (fitted(self.value(index), width - 23), ""),
            (fitted(counted(self.manifests[index].rows, "row"), 18, right=True), "muted"),
        ]

    def _mark(self, index: int) -> str:
        if index not in self.older:
            return ""
        return "old" if len(self.older) == 1 else str(self.older.index(index) + 1)

    def action_mark(self) -> None:
        if self.cursor in self.older:
            self.older = tuple(one for one in self.older if one != self.cursor)
        elif self.cursor < len(self.manifests):
            self.older += (self.cursor,)
            self.action_move(1)

    def choose(self, index: int) -> None:
        chosen = self.older if index in self.older else (*self.older, index)
        if index == len(self.manifests):
            chosen = ()
        self.post_message(Picked(tuple(map(self.value, chosen))))


class Picker(FullScreen[None]):
    def __init__(self) -> None:
        super().__init__()
        self.list, self._advice = ManifestList(), Static("Looking for manifests…", classes="aside")

    def compose(self) -> ComposeResult:
        yield Static(
            safe("attestrum  ", "bold $text-primary") + "Open a manifest", classes="heading"
        )
        yield from (self._advice, self.list, KeyBar())

    def on_mount(self) -> None:
        self.list.border_title = "Under the working folder"
        self.list.set_count(1)
        jobs.start(
            self, "find", lambda progress: list(manifests_under(Path(), progress)), self._found
        )

    def _found(self, manifests: list[Manifest]) -> None:
        self.list.manifests = manifests
        self.list.set_count(len(manifests) + 1)
        if manifests:
            advice = (
                "To compare, mark the older ones with space, oldest first. Then open the newest."
            )
        else:
            advice = "There is none here. `attestrum seal CORPUS --out v1` makes one."
        self._advice.update(advice)
