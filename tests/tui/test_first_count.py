"""A key that is pressed during the first count is done when it ends, or the screen says why not."""

import threading
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from attestrum_tui.session import Session
from tests.support import manifests, tree
from tests.support.driving import opened

pytestmark = pytest.mark.usefixtures("demo")


@pytest.fixture
def held(monkeypatch):
    """Opens the app, and holds up one step of its start until `user.go_on` is called."""

    @asynccontextmanager
    async def open_held(*names, step="load"):
        released, real = threading.Event(), getattr(Session, step)
        monkeypatch.setattr(Session, step, lambda *given: released.wait(60) and real(*given))
        async with opened(*names, wait=False, toasts=True) as user:

            async def go_on():
                released.set()
                await user.settle()

            user.go_on = go_on
            await user.wait_for("row 1 of" if step == "load" else "Opening")
            try:
                yield user
            finally:
                released.set()

    return open_held


@pytest.mark.parametrize("step", ["open", "load"])
async def test_the_view_is_as_the_keys_asked(held, step):
    async with held("v1", "v2", step=step) as user:
        await user.pilot.press(*"bxv1")
        await user.wait_for("After the count: the Overview")
        assert "New version" in user.text
        await user.go_on()
        excluded = [row for row in manifests.read("v1") if not row["included"]]
        for words in "excluded rows · by bytes", "Old version", f" {len(excluded)} of ":
            assert words in user.text
        assert "Language" in user.text


@pytest.mark.parametrize("step", ["open", "load"])
async def test_a_search_waits_and_its_letters_are_not_taken_for_keys(held, step):
    async with held("v2", step=step) as user:
        await user.pilot.press(*"/language = 'qb'", "enter")
        await user.wait_for("The search starts when the count ends.")
        await user.go_on()
        assert "All › language = 'qb'" in user.text and "by docs" in user.text


async def test_typing_goes_on_across_the_end_of_the_count(held):
    async with held("v2") as user:
        await user.pilot.press(*"/copies")
        await user.go_on()
        await user.type(" > 1")
        assert "All › copies > 1" in user.text


async def test_an_export_waits(held, attestrum):
    async with held("v2") as user:
        await user.pilot.press("e", "enter")
        await user.wait_for("It is written when the count ends.")
        await user.go_on()
        await user.settle()
        assert "Language" in user.text and "Counting" not in user.text
    attestrum("v2", "--export", "out")
    assert tree("attestrum-report") == tree("out") != {}


async def test_what_is_cancelled_while_it_waits_is_not_done(held):
    async with held("v2") as user:
        await user.pilot.press("e", "enter", "escape", *"/ab", "enter", "escape")
        await user.go_on()
        assert "›" not in user.text and not Path("attestrum-report").exists()


async def test_a_sort_waits(held):
    smallest = min(row["size_bytes"] for row in manifests.read("v2") if row["included"])
    async with held("v2") as user:
        await user.pilot.press("s", "S")
        await user.wait_for("After the count: the rows are")
        assert "▲" not in user.text
        await user.go_on()
        assert "size ▲" in user.text and user.app.focused.record(0)["size_bytes"] == smallest


async def test_a_key_that_cannot_wait_says_why(held):
    async with held("v1", "v2") as user:
        await user.pilot.press("z")
        await user.wait_for("The key z has nothing to act on")
        await user.pilot.press("enter")
        await user.wait_for("matches its id")
        await user.pilot.press("d")
        await user.wait_for("Copies and changes come from the")
