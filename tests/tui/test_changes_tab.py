"""The Changes tab on the demo's last release, whose edits and moves are known."""

import shutil
from dataclasses import replace

from attestrum_engine.query.first_pass.snapshot import Snapshot
from tests.support.driving import opened


def figures(user, panel):
    return {" ".join(words[:2]): words[-1] for words in user.panel(panel)}


async def test_enter_opens_the_documents_of_an_edit_a_move_and_a_domain(story, picture):
    async with opened("v4", "v5") as user:
        await user.go_to("edits")
        assert "Enter reads" in user.text  # Here every corpus counts as large.
        await user.press("enter")
        edits = figures(user, "edits")
        assert (edits["formatting only"], edits["punctuation only"]) == ("18", "7")
        assert (edits["words changed"], edits["no successor"]) == ("50", "310")
        assert "unread: 1 added with no text" in user.text and not set("≠×=") & set(user.text)
        for panel, downs, crumb, rows in [
            ("edits", 2, "removed › words changed", 50),
            ("moves", 1, "moved › now at mirror.example", 16),
            ("moved-registered_domain", 0, "domain = tutor.example", 120),
            ("moved-opt_out", 1, "opted out", 125),
        ]:
            await user.go_to(panel)
            await user.press(*["down"] * downs, "enter")
            assert crumb in user.text and f"row 1 of {rows}" in user.text
            await user.press("escape")
        for size in (80, 24), (140, 40):
            await user.pilot.resize_terminal(*size)
            await user.go_to("kinds")
            for theme in "dark", "light":
                picture(f"edits-{size[0]}-{theme}", user)
                await user.press("t")


async def test_the_edits_of_a_small_release_fill_in_unasked(demo):
    async with opened("v1", "v2", scans_unasked=2_000_000) as user:
        assert "words changed" in user.text and "not scanned" in user.text


async def test_without_a_store_the_edits_say_so(demo):
    shutil.rmtree(".attestrum")
    async with opened("v1", "v2") as user:
        assert "No store was found" in user.text and "no successor" not in user.text


async def test_the_roots_in_checks_are_never_the_indexes(demo, monkeypatch):
    async with opened("v1"):
        pass
    load = Snapshot.load

    def with_another_root(manifest, pieces):
        snapshot = load(manifest, pieces)
        return replace(snapshot, composition=replace(snapshot.composition, root="f" * 64))

    monkeypatch.setattr(Snapshot, "load", with_another_root)
    monkeypatch.setattr("attestrum_tui.panes.checks.pane.AUTO_CHECK_UP_TO_ROWS", 0)
    async with opened("v1", size=(80, 40)) as user:
        await user.press("4")
        assert "v1 ffffffff" in user.text and "not run  v1" in user.text
        await user.press("enter")
        sealed = user.app.screen.session.manifests[0].sealed_root
        assert "matches  v1" in user.text and sealed in user.text
