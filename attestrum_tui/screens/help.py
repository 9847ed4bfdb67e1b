"""Help on `?`. Its keys come from the bindings.

Bindings whose ids start with the same word, as `tab.overview` and `tab.checks` do, share a line.
"""

import re
from collections.abc import Iterable
from itertools import zip_longest
from textwrap import wrap
from typing import Any, ClassVar

from rich.segment import Segment
from rich.style import Style
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.geometry import Region, Size
from textual.keys import format_key
from textual.screen import Screen
from textual.scroll_view import ScrollView
from textual.strip import Strip

from attestrum_tui.panes.checks.check_list import CheckList
from attestrum_tui.panes.documents.pane import DocumentsPane
from attestrum_tui.panes.documents.table import DocumentTable
from attestrum_tui.panes.history.version_table import VersionTable
from attestrum_tui.screens.explorer.screen import Explorer
from attestrum_tui.screens.reader.compare import CompareScreen
from attestrum_tui.screens.reader.document import DocumentScreen
from attestrum_tui.screens.reader.probe import ProbeScreen
from attestrum_tui.widgets.dialog import Dialog
from attestrum_tui.widgets.mark_bar import MarkBar
from attestrum_tui.widgets.panels.grid import PanelGrid
from attestrum_tui.widgets.panels.panel import Panel
from attestrum_tui.widgets.row_list import Piece, RowList
from attestrum_tui.widgets.tones import tone_style

Line = tuple[str, str]

IN_THE_TABS = (
    Explorer,
    Panel,
    RowList,
    PanelGrid,
    DocumentTable,
    DocumentsPane,
    CheckList,
    VersionTable,
)
_TABS = "Keys. All tabs share one scope."
KEYS_OF: dict[type[DOMNode], str] = {
    DocumentScreen: "Keys in a document",
    CompareScreen: "Keys in its old and new text",
    ProbeScreen: "Keys in a probe",
    MarkBar: "Keys when marking",
}
WIDEST, _NAME_WIDTH = 100, 14
_AROUND = 5
"""The borders, the padding and the scrollbar."""
# A binding's id in braces stands for its key.
ADVICE = {
    "How do I find": {
        "A subset": "Enter on each bucket in turn. The line on top gives its size.",
        "A document": "{find} and its URL, id or path, or words of its text.",
        "Leaked tests": "Start with --against FILE. {tab.findings} lists items and domains.",
        "Opt-outs": "In Overview, Enter on “opted out”, with included rows only.",
        "Duplicates": "Enter on the top row of Copies, then look at Domain.",
        "Removals": "{tab.changes}, Enter on “removed”. {tab.overview} splits them; Enter and {step.next} read them.",
        "Relabels": "{tab.changes}, → to Relabelled, Enter on a row. Moved comes next.",
        "Edits": "{tab.changes}, → to Edits, Enter on a kind. Enter reads one, and {compare} shows what changed.",
        "Since when": "With three versions or more, {tab.history}, then {find} and the text.",
        "A share": "{sample} draws a sample. {mark} marks each document, and the estimate follows.",
        "These rows": "{export} and ↓ save them, and show the command that finds them.",
    },
    "Kinds of change": {
        "added": "Only in the new version. An edited document is one removed and one added.",
        "removed": "Only in the old version.",
        "relabelled": "The same text, with another label or opt-out.",
        "shifted": "The same text, with more copies or fewer.",
        "moved": "The same text, at another URL or path.",
        "▲ ▼ pts": "How far a share rose or fell, in percentage points.",
    },
    "Filters": {
        "Examples": "language = 'de' AND license_spdx IS NULL",
        "": "fetched_at > '2023-01-01' AND size_bytes < 200",
        " ": "opt_out AND included    copies > 10",
        "Plain text": 'Put it in double quotes if it looks like SQL: "a > b"',
    },
    "What a root proves": {"": "Content only. A signature or a SHA-256 covers the labels."},
}


