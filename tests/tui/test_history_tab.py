"""The History tab, and the app on more than two versions."""

import gc
import json
import re
import shlex
import shutil
import weakref
from pathlib import Path

import pytest

import attestrum_engine as engine
from attestrum_engine.base import CHANGES
from attestrum_tui.demo.later import PARAGRAPH
from attestrum_tui.panes.history.trend_chart import sparkline
from tests.support.driving import opened
from tests.support.texts import seal_records

ALL_FIVE = ("v1", "v2", "v3", "v4", "v5")
PHRASE = "the mill is grinding again"


def figures(user):
    """Each version's label and whole numbers."""
    return [
        [line[0], *(int(word.replace(",", "")) for word in line if re.fullmatch(r"[\d,]+", word))]
        for line in user.panel("versions")
    ]


async def ask(user, text):
    await user.press("/")
    user.app.focused.value = text
    await user.press("enter")


async def in_both_themes(user, picture, name):
    picture(name, user)
    await user.press("t")
    picture(f"{name}-light", user)
    await user.press("t")


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
@pytest.mark.slow(keep=1)
async def test_pictures(story, picture, size):
    async with opened(*ALL_FIVE, size=size) as user:
        await user.press("6")
        await in_both_themes(user, picture, f"history-{size[0]}")
        await user.press("right")
        picture(f"history-share-{size[0]}", user)
        assert re.search(r"v1 +60 +2,065 +2\.9%", user.text)  # The lessons, which are CC0.
        await user.press("left")
        await ask(user, PHRASE)
        assert "In the corpus since v3: 2 documents in v5." in user.text
        picture(f"history-search-{size[0]}", user)


async def test_it_shows_the_commands_figures_and_opens_any_two(story, attestrum):
    printed = attestrum("history", *ALL_FIVE, "--where", "license_spdx = 'CC0-1.0'").out
    expected = [
        [one[key] for key in ("label", "rows", *CHANGES) if one[key] is not None]
        for one in map(json.loads, printed.splitlines())
    ]
    async with opened(*ALL_FIVE, size=(140, 40)) as user:
        await user.press("6", "right", "enter")
        assert figures(user) == expected
        await user.press("enter", "escape", "up", "enter", "g", "enter")
        assert re.search(r"v1 6849de29 → v4 \w{8}", user.text) and "= CC0-1.0" in user.text
        left = weakref.ref(user.app.screen.session.audit)
        await user.press("4")
        assert "v5" not in user.text and "v1" in user.text
        await user.press("e", "down")
        assert "attestrum list v1 v4 --where" in user.text
        await user.press("up", "enter")
        attestrum("diff", "v1", "v4", "--out", "expected.json")
        assert Path("attestrum-report/report.json").read_text() == Path("expected.json").read_text()
        await user.press("escape")
        assert "v4 " in user.text.partition("→ v5")[0] and figures(user) == expected
        await user.press("escape")
        assert "= CC0-1.0" not in user.text
        for _ in range(20):  # The closed screen's last timers and messages hold it for a moment.
            gc.collect()
            if left() is None:
                break
            await user.pilot.pause(0.1)
        assert left() is None, "a pair that is no longer open is still in memory"


async def test_versions_of_one_name_and_a_scope_that_does_not_fit():
    for year, score in (2023, None), (2024, None), (2025, 7):
        seal_records("sealed", [{"text": str(year), "score": score}], keep=("score",) * bool(score))
        Path(str(year)).mkdir()
        shutil.move("sealed", str(year))
    names = [f"{year}/sealed/manifest.parquet" for year in (2023, 2024, 2025)]
    async with opened(*names) as user:
        assert re.search(r"2024/sealed \w+ → 2025/sealed", user.text)
        await user.press("4")
        assert re.search(r"(?s)2024/sealed.*2025/sealed", user.text.partition("Roots")[2])
        await user.press("6")
        await ask(user, "fields.score > 5")
        assert re.search(r"2023/sealed +unknown", user.text)
        assert "Can't tell for" in user.text
        await user.press("g", "enter", "enter")
        assert "→" not in user.text.splitlines()[0] and "fields.score" not in user.text


async def test_the_exported_command_reads_the_same_content(story, attestrum):
    shutil.move(".attestrum", "kept")
    async with opened(*ALL_FIVE, store="kept", against=("arithmetic-test.jsonl",)) as user:
        await ask(user, "overlap >= 0.5")
        await user.press("e", "down")
        attestrum(*shlex.split(user.app.screen.command)[1:])
    assert len(Path("attestrum-rows.csv").read_text().splitlines()) == 1 + 20


@pytest.mark.slow
async def test_the_answer_says_what_was_searched(story):
    async with opened(*ALL_FIVE) as user:
        await user.press("6")
        await ask(user, PARAGRAPH.replace("hard to sleep", "easy to oversleep"))
        assert "Not found in v1 to v5." in user.text
        await user.press("a")
        assert "In the corpus since v3" in user.text
    shutil.rmtree(".attestrum")
    async with opened(*ALL_FIVE) as user:
        await user.press("6")
        await ask(user, PHRASE)
        assert "Not found in v1 to v5. Only URLs and ids searched, since there is no" in user.text


async def test_a_bad_older_version_is_named():
    names = [seal_records(name, [name]) for name in "abc"]
    async with opened("gone", "b", "c", wait=False) as user:
        await user.wait_for("gone")
        assert isinstance(user.app.failure, engine.AttestrumError)
    Path("a/merkle.root").write_text("0" * 64 + "\n")
    async with opened(*names) as user:
        await user.press("6")
        assert "merkle.root" in user.text and user.panel("versions")[0] == ["a", "not", "counted"]


async def test_the_picker_opens_several():
    for name in "abc":
        seal_records(name, [name])
    async with opened() as user:
        await user.press("down", "space", "g", "space", "down", "enter", "6")
        assert [line[0] for line in figures(user)] == ["b", "a", "c"]


def test_a_sparkline_tells_none_from_unknown():
    assert sparkline([None, 0, 0.001, 0.2, 0.35], 9) == " .▁▄▇"
    assert sparkline([0.5, 1], 4) == "▄▄▇▇"
    assert sparkline([0, *[0.5] * 48, 1], 4) == ".▄▄▇"
