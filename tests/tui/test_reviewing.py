"""Drawing a sample and marking it, by keys."""

import json
import re
import shlex
from pathlib import Path

import pytest

import attestrum_engine as engine
from attestrum_tui.panes.documents.table import DocumentTable
from tests.support import manifests
from tests.support.driving import opened

FILE = Path("attestrum-review.jsonl")


def table(user):
    return user.app.screen.query_one(DocumentTable)


def ids_in_sight(user):
    return [table(user).record(index)["document_id"] for index in range(table(user).count)]


def saved():
    return {key: (one.mark, one.note) for key, one in engine.Review().marks.by_id.items()}


async def draw(user, size, seed):
    await user.press("r")
    user.app.screen.amount.value, user.app.screen.seed.value = str(size), seed


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=lambda size: str(size[0]))
@pytest.mark.slow(keep=1)
async def test_the_screens(demo, picture, size):
    async def both_themes(name):
        for theme in "dark", "light":
            picture(f"review-{name}-{size[0]}-{theme}", user)
            user.app.action_toggle_theme()
            await user.settle()

    async with opened("v2", size=size) as user:
        await draw(user, 20, "spring")
        await user.press("down", "down", "end")
        await both_themes("draw")
        await user.press("enter", "m", "f", "m", "enter", "m")
        await both_themes("mark")
        await user.press("u", "up", "enter", "m", "n")
        await user.pilot.press(*"whose?")
        await user.press("enter", "p", "m", "n")
        await both_themes("note")


async def test_a_review_carries_on_with_the_next_version(demo, attestrum):
    async with opened("v1") as user:
        await draw(user, 4, "spring")
        await user.press("enter")
        first = ids_in_sight(user)
        assert "None is marked yet" in user.text and not FILE.exists()
        await user.pilot.press("m", "enter", "m", "f", "m", "n", *"[b]q/", "tab", "enter")
        await user.press("enter", "m", "f")
        assert "1 of 4 is a problem: 25.0%, 95% interval 4.6–69.9%" in user.text
        assert "marked fine" in user.text
        await user.press("p")
        assert "marked unsure: [b]q/" in user.text
    marks = [("problem", None), ("fine", None), ("unsure", "[b]q/"), ("fine", None)]
    assert saved() == dict(zip(first, marks, strict=True))
    (recorded,) = engine.Review().marks.samples
    assert (recorded.sample, recorded.seed, recorded.where) == (4, "spring", "included")
    assert recorded.root == Path("v1/merkle.root").read_text().strip()

    async with opened("v2") as user:
        await user.press("r", "ctrl+r")
        kept = set(ids_in_sight(user)) & set(first)
        assert len(kept) >= 2
        for one in kept:
            assert re.search(rf"{saved()[one][0]} +{one[:8]}", user.text)
        await user.find("mark = 'fine'")
        shown = ids_in_sight(user)
        await user.press("e", "down")
        command = user.app.screen.command
    out = attestrum(*shlex.split(command)[1:-2]).out
    assert [json.loads(line)["document_id"] for line in out.splitlines()] == shown != []


@pytest.fixture
def small():
    rows = [manifests.row(bytes([number]) * 32) for number in (1, 1, 1, 2, 3)]
    manifests.write("m", manifests.in_order(rows))


async def test_marking_keeps_the_list_still_and_the_figures_fresh(small):
    async with opened("m") as user:
        await user.find("mark IS NULL")
        await user.press("2", "m", "f")
        assert (table(user).count, table(user).cursor) == (5, 3)  # Past the copies.
        assert "2 of 5 documents" in user.text and user.text.count("fine ") == 3
        await user.press("r", "enter")
        assert "This scope depends on marks" in user.text
        await user.press("escape", "1", "2")
        assert table(user).count == 2

        await user.press("escape", "1")
        assert [line[::2] for line in user.panel("mark")] == [["fine", "3"], ["unmarked", "2"]]
        engine.Review().mark("02" * 32, "fine")  # As another app would.
        await user.wait_for("80.0% marked")
        await user.press("2", "m", "c")
        assert list(saved()) == ["02" * 32] and table(user).cursor == 0


async def test_a_mark_that_is_not_saved_says_so(small):
    async with opened("m", review="gone/r.jsonl") as user:
        await user.press("2", "m", "f")
        assert "Not saved. gone/r.jsonl: can't be written" in user.text
        assert user.app.screen_stack[-2].query_one(DocumentTable).cursor == 0
        Path("gone").mkdir()
        await user.press("f")
        assert "Not saved" not in user.text and engine.Review("gone/r.jsonl").marks.by_id


async def test_a_file_that_is_no_review_is_refused_at_the_start(small):
    FILE.write_text("my notes\n")
    async with opened("m") as user:
        assert "this is not a review" in str(user.app.failure)
