"""The reader, the difference view and the probe, driven by keys."""

import json
import re
from pathlib import Path

import pytest

import attestrum_engine as engine
from attestrum_engine.query.reading import pages
from attestrum_tui.navigation import Narrow
from attestrum_tui.screens.explorer.screen import Explorer
from tests.support import corpora
from tests.support.driving import opened

EMAIL, OTHER_EMAIL = "ada.byron@fastmail.com", "ada.king@fastmail.com"
LINES = [
    f"Line {number} tells of the weir, and of what the miller saw there." for number in range(40)
]
QUESTION = (
    "A carter fills six barrels with tiles each day, and loses two by the weir. How many are left?"
)


def chat(address):
    call = {"name": "send_mail", "arguments": json.dumps({"subject": "The mill"})}
    return json.dumps(
        {
            "messages": [
                {"role": "user", "content": f"Tell {address} that the mill is grinding again."},
                {"role": "assistant", "content": "I will write at once.", "tool_calls": [call]},
            ]
        }
    )


@pytest.fixture
def edits():
    revised = [line.replace("19 tells of the weir", "19 sings of the ford") for line in LINES]
    versions = {
        "old": {
            "chat": chat(EMAIL),
            "gone": "A page that nothing took the place of.",
            "notes": "\n".join(LINES),
            "wrapped": "The sluice was mended in spring, before the thaw.",
        },
        "new": {
            "chat": chat(OTHER_EMAIL),
            "notes-2": "\n".join(revised),
            "wrapped": "The sluice was mended\nin Spring, before the thaw.",
            "leak": f"Here is my homework.\n{QUESTION}\nPlease help.",
            "leak-2": f"Here is my homework.\n{QUESTION}\nPlease help. Thanks",
        },
    }
    for name, texts in versions.items():
        records = [
            {"text": text, "url": f"https://a.example/{page}"} for page, text in texts.items()
        ]
        engine.seal(corpora.save(f"{name}.jsonl", records), name)
    corpora.save(
        "probes.jsonl", [{"question": QUESTION, "answer": "It depends on the barrels used."}]
    )


async def read(user, where, *keys, **options):
    while not isinstance(user.app.screen, Explorer):
        await user.press("escape")
    explorer = user.app.screen
    explorer.post_message(Narrow(explorer.session.audit.scope(where, **options), to_documents=True))
    await user.settle()
    await user.press("enter", *keys)


def marked(user, name, *tones):
    rows = user.app.screen.query_one(f"#{name}").rows
    return " ".join(text for row in rows for text, tone in row if tone in tones).split()


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80", "140"])
@pytest.mark.slow(keep=1)
async def test_screens(edits, picture, size):
    async def pictures(name):
        for theme in "dark", "light":
            user.app.theme = f"attestrum-{theme}"
            await user.pilot.pause()
            picture(f"{name}-{size[0]}-{theme}", user)

    async with opened("old", "new", size=size, against=("probes.jsonl",)) as user:
        audit = user.app.screen.session.audit
        audit.tables[1].prepare(set(audit.columns.of_content(audit.columns)), lambda _: None)
        await read(user, "has_phrase(content, 'the mill') AND emails > 0")
        assert (
            "▌assistant" in user.text
            and "name: send_mail" in user.text
            and '"role"' not in user.text
        )
        assert "hit 1 of 2 · 1 found value masked" in user.text and "1 e-mail address" in user.text
        await pictures("reader")
        await read(user, "source_url LIKE '%notes-2'", "d")
        assert re.search(r"revised · 9\d% similar", user.text) and "16 unchanged lines" in user.text
        assert marked(user, "comparison", "cut") == ["tells", "weir"]
        await pictures("difference")
        await read(user, "source_url LIKE '%leak'", "o")
        assert "probes.jsonl#1" in user.text
        shared = QUESTION.rstrip("?").split()
        assert marked(user, "probe", "hit") == marked(user, "holder", "hit") == shared
        await pictures("probe")


async def test_masks_hold_until_u_and_return_with_the_next_document(edits):
    async with opened("old", "new") as user:
        await read(user, "source_url LIKE '%chat'", "down", "y")
        assert user.app.clipboard == "Tell [e-mail address] that the mill is grinding again."
        await user.press("R")
        assert '"role": "user"' in user.text and "fastmail" not in user.text
        await user.press("R", "u", "down", "y")
        assert OTHER_EMAIL in user.app.clipboard and "1 found value shown" in user.text
        await user.press("d")
        assert "fastmail" not in user.text and "2 on one side only" in user.text
        assert marked(user, "comparison", "put") == ["[e-mail", "address]"]
        await user.press("u")
        assert EMAIL in user.text and OTHER_EMAIL in user.text
        await read(user, "source_url LIKE '%chat'")
        assert "fastmail" not in user.text


async def test_stepping_through_the_pairs_from_the_old_side(edits):
    async with opened("old", "new") as user:
        await read(user, "removed")
        if "/gone" in user.text:
            await user.press("n")
        await user.press("d", "w")
        seen = {}
        for _ in range(3):
            seen[re.search(r"\+ new.*example/(\S+)", user.text)[1]] = user.text
            await user.press("n")
        assert set(seen) == {"chat", "notes-2", "wrapped"} and "no next pair" in user.text
        assert [name for name in seen if "no difference but formatting" in seen[name]] == [
            "wrapped"
        ]
        reached = re.search(r"Document \d of 4", user.text)[0]
        await user.press("escape")
        assert reached in user.text


async def test_each_lead_says_why_it_leads_nowhere(edits):
    async with opened("old", "new") as user:
        await read(user, "source_url LIKE '%gone' AND edit = 'none'", old=True)
        for key, words in (
            ("d", "no counterpart: no added"),
            ("a", "no near copies"),
            ("o", "--against"),
        ):
            await user.press(key)
            assert words in user.text
        await read(user, "source_url LIKE '%leak'", "a")
        assert "near copies of" in user.text and "row 1 of 2" in user.text


async def test_a_long_document_with_no_line_end(monkeypatch):
    monkeypatch.setattr(pages, "PAGE", 2048)
    words = [f"w{number}" for number in range(20_000)]
    for at in 3000, 3001, 15_000:
        words[at] += " old mill"
    corpora.put("corpus/long.txt", " ".join(words).encode())
    engine.seal("corpus", "v1")
    async with opened("v1") as user:
        await user.press("2", "enter")
        seen = []
        for _ in range(8):
            await user.press("pagedown")
            seen += re.findall(r"w(\d+)", user.text)
        assert set(map(int, seen)) >= set(range(100, 1500))
        await user.press("G")
        assert "w19999" in user.text and "end ─" in user.text
        assert user.app.focused.count < 200
        await user.press("g")
        await user.find("Old, MILL")
        for key, near, number in (
            ("]", "w3001", 2),
            ("]", "w15000", 3),
            ("]", "w3000", 1),
            ("[", "w15000", 3),
        ):
            await user.press(key)
            assert near in user.text and f"hit {number} of 3" in user.text
        await user.find("nowhere")
        assert "“nowhere”: not found" in user.text


async def test_nothing_of_a_damaged_document_is_shown():
    corpora.put("corpus/a.txt", b"the mill")
    engine.seal("corpus", "v1")
    for pack in Path(".attestrum").rglob("0.arrow"):
        pack.write_bytes(pack.read_bytes().replace(b"the mill", b"the hill"))
    async with opened("v1") as user:
        await user.press("2", "enter")
        assert "DAMAGED" in user.text and "hill" not in user.text
