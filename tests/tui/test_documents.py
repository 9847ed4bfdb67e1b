"""The Documents tab: its preview, its cells, and a search of text."""

import json
import re
import shlex
import shutil
import threading

import pytest
from textual import events

import attestrum_engine as engine
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.progress import unwatched
from attestrum_engine.content.search.phrase_terms import HasPhrase
from attestrum_engine.query import scope_rows, searched
from attestrum_tui.demo.later import PARAGRAPH
from attestrum_tui.panes.documents import preview
from tests.support.driving import opened
from tests.support.texts import seal_records

PAGES = [("mill", "a mill"), ("mills", "a pond"), ("b", "the mill"), ("c", "a weir")]
EDITED = PARAGRAPH.replace("again", "once more").replace(", ", ",\r\n")


async def paste(user, text):
    await user.press("/")
    user.app.post_message(events.Paste(text))
    await user.press("enter")


def said(user):
    return " ".join(user.text.replace("│", " ").split())


def page(name, text):
    return {"url": f"https://a.example/{name}", "text": text}


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=lambda size: str(size[0]))
@pytest.mark.slow(keep=1)
async def test_screens(story, picture, size):
    async def pictures(name):
        for theme in "dark", "light":
            picture(f"{name}-{theme}-{size[0]}", user)
            await user.press("t")

    async with opened("v4", "v5", size=size) as user:
        await paste(user, "the mill is grinding again")
        assert re.search(r"2 documents · .* searched · unread: \d+ excluded, 2 with no", said(user))
        await pictures("search-hits")
        await paste(user, EDITED)
        assert "No exact match. A part is in 2 documents" in said(user)
        await pictures("search-partial")
        await paste(user, "url:code.example")
        await paste(user, "secrets > 0")
        assert "[secret]" in user.text and "1 secret" in user.text
        assert all(f"station_0{number}" in user.text for number in (1, 2, 3))
        await pictures("preview-masked")
        await user.press("u")
        assert re.search(r'TOKEN = "\w{10}', user.text) and "[secret]" not in user.text


def test_prose_is_text_and_a_slip_in_sql_is_not():
    audit = engine.audit(seal_records("v1", ["a"]))
    for text in [
        "it is null and void",
        "born between 1914 and 1918",
        "the content is not null here, as the court has found",
        "If the language(s) in use differ, then size = length does not hold.",
        "x > 3 holds for every row in the table",
        "def size(content):\n    return len(content) > 0",
        "Copies 'for personal use' may be made by anyone",
    ]:
        assert not searched(audit, audit.whole, text, unwatched)[1], text
    assert searched(audit, audit.whole, "copies > 1 -- a few\nAND included", unwatched)[1]
    for slip in (
        "lang = de",
        "language is nul",
        "not inclded",
        "size_bytes 100",
        "langauge='de'\nOR",
    ):
        with pytest.raises(UsageError):
            searched(audit, audit.whole, slip, unwatched)


def test_the_command_repeats_each_kind_of_search(attestrum):
    records = [
        page("whole", f"Before. {PARAGRAPH.upper()} After."),
        page("half", PARAGRAPH[:130]),
        page("hyphen", "the water\xadwheel turns"),
        page("other", "The mill is closed."),
    ]
    audit = engine.audit(seal_records("v1", records))
    for typed, in_part, expected in [
        (PARAGRAPH.replace(" ", "\n"), False, {"whole"}),
        (EDITED, False, set()),
        (EDITED, True, {"whole", "half"}),
        (r"water\xadwheel", False, {"hyphen"}),
        ("re:mill is c|half$", False, {"other", "half"}),
    ]:
        scope, _ = searched(audit, audit.whole, typed, unwatched)
        command = (scope.in_part() if in_part else scope).command(["v1"])
        assert command.isprintable()
        rows = map(json.loads, attestrum(*shlex.split(command)[1:]).out.splitlines())
        assert {row["source_url"].rpartition("/")[2] for row in rows} == expected, typed