class HelpText(ScrollView, can_focus=True):
    """It draws only the lines in sight. Laying out all of them would take as long as a key may."""

    def __init__(self, sections: dict[str, list[Line]]) -> None:
        super().__init__(id="help", classes="dialog")
        self.border_title, self.border_subtitle = "Help", "↑↓ scroll · esc close"
        self._sections, self._rows = sections, list[list[Piece]]()
        self._base = Style()
        self.wrap()

    def wrap(self) -> None:
        width = min(WIDEST, self.app.size.width) - _AROUND - _NAME_WIDTH
        self._rows = []
        for title, lines in self._sections.items():
            rows = [row for line in lines for row in _rows(*line, width)]
            self._rows += [[(title, "strong")], *rows, []]
        self.virtual_size = Size(0, len(self._rows))
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._base = self.rich_style
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        index, theme = self.scroll_offset.y + y, self.app.theme_variables
        pieces = self._rows[index] if index < len(self._rows) else []
        return Strip(Segment(text, self._base + tone_style(tone, theme)) for text, tone in pieces)


class Help(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,question_mark,q", "dismiss", "Close", id="help.close"),
        Binding("t", "app.toggle_theme", "Light or dark", id="help.theme"),
    ]

    def __init__(self, about: Screen[Any]) -> None:
        """The keys of the screen below come first."""
        super().__init__()
        sections, first = _sections(type(self.app)), KEYS_OF.get(type(about), _TABS)
        self._text = HelpText({first: sections[first], **sections})

    def compose(self) -> ComposeResult:
        yield self._text

    def on_resize(self) -> None:
        self._text.wrap()


def _rows(name: str, text: str, width: int) -> list[list[Piece]]:
    """A name and its text as rows. Each wraps within its own column."""
    parts = zip_longest(wrap(name, _NAME_WIDTH - 1), wrap(text, max(width, 10)), fillvalue="")
    return [[(one.ljust(_NAME_WIDTH), "key"), (part, "")] for one, part in parts]


def _sections(app: type[DOMNode]) -> dict[str, list[Line]]:
    in_tabs, in_document = _bindings([*IN_THE_TABS, app]), _bindings([DocumentScreen])
    keys = {binding.id: _keys(binding)[0] for binding in in_tabs + in_document}
    sections = {_TABS: _key_lines(in_tabs)}
    sections |= {title: _key_lines(_bindings([screen])) for screen, title in KEYS_OF.items()}
    for title, entries in ADVICE.items():
        sections[title] = [
            (name, re.sub(r"\{(.+?)\}", lambda named: keys[named[1]], text))
            for name, text in entries.items()
        ]
    return sections


def _bindings(owners: Iterable[type[DOMNode]]) -> list[Binding]:
    return [one for owner in owners for one in owner.BINDINGS if isinstance(one, Binding)]


def _keys(binding: Binding) -> list[str]:
    """The main key, and then any others that do the same."""
    return [format_key(key) for key in binding.key.split(",")]


def _key_lines(bindings: list[Binding]) -> list[Line]:
    groups: dict[str, list[Binding]] = {}
    for binding in bindings:
        groups.setdefault(str(binding.id).partition(".")[0], []).append(binding)
    return [_key_line(group) for group in groups.values()]


def _key_line(group: list[Binding]) -> Line:
    meanings: dict[str, list[str]] = {}
    others: list[str] = []
    for binding in group:
        key, *alike = _keys(binding)
        meanings.setdefault(key, []).append(binding.tooltip or binding.description)
        others += alike
    sentences = list(dict.fromkeys(map(_either, meanings.values())))
    if others:
        sentences.append(f"Also {' '.join(dict.fromkeys(others))}")
    return " ".join(meanings), " ".join(f"{sentence}." for sentence in sentences)


def _either(texts: list[str]) -> str:
    """One sentence for what a key does in several places."""
    first, *rest = dict.fromkeys(texts)
    return ", ".join([first, *(text.lower() for text in rest)])
