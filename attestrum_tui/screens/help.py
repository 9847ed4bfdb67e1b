"""Help on `?`."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

SECTIONS = {
    "Keys": {
        "1 2 3 4": "Overview, Documents, Changes, Checks. All share one scope.",
        "enter  esc": "Narrow the scope to a bucket, or read a row. Go back.",
        "↑↓ ←→": "Move in a list, and between panels or columns. Or j k h l.",
        "g  G  z": "First row, last row. Zoom a panel.",
        "/": "Find a URL, an id or a file on disk, or filter with SQL.",
        "b  x  v": "Weigh by bytes. Count excluded rows. The other version.",
        "s  S": "Sort documents by size, date or copies. Reverse.",
        "y  e": "Copy the value under the cursor. Export.",
        "t  ctrl+p  q": "Light or dark. All commands. Quit.",
    },
    "How do I find": {
        "A subset": "Enter on each bucket in turn. The line on top gives its size.",
        "A document": "/ and its URL, id or path. Content is not searched.",
        "Opt-outs": "In Overview, Enter on “opted out”, with included rows only.",
        "Duplicates": "Enter on the top row of Copies, then look at Domain.",
        "Removals": "3, Enter on “removed”. 1 splits them; Enter and n read them.",
        "Relabels": "3, → to Relabelled, Enter on a row.",
        "An edit": "Read a removed or added page, and press d.",
        "These rows": "e and ↓ save them, and show the command that finds them.",
    },
    "Filters": {
        "Examples": "language = 'de' AND license_spdx IS NULL",
        "": "fetched_at > '2023-01-01' AND size_bytes < 200",
        " ": "opt_out AND included    copies > 10",
        "Plain text": 'Put it in double quotes if it looks like SQL: "a > b"',
    },
    "What a root proves": {"": "Content only. A signature or a SHA-256 covers the labels."},
}


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,question_mark,q", "dismiss", "Close")]

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = "Help", "↑↓ scroll · esc close"
            for title, entries in SECTIONS.items():
                lines = [
                    Content.assemble((f"{name:<13}", "$text-accent"), text)
                    for name, text in entries.items()
                ]
                yield Static(
                    Content("\n").join([Content.styled(title, "bold"), *lines]), classes="topic"
                )
