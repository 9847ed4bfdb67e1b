"""The styles of the pieces of a row.

They are not component classes: Textual would match each against the CSS, for every list, whenever
the list is mounted, gains or loses the focus, or its screen is restyled.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from rich.style import Style
from textual.color import Color


class Tone(NamedTuple):
    """The colours are variables of the theme, and can't be translucent."""

    color: str = ""
    text_style: str = "none"
    background: str = ""


TONES = {
    "": Tone(),
    "cursor": Tone(background="panel"),
    "cell": Tone(text_style="reverse"),
    "muted": Tone("quiet"),
    "strong": Tone(text_style="bold"),
    "bar": Tone("primary"),
    "old": Tone("secondary"),
    "good": Tone("success"),
    "bad": Tone("error"),
    "note": Tone("warning"),
    "heading": Tone("accent", "bold"),
    "key": Tone("accent"),
    "mask": Tone("warning", "italic"),
    "hit": Tone("warning", "reverse"),
    "current": Tone("accent", "bold reverse underline"),
    "cut": Tone("error", "bold underline"),
    "put": Tone("success", "bold underline"),
}
CHANGE_TONES = {
    "added": "good",
    "removed": "bad",
    "relabelled": "note",
    "shifted": "bar",
    "moved": "note",
}


def tone_style(name: str, variables: Mapping[str, str]) -> Style:
    tone = TONES[name]
    return _style(variables.get(tone.color), variables.get(tone.background), tone.text_style)


@cache
def _style(color: str | None, background: str | None, text_style: str) -> Style:
    colors = Style(
        color=Color.parse(color).rich_color if color else None,
        bgcolor=Color.parse(background).rich_color if background else None,
    )
    return colors + Style.parse(text_style)
