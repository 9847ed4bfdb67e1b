"""Random keys over hostile labels and content, while slow passes are still running."""

import re
import threading
import time
from random import Random

import pytest

import attestrum_engine as engine
from attestrum_engine.query.rows.table import Table
from attestrum_tui.panes.documents.table import DocumentTable
from attestrum_tui.screens.explorer.screen import Explorer
from attestrum_tui.session import Session
from attestrum_tui.widgets.panels.bars import BarPanel
from tests.support import corpora, manifests
from tests.support.driving import opened

KEYS = [
    *"12341122jjjklhgGbxvsSzyndcp?/et",
    *["enter"] * 9,
    *["escape"] * 5,
    "tab",
    "pagedown",
    "down",
    "right",
    "right",
]
TEXTS = [*manifests.HOSTILE, "[b]" * 350_000]


@pytest.fixture
def hostile(monkeypatch):
    for version in "old", "new":
        records = [
            {
                "text": f"{text}\n{version * (n % 2)}{text}",
                "url": f"https://x.example/{text}",
                "source": text,
                "license": TEXTS[n % len(TEXTS) - (version == "new")],
                "included": n % 5 > 0,
                "exclusion_reason": text,
            }
            for n, text in enumerate(TEXTS * 2)
        ]
        engine.seal(corpora.save("a.jsonl", records), f"[{version}]")
    collect, load = Table.collect, Session.load
    monkeypatch.setattr(Table, "collect", lambda *given: time.sleep(0.01) or collect(*given))
    monkeypatch.setattr(Session, "load", lambda *given: time.sleep(0.6) or load(*given))


def assert_nothing_is_stale(explorer):
    audit, scope = explorer.session.audit, explorer.view.scope
    if explorer.tab == "overview":
        for panel in explorer.query(BarPanel):
            if panel.count:
                assert panel.split.total == audit.total(scope.seen_through(panel.lens))
    selection = explorer.query_one(DocumentTable).selection
    if explorer.tab == "documents" and selection is not None:
        assert (len(selection), selection.table) == (
            audit.total(scope).documents,
            audit.table(scope),
        )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
async def test_random_keys(hostile, seed):
    random = Random(seed)
    async with opened(
        "[old]", "[new]", size=random.choice([(80, 24), (140, 40), (30, 9)]), wait=False
    ) as user:
        for key in random.choices(KEYS, k=110):
            await user.pilot.press(key)
            assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", user.text + user.app.clipboard)
            if isinstance(screen := user.app.screen, Explorer) and screen.is_ready:
                assert_nothing_is_stale(screen)
        assert user.app.is_running and not user.app.failure


async def test_markup_and_controls_show_as_themselves(hostile):
    async with opened("[new]", size=(200, 60)) as user:
        assert all(
            text in user.text
            for text in ("[new]", "x[/bold]", "a\\u202eb", "\\x1b[31mred", "日本語のラベル")
        )
        await user.find("source_dataset_id LIKE 'a_b'")
        await user.press("2", "enter")
        assert "a\\u202eb" in user.text and "\u202e" not in user.text


async def test_rows_show_before_the_first_pass_ends(hostile, monkeypatch):
    rows_seen, load = threading.Event(), Session.load
    monkeypatch.setattr(Session, "load", lambda *given: rows_seen.wait(60) and load(*given))
    async with opened("[new]", wait=False) as user:
        await user.wait_for("x.example")
        assert not user.app.screen.is_ready and "while all are counted" in user.text
        rows_seen.set()
