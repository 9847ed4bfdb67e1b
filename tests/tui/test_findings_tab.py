import shutil
from threading import Event

import psutil

from attestrum_engine.attention import BackgroundScan
from attestrum_tui import jobs
from tests.support.driving import opened
from tests.support.manifests import HOSTILE, in_order, row, write

PROBES = ("arithmetic-test.jsonl",)


async def _pictures(name, user, picture):
    for width, height in (140, 40), (80, 24):
        await user.pilot.resize_terminal(width, height)
        for theme in "dark", "light":
            await user.settle()
            picture(f"{name}-{width}x{height}-{theme}", user)
            await user.pilot.press("t")


async def test_the_first_screen_points_to_findings_that_lead_to_their_documents(story, picture):
    async with opened("v4", "v5", against=PROBES, scans_unasked=10**8) as user:
        assert "17 documents lost their opt-out" in user.text and "+11 in 5 Findings" in user.text
        assert "read 2,441 of 2,443 distinct documents" in user.text
        await user.press("5")
        await _pictures("findings", user, picture)
        await user.press("enter")
        assert "lost opt-out" in user.text and " 17 of " in user.text and "row 1 of 17" in user.text

        await user.press("escape", "right", "G")
        assert "20 found of arithmetic-test.jsonl" in user.text and "quizbank.example" in user.text
        await user.press("enter")
        assert "holds arithmetic-test.jsonl#" in user.text and "row 1 of 1" in user.text

        await user.press("escape")
        await user.find("registered_domain = 'quizbank.example'")
        await user.press("1")
        assert "6 of 60 items of arithmetic-test.jsonl are in this scope" in user.text


async def test_labels_show_at_once_and_the_scan_goes_on_in_another_tab(planted, monkeypatch):
    may_go_on, run = Event(), BackgroundScan.run
    monkeypatch.setattr(BackgroundScan, "run", lambda *given: may_go_on.wait(60) and run(*given))
    async with opened("new", size=(140, 40)) as user:
        assert "5 starts it" in user.text and "The texts are not read yet" in user.text
        await user.pilot.press("5")
        await user.wait_for("waiting for the scan")
        assert "Not yet read for personal data, licences" in user.text and "scan 1/2" in user.text
        await user.pilot.press("1", "x")
        may_go_on.set()
        await user.settle()
        assert "Needs attention  1 document contradicts its licence label" in user.text
        await user.press("5")
        assert "4 documents hold a secret" in user.text and "Not yet read" not in user.text


async def test_a_stage_that_fails_is_told_and_stops_no_other(planted):
    async with opened("new", against=("gone.jsonl",), size=(140, 40)) as user:
        await user.press("5")
        assert "The scan for test items in new failed: gone.jsonl" in user.text
        assert "4 documents hold a secret" in user.text and "not read: Test items" in user.text


async def test_with_no_store_the_labels_tell_what_they_can(story, picture):
    shutil.rmtree(".attestrum")
    async with opened("v4", "v5") as user:
        await user.press("5")
        assert "24 documents got a more permissive licence" in user.text
        assert "There is no store, so only the labels were checked. --store DIR" in user.text
        await _pictures("findings-no-store", user, picture)


async def test_a_label_stays_text():
    label = "".join(HOSTILE[:4])
    write("m.parquet", in_order([row(1, {"robots_disallow": True}, registered_domain=label)]))
    async with opened("m.parquet", size=(200, 24)) as user:
        for tab in "15":
            await user.press(tab)
            assert "x[/bold][@click=app.quit]y\\x1b[31mred" in user.text


async def test_quitting_ends_the_scan_and_waits_for_no_thread_that_only_reads(planted):
    may_end = Event()
    async with opened("new", scans_in_processes=True) as user:
        jobs.start(user.app, "deaf", lambda _: may_end.wait(60), lambda _: None)
        await user.pilot.press("5")
        while not (
            scanners := [
                one for one in psutil.Process().children() if "scanner" in str(one.cmdline())
            ]
        ):
            await user.pilot.pause(0.01)
        await user.pilot.press("q")
    assert user.app.has_stuck_threads() and not any(one.is_running() for one in scanners)
    may_end.set()
