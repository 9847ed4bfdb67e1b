"""Text and figures for the screen. All that comes from a corpus passes through `safe` or `fitted`."""

import json
from collections.abc import Iterable
from datetime import datetime
from math import ceil
from pathlib import PurePath

from rich.cells import cell_len, set_cell_size
from textual.content import Content
from textual.style import Style

from attestrum_engine.base import (
    MANIFEST_FILE,
    PUBLISHED_FOLDER,
    byte_size,
    visible,
    without_credentials,
)
from attestrum_engine.reports import percent as rounded_percent

LONGEST = 2000
"""The most characters of one text that are shown."""
_EIGHTHS = " ▏▎▍▌▋▊▉"


def safe(text: str, style: str = "") -> Content:
    """Text that is never read as markup, with no credentials, and no hidden characters."""
    clean = without_credentials(text[: 2 * LONGEST])
    return Content.styled(visible(shortened(clean, LONGEST)), style)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def link(content: Content, action: str) -> Content:
    """The same text, on which a click runs one of the screen's actions."""
    return content.stylize(Style.from_meta({"@click": f"screen.{action}"}))


def fitted(text: str, width: int, *, right: bool = False) -> str:
    """The text, cleaned as `safe` does, and padded or cut to exactly `width` cells."""
    if width <= 0:
        return ""
    text = without_credentials(text[: 2 * LONGEST])
    shown = visible(text[: 4 * width + 1])
    cells = cell_len(shown)
    if cells > width or len(text) > 4 * width:
        return set_cell_size(shown, width - 1) + "…"
    return " " * (width - cells) + shown if right else shown + " " * (width - cells)


def percent(part: int, whole: int) -> str:
    """A share with one decimal. Rounding never makes some look like none, or most look like all."""
    text = rounded_percent(part, whole)
    if 0 < part < whole:
        return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text)
    return text.replace(".0", "")


def amount(value: int, measure: str) -> str:
    return byte_size(value) if measure == "bytes" else f"{value:,}"


def bar(part: float, whole: float, width: int, *, hatched: bool = False) -> str:
    eighths = max(round(8 * width * part / whole), 1) if part and whole else 0
    if hatched:
        return ("░" * ceil(eighths / 8)).ljust(width)[:width]
    return ("█" * (eighths // 8) + _EIGHTHS[eighths % 8]).ljust(width)[:width]


def value_text(value: object) -> str:
    """A column's value as a cell shows it."""
    if isinstance(value, datetime):
        return f"{value.replace(tzinfo=None).isoformat(' ', 'seconds')} UTC"
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def short_name(location: str) -> str:
    """A manifest's file name, or its folder's where the file has the usual name."""
    path = PurePath(location)
    for usual in MANIFEST_FILE, PUBLISHED_FOLDER:
        if path.name == usual and path.parent.name:
            path = path.parent
    return path.name


def cells(text: str) -> int:
    """The text's width on screen. Only its start is measured, which is wider than any screen."""
    return cell_len(visible(text[:300]))


def packed(parts: Iterable[Content], between: str, width: int) -> list[Content]:
    """The parts joined into lines of this width. A line breaks only between two parts."""
    lines = [Content()]
    for part in parts:
        joined = lines[-1] + between + part if lines[-1] else part
        if joined.cell_length <= width or not lines[-1]:
            lines[-1] = joined
        else:
            lines.append(part)
    return lines


WIDTH_CLASSES = [(0, "-narrow"), (130, "-wide")]
"""A screen's CSS class, from each width on."""


def width_class(width: int) -> str:
    return next(name for least, name in reversed(WIDTH_CLASSES) if width >= least)
