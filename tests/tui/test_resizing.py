"""Screens follow the terminal's size."""

import shutil

import pytest

from attestrum_tui.widgets.panels.folded import NONE, NOT_RECORDED, folded_lines
from tests.support.driving import opened
from tests.support.texts import seal_records

SMALL, LARGE = (80, 24), (140, 40)


async def test_panels_fill_the_new_width(story):
    shutil.rmtree(".attestrum")  # With a store, the scan's answers would lay them out again.
    async with opened("v4", "v5") as user:
        await user.press("5")
        for width, height in (140, 40), (80, 24), (140, 40), (100, 30):
            await user.pilot.resize_terminal(width, height)
            await user.settle()
            top = next(line for line in user.text.splitlines() if "Needs attention" in line)
            assert top.index("╮") == width - 2


@pytest.mark.parametrize("sizes", [(LARGE, SMALL), (SMALL, LARGE)])
async def test_screens_that_were_covered_during_a_resize_are_as_if_opened_at_that_size(sizes):
    seal_records(
        "v1", [{"text": f"The mill turns {n} times by the river. " * 40} for n in range(40)]
    )
    before, after = sizes
    keys, texts = ["2", "enter", "?"], []
    async with opened("v1", size=after) as user:
        for key in keys:
            await user.press(key)
            texts.append(user.text)
    async with opened("v1", size=before) as user:
        await user.press(*keys)
        await user.pilot.resize_terminal(*after)
        await user.settle()
        for text in reversed(texts):
            assert user.text == text
            await user.press("escape")


async def test_a_layout_that_was_worked_out_early_still_tells_each_widget():
    seal_records("v1", [{"text": "The mill turns by the river. " * 40}])
    async with opened("v1", size=LARGE) as user:
        await user.press("2")
        screen = user.app.screen
        preview = screen.query_one("#preview")
        preview.styles.width = 30
        preview.parent._clear_arrangement_cache()
        screen._compositor._full_map_invalidated = True
        assert screen._compositor.full_map[preview].region.width == 30
        await user.settle()
        assert all(len("".join(text for text, _ in row)) <= 26 for row in preview._rows)


async def test_a_text_that_changes_while_it_awaits_a_layout_is_measured_again():
    seal_records("v1", [{"text": "a mill"}])
    async with opened("v1") as user:
        await user.press("2", "enter")
        screen = user.app.screen
        screen.facts.update("one\ntwo")
        screen._clear_arrangement_cache()
        screen._refresh_layout()
        screen.facts.update("one")
        await user.settle()
        assert screen.facts.outer_size.height == 1


def test_folded_lines_fit_with_their_commas():
    titles = ["Opt-out", "Language", "Dataset", "Source type"]
    folds = [("Moved", NONE), ("Licence", NONE), *((title, NOT_RECORDED) for title in titles)]
    for width in range(25, 100):
        lines = folded_lines(folds, width)
        assert max(map(len, lines)) <= width - 2
        assert " ".join(lines) == (
            "Moved: none · Licence: none · not recorded: Opt-out, Language, Dataset, Source type"
        )
