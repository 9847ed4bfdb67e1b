"""Renders the pictures that the README and the docs show into assets/.

Screens come from their snapshots, and need the font Fira Code. The dossier needs Chromium.
"""

import re
import shutil
import tempfile
from pathlib import Path

import resvg_py
from playwright.sync_api import sync_playwright

import attestrum_engine as engine
from attestrum_tui.demo import demo_launch
from attestrum_tui.launch import Launch

PROJECT = Path(__file__).parents[1]
FONT = "Fira Code"


def screen(name: str) -> bytes:
    svg = (PROJECT / "snapshots" / "screens" / f"{name}.svg").read_text("utf-8")
    picture = resvg_py.svg_to_bytes(
        svg_string=svg, font_family=FONT, monospace_family=FONT, sans_serif_family=FONT
    )
    return bytes(picture)


def dossier() -> bytes:
    """The first screen of the dossier of the demo's last two versions."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        launch, policy = demo_launch(Path(folder), Launch()), PROJECT / "assets" / "policy.toml"
        written = engine.dossier(
            launch.manifests, folder, policy=policy, against=launch.against, label="The demo corpus"
        )
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        page = browser.new_page(viewport={"width": 900, "height": 1200}, device_scale_factor=1.5)
        page.goto(written.files[0].as_uri())
        last = page.locator(".matters li").nth(6).bounding_box()
        return page.screenshot(
            clip={"x": 0, "y": 0, "width": 900, "height": last["y"] + last["height"]}
        )


if __name__ == "__main__":
    pages = [
        page.read_text("utf-8") for page in (PROJECT / "README.md", *PROJECT.glob("docs/*.md"))
    ]
    for name in {name for page in pages for name in re.findall(r"assets/([\w-]+)\.png", page)}:
        picture = dossier() if name == "dossier" else screen(name)
        (PROJECT / "assets" / f"{name}.png").write_bytes(picture)