def test_rows_so_far_start_with_urls_and_end_as_the_answer():
    records = [page(f"{name}/{n}", f"{text} {n % 2}") for name, text in PAGES for n in range(4)]
    audit = engine.audit(seal_records("v1", records))
    scope, _ = searched(audit, audit.scope("source_url NOT LIKE '%3'"), "mill", unwatched)
    lists = []

    def urls(selection):
        return sorted(selection.window(0, len(selection), ["source_url"]).to_series())

    final = scope_rows(audit, scope, None, unwatched, lambda rows: lists.append(urls(rows)))
    wanted = [one for one in records if not one["url"].endswith("3")]
    assert lists[0] == sorted(one["url"] for one in wanted if "mill" in one["url"])
    assert lists[-1] == sorted(one["url"] for one in wanted if "mill" in str(one))
    assert lists[-1] == urls(final.selection)


async def test_hits_come_while_the_search_runs(monkeypatch):
    seal_records("v1", [page("mill", "slow"), page("first", "a mill")])
    go_on, usual = threading.Event(), HasPhrase.map

    def held(self, texts):
        assert "slow" not in texts.array.to_pylist() or go_on.wait(60)
        return usual(self, texts)

    monkeypatch.setattr(HasPhrase, "map", held)
    async with opened("v1") as user:
        try:
            await user.pilot.press(*"/mill", "enter")
            await user.wait_for("so far · searching the text…", absent="0 documents")
            await user.wait_for("a.example/mill")
            await user.pilot.press("escape")
            await user.wait_for("Overview", absent="mill")
            await user.pilot.press(*"/mill", "enter")
            await user.wait_for("so far")
        finally:
            go_on.set()
        await user.settle()
        assert "2 documents · all 10 B searched" in user.text and "so far" not in user.text
        await user.find("slow")
        assert "All › “slow”" in user.text and "1 document ·" in user.text


async def test_a_reader_opened_during_a_search_closes_on_its_own_row(monkeypatch):
    by_text = [page(f"other{number}", f"slow mill {number}") for number in range(9)]
    seal_records("v1", [page("mill-a", "one"), page("mill-b", "two"), *by_text])
    go_on, usual = threading.Event(), HasPhrase.map
    monkeypatch.setattr(HasPhrase, "map", lambda *given: go_on.wait(60) and usual(*given))
    async with opened("v1") as user:
        try:
            await user.pilot.press(*"/mill", "enter")
            await user.wait_for("2 documents so far")
            await user.pilot.press("enter")
            await user.wait_for("Document 1 of 2")
            await user.pilot.press("n")
        finally:
            go_on.set()
        await user.settle()
        (name,) = set(re.findall("mill-[ab]", user.text))
        await user.press("escape")
        assert "of 11" in user.text and re.search(f"▸.*{name}", user.text)


async def test_a_preview_is_never_that_of_another_row(monkeypatch):
    seal_records("v1", [page(number, f"text {number}") for number in range(3)])
    go_on, usual = threading.Event(), preview._read_excerpt
    async with opened("v1") as user:
        await user.press("2")
        assert re.search(r"▸.*example/(\d)(?s:.*)text \1", user.text)
        monkeypatch.setattr(
            preview, "_read_excerpt", lambda *given: go_on.wait(60) and usual(*given)
        )
        try:
            await user.pilot.press("down", "down")
            await user.wait_for("Reading…")
            assert "text " not in user.text
        finally:
            go_on.set()
        await user.settle()
        assert re.search(r"▸.*example/(\d)(?s:.*)text \1", user.text)
        await user.press("p")
        assert "text " not in user.text


async def test_without_text_a_row_is_found_and_says_why(story):
    async with opened("v5") as user:
        await paste(user, "plate-1.png")
        assert "An image (image/png). It has no text" in user.text
        await paste(user, "quotes.example/sayings/41")
        assert "It is excluded, so its text was not stored" in user.text
    shutil.rmtree(".attestrum")
    async with opened("v5") as user:
        await paste(user, "plate-1.png")
        assert "1 document · only URLs and ids searched, since there is no store" in user.text
        assert "Preview" not in user.text and "An image" not in user.text


async def test_a_column_that_the_scope_names_is_shown_and_sorts():
    mails = [" ".join(f"ann{n}@mill.org" for n in range(count)) for count in (2, 3, 1)]
    seal_records("v1", [page(len(text.split()), text) for text in mails])
    async with opened("v1") as user:
        await paste(user, "emails > 0")
        await user.press("2", "s")
        assert "e-mails ▼" in user.text
        assert re.findall(r"(\d) a.example/\1", user.text) == ["3", "2", "1"]
