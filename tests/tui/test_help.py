"""The help screen is made from the bindings, and `--help` from the commands."""

import re

from textual.binding import Binding
from textual.dom import DOMNode

from attestrum_tui import cli
from attestrum_tui.screens import help as help_screen
from attestrum_tui.screens.explorer.screen import Explorer
from tests.support.driving import opened


def our_bindings(kind=DOMNode):
    ours = vars(kind).get("BINDINGS", []) if kind.__module__.startswith("attestrum_tui") else []
    return {*ours, *(one for below in kind.__subclasses__() for one in our_bindings(below))}


def test_every_binding_has_an_id_of_its_own():
    ids = [binding.id for binding in our_bindings()]
    assert "help.close" in ids and None not in ids and len(set(ids)) == len(ids)


async def test_the_help_follows_the_bindings(demo, monkeypatch):
    others = [binding for binding in Explorer.BINDINGS if binding.id != "export"]
    monkeypatch.setattr(Explorer, "BINDINGS", [*others, Binding("w,W", "x", "Write", id="export")])
    async with opened("v1", size=(80, 120)) as user:
        await user.press("?")
        assert isinstance(user.app.screen, help_screen.Help)
        assert re.search(r"│ w +Write\. Also W\.", user.text) and "w and ↓ save them" in user.text
        assert "Export the reports" not in user.text


def test_commands_are_grouped_by_job(attestrum):
    printed = attestrum("--help").out
    listed = re.findall(r"(?m)^  (\w+)  ", printed.partition("\nExplore:\n")[2])
    assert listed == list(cli.attestrum.commands)
    assert re.search(r"\nSeal:\n  seal .*\n  merge ", printed)


async def test_the_theme_key_works_in_the_help(story):
    async with opened("v1") as user:
        await user.press("?", "t")
        assert not user.app.current_theme.dark and "Help" in user.text


async def test_the_palette_offers_only_what_the_help_knows(story):
    async with opened("v1") as user:
        titles = [command.title for command in user.app.get_system_commands(user.app.screen)]
        assert (
            titles.count("Quit") == 1
            and "Find text, a URL, an id or a file, or filter with SQL" in titles
        )
        assert not {"Copy selected text", "Focus Next", "Page Left"} & set(titles)
