"""Keys that reach the app all at once, as they do over a slow link."""

from textual import events

import attestrum_engine as engine
from attestrum_tui.panes.documents.table import DocumentTable
from tests.support.driving import opened

NAMES = {"/": "slash", " ": "space"}


async def burst(user, *keys):
    for key in keys:
        user.app.post_message(events.Key(NAMES.get(key, key), key if len(key) == 1 else None))
    await user.settle()


async def test_letters_do_not_overtake_backspace_or_enter(demo):
    async with opened("v1") as user:
        await burst(user, *"/url:abc", "backspace", "d", "left", "left", "x", "enter")
        assert "axbd" in user.text.splitlines()[2]


async def test_marks_and_a_note_reach_their_own_documents(demo):
    async with opened("v1") as user:
        await user.press("2")
        table = user.app.screen.query_one(DocumentTable)
        ids = [table.record(index)["document_id"] for index in range(3)]
        await burst(user, *"mfmn", *"a quote", "enter", *"mu")
    marks = {key: (one.mark, one.note or "") for key, one in engine.Review().marks.by_id.items()}
    assert marks == {ids[0]: ("fine", ""), ids[1]: ("problem", "a quote"), ids[2]: ("unsure", "")}
