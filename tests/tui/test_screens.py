import shutil
from pathlib import Path

import pytest

import attestrum_engine as engine
from tests.support import corpora, manifests, tree
from tests.support.bad_manifests import BAD_MANIFESTS
from tests.support.driving import opened

pytestmark = pytest.mark.usefixtures("demo")


@pytest.mark.parametrize("size", [(80, 24), (132, 38), (200, 60)], ids=lambda size: str(size[0]))
@pytest.mark.slow(keep=1)
async def test_every_tab_and_dialog(picture, size):
    async with opened("v1", "v2", size=size, policy="policy.toml") as user:
        for name, keys in {
            "changes": [],
            "overview": ["1"],
            "checks": ["4"],
            "documents": ["2"],
            "document": ["enter"],
            "help": ["escape", "?"],
            "export": ["escape", "e"],
            "search": ["escape", "/", *"lan"],
            "light": ["escape", "1", "t"],
        }.items():
            await user.press(*keys)
            if size[0] == 80 or name in ("changes", "overview", "documents", "document"):
                picture(f"{name}-{size[0]}", user)


@pytest.mark.parametrize("arguments", [["v2"], ["v1", "v2"]])
@pytest.mark.parametrize("policy", [None, "policy.toml"])
@pytest.mark.slow(keep=1)
async def test_the_screens_export_equals_the_commands(attestrum, arguments, policy):
    policy = policy and str(corpora.put(policy, '[[rule]]\nwhere = "opt_out"\nmax = 0'))
    async with opened(*arguments, policy=policy, label="Spring", timestamp="then") as user:
        await user.press("1", "enter", "x", "b", "e")
        assert "report.json always covers the whole corpus" in user.text
        await user.press("enter")
    options = ["--policy", policy] if policy else []
    attestrum(
        *arguments,
        "--export",
        "out",
        "--label",
        "Spring",
        "--timestamp",
        "then",
        *options,
        code=9 if policy else 0,
    )
    assert tree("attestrum-report") == tree("out") != {}


@pytest.mark.parametrize(("downs", "template"), [(2, "eu"), (3, "ab2013")])
async def test_the_dialog_offers_both_forms(attestrum, downs, template):
    async with opened("v1", "v2") as user:
        await user.press("e", *["down"] * downs, "enter")
    attestrum("disclose", "v2", "--template", template, "--out", "out")
    assert tree("attestrum-disclosure") == tree("out")


@pytest.mark.parametrize("fault", ["missing", "cut off", "foreign", "unsorted"])
async def test_a_bad_manifest_on_screen(picture, fault):
    make, code, words = BAD_MANIFESTS[fault]
    make("bad.parquet")
    async with opened("v1", "bad.parquet") as user:
        await user.press("e", "enter")
        assert words in user.text and user.app.failure.exit_code == code
        if fault == "unsorted":
            picture("failure", user)
    assert not Path("attestrum-report").exists()


async def test_a_contradicted_root_opens_under_a_warning_and_exports_nothing(picture):
    shutil.copy("v1/merkle.root", "v2")
    async with opened("v2") as user:
        assert "DO NOT TRUST" in user.text and "FAILED" in user.text and "CC-BY-SA-4.0" in user.text
        picture("contradicted-root", user)
        await user.press("e", "enter")
        assert "Nothing was written" in user.text
    assert not Path("attestrum-report").exists()


async def test_the_header_says_only_what_has_been_verified(monkeypatch):
    async def header(**options):
        async with opened("v1", **options) as user:
            return user.text.splitlines()[0]

    assert "consistent · unsigned" in await header()
    for name in "ours", "theirs":
        engine.keygen(name, "")
    engine.sign(["v1"], engine.WithKey("ours.key", str))
    assert "consistent · bundle not verified" in await header()
    assert "✓ signed by the key ours.pub" in await header(signer=engine.Signer("ours.pub"))
    assert "FAILED" in await header(signer=engine.Signer("theirs.pub"))
    monkeypatch.setattr("attestrum_tui.panes.checks.pane.AUTO_CHECK_UP_TO_ROWS", 0)
    assert "unchecked · bundle not verified" in await header()


async def test_the_checks_tab_starts_the_long_checks():
    async with opened("v2", size=(100, 40)) as user:
        await user.press("4", "down", "enter")
        assert "passed   store" in user.text
        await user.press("down", "enter")
        await user.type("v1.jsonl")
        assert "FAILED   corpus content" in user.text


async def test_enter_on_a_rule_opens_its_documents():
    rows = [
        row for row in manifests.read("v2") if row["included"] and row["signals"]["robots_disallow"]
    ]
    async with opened("v1", "v2", policy="policy.toml") as user:
        await user.press("4", "down", "down", "down", "enter")
        assert (
            "against “Opt-outs are respected”" in user.text and f"row 1 of {len(rows)}" in user.text
        )


async def test_a_filter_completes_and_fails_in_place():
    async with opened("v2") as user:
        await user.find("langauge = 'de'")
        assert "Did you mean language?" in user.text
        await user.press("escape", "/", *"source_t", "tab", *" = 'sy", "tab", "enter")
        assert "All › source_type = 'synthetic'" in user.text and "420 of" in user.text


async def test_without_a_store_the_document_says_how_to_get_one():
    shutil.rmtree(".attestrum")
    async with opened("v2") as user:
        await user.press("2", "enter")
        assert "--no-store" in user.text


async def test_the_picker_opens_one_two_or_the_demo(picture):
    corpora.save("shard.parquet", [{"text": "a"}])
    async with opened() as user:
        await user.press("space")
        picture("picker", user)
        await user.press("enter")
        assert "v1 6849de29 → v2" in user.text
    async with opened() as user:
        await user.press("G", "enter")
        assert "v4 4d7cb4c1 → v5" in user.text


async def test_the_mouse_and_the_palette():
    async with opened("v2") as user:
        await user.pilot.double_click("#language", (5, 2))
        await user.settle()
        assert "All › language = de" in user.text
        await user.pilot.click("#tabs", (15, 0))
        await user.settle()
        await user.pilot.click("#titles", (15, 0))
        await user.pilot.click("#crumbs", (2, 0))
        await user.settle()
        assert "size ▼" in user.text and "language = de" not in user.text
        await user.press("ctrl+p", *"weigh by")
        await user.wait_for("Weigh by bytes", absent="Key: esc")
        await user.press("enter")
        await user.wait_for("· by bytes")


async def test_no_color_keeps_every_signal(monkeypatch, picture):
    monkeypatch.setenv("NO_COLOR", "1")
    async with opened("v1", "v2") as user:
        assert all(mark in user.text for mark in "▸▲▼")
        picture("no-color", user)


async def test_an_empty_manifest():
    async with opened(str(manifests.write("empty.parquet", [])), "v1") as user:
        await user.press("v", "1", "enter", "2", "enter", "s", "y")
        assert "0 documents" in user.text
