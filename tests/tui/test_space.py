"""Panels take the room that they need, and the one with the cursor stays where it is."""

import random
from itertools import combinations
from pathlib import Path

import attestrum_engine as engine
from attestrum_tui.widgets.panels.packing import Need, bottom, grown, placed
from tests.support import corpora, manifests
from tests.support.driving import opened


def cells_of(box):
    columns = range(box.column, box.column + box.span)
    return {(column, line) for column in columns for line in range(box.top, box.top + box.height)}


def test_panels_never_overlap_and_grow_only_into_spare_room():
    rng = random.Random(15)
    for _ in range(200):
        columns, height, needs = rng.choice([1, 2, 3, 4]), rng.randint(5, 50), {}
        for number in range(rng.randint(1, 12)):
            least = rng.randint(3, 9)
            needs[number] = Need(rng.choice([1, 1, 2]), least, least + rng.choice([0, 0, 3, 99]))
        cursor = rng.choice(list(needs))
        box = placed(needs, columns, {})[cursor]
        held = rng.choice([{}, {cursor: box._replace(top=rng.randint(0, 20))}])
        first = placed(needs, columns, held)
        boxes = grown(first, needs, height, held)
        assert not any(cells_of(a) & cells_of(b) for a, b in combinations(boxes.values(), 2))
        assert all(need.least <= boxes[one].height <= need.most for one, need in needs.items())
        assert all(boxes[one][:3] == box[:3] for one, box in held.items())
        assert bottom(boxes) <= max(height, bottom(first))


async def test_a_panel_is_as_tall_as_its_rows_or_says_how_many_more(demo):
    domains = {row["registered_domain"] for row in manifests.read("v2") if row["included"]}
    async with opened("v2", size=(140, 40)) as user:
        panels = [one for one in user.app.screen.query_one("#overview").panels if one.display]
        assert all(one.size.height == one.count for one in panels) and " more" not in user.text
        assert "Modality: all text" in user.text and "MIME type: all text/plain" in user.text
        await user.pilot.resize_terminal(80, 24)
        await user.go_to("registered_domain")
        hidden = len(domains) - user.app.focused.size.height
        assert f"↓ {hidden} more" in user.text
        await user.press("G")
        assert f"↑ {hidden} more" in user.text


async def test_not_recorded_is_not_none():
    engine.seal([corpora.put("a.txt", "a"), corpora.put("b.txt", "b" * 400)], "plain")
    async with opened("plain") as user:
        said = " ".join(user.text.split())
        assert "Exclusion reason: none" in said and user.app.focused.id == "size_bytes"
        assert "not recorded: Licence, Source type, Language, Dataset, Domain, Opt-out" in said


async def test_the_cursors_panel_keeps_its_place_as_the_scope_changes(demo):
    async with opened("v2") as user:
        for name in "language", "opt_out", "fetched_at":
            await user.go_to(name)
            panel = user.app.focused
            before = panel.region
            await user.press("enter")
            assert user.app.focused is panel and panel.region.offset == before.offset
            await user.press("escape")
            assert panel.region == before


async def test_slow_lenses_are_counted_only_in_sight(demo):
    async with opened("v2", size=(80, 14)) as user:
        assert not user.app.screen.query_one("#size_bytes").is_answered
        await user.pilot.resize_terminal(140, 40)
        await user.settle()
        assert "Exclusion reason" in user.text and "ounting" not in user.text


async def test_the_masthead_and_the_key_bar_are_whole_at_80_columns(story):
    names = [f"long-name-of-release-{number}" for number in (3, 4, 5)]
    for name in names:
        Path(f"v{name[-1]}").rename(name)
    async with opened(*names) as user:
        await user.press("enter", "b")
        for tab in "1234":
            await user.press(tab)
            title, tabs, _, totals, *_, keys = user.text.splitlines()
            assert "…" not in title + tabs + totals
            assert f"{names[1]} → {names[2]}" in title and "consistent · unsigned" in title
            assert "6 History" in tabs and "bytes" in tabs and "? Help  q Quit" in keys
