"""Renders the snapshots that the README and the docs show into assets/. Needs the font Fira Code."""

import re
from pathlib import Path

import resvg_py

PROJECT = Path(__file__).parents[1]
FONT = "Fira Code"

pages = [PROJECT / "README.md", *PROJECT.glob("docs/*.md")]
for name in {
    name for page in pages for name in re.findall(r"assets/([\w-]+)\.png", page.read_text("utf-8"))
}:
    svg = (PROJECT / "snapshots" / "screens" / f"{name}.svg").read_text("utf-8")
    picture = resvg_py.svg_to_bytes(
        svg_string=svg, font_family=FONT, monospace_family=FONT, sans_serif_family=FONT
    )
    (PROJECT / "assets" / f"{name}.png").write_bytes(bytes(picture))
