"""What makes keys quick must leave nothing stale on screen."""

import gc
import json

from blake3 import blake3

from attestrum_tui import painting
from attestrum_tui.screens.reader import read_ahead
from attestrum_tui.widgets.panels.bars import BarPanel
from tests.support.driving import opened
from tests.support.texts import seal_records


def seal_chats():
    chats = [{"messages": [{"role": "user", "content": f"mill {n}"}]} for n in range(3)]
    seal_records("v1", [{"text": json.dumps(chat)} for chat in chats])


async def test_the_kept_reader_opens_as_a_new_one_would():
    seal_chats()
    async with opened("v1") as user:
        await user.press("2", "enter")
        reader, first = user.app.screen, user.picture()
        await user.press("R", "n")
        await user.find("mill")
        await user.press("tab", "escape", "g", "enter")
        assert user.app.screen is reader and user.picture() == first

        await user.press("t", "t", "escape", "t", "enter")
        assert user.app.screen is not reader and not reader.is_attached
        await user.press("t")
        assert user.picture() == first


async def test_a_mark_has_only_the_panel_of_marks_counted_again(monkeypatch):
    seal_chats()
    asked, usual = [], BarPanel.ask

    def ask(panel, view, progress):
        asked.append(panel.lens.name)
        return usual(panel, view, progress)

    async with opened("v1", size=(140, 40)) as user:
        await user.press("2", "m", "f")
        monkeypatch.setattr(BarPanel, "ask", ask)
        await user.press("1")
        assert asked == ["mark"]
        assert ["fine", "33.3%", "1"] in user.panel("mark")


async def test_a_quick_answer_is_painted_without_the_steps_before_it(monkeypatch):
    monkeypatch.setattr(painting, "FIRST_HOLD_SECONDS", 60)
    seal_chats()
    thresholds, painted = gc.get_threshold(), []
    async with opened("v1") as user:
        usual = user.app.post_display_hook

        def hook():
            usual()
            painted.append(user.text)

        monkeypatch.setattr(user.app, "post_display_hook", hook)
        await user.press("x")
        assert "excluded rows counted" in painted[0]
        assert "3 documents" in painted[0]
    assert gc.get_threshold() == thresholds


async def test_the_reader_reads_the_next_row_ahead_and_shows_each_as_its_own(monkeypatch):
    seal_records("v1", [{"text": f"mill {n}", "url": f"https://a.example/{n}"} for n in range(4)])
    read, usual = [], read_ahead.document_at

    def document_at(selection, position):
        read.append(position)
        return usual(selection, position)

    monkeypatch.setattr(read_ahead, "document_at", document_at)
    by_id = sorted(range(4), key=lambda n: blake3(f"mill {n}".encode()).digest())
    async with opened("v1") as user:
        await user.press("2", "enter")
        while 1 not in read:
            await user.settle()
        for key, position in ("n", 1), ("n", 2), ("p", 1), ("n", 2), ("n", 3):
            await user.press(key)
            number = by_id[position]
            assert f"mill {number}" in user.text and f"a.example/{number}" in user.text
    assert read == [0, 1, 2, 3]
