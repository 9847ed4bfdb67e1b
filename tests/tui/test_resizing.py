"""Panels follow the terminal's size."""

import shutil

from tests.support.driving import opened


async def test_panels_fill_the_new_width(story):
    shutil.rmtree(".attestrum")  # With a store, the scan's answers would lay them out again.
    async with opened("v4", "v5") as user:
        await user.press("5")
        for width, height in (140, 40), (80, 24), (140, 40), (100, 30):
            await user.pilot.resize_terminal(width, height)
            await user.settle()
            top = next(line for line in user.text.splitlines() if "Needs attention" in line)
            assert top.index("╮") == width - 2
