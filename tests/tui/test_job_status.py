"""A job's status reaches only its own app, and only on that app's thread."""

import threading

from attestrum_engine import Status
from attestrum_tui import jobs
from attestrum_tui.app import AttestrumApp
from attestrum_tui.launch import Launch
from tests.support.driving import opened


async def test_the_progress_bar_shows_the_latest_status_while_the_job_runs(demo):
    released, threads, results = threading.Event(), set(), []

    def work(progress):
        for done in range(751):
            progress(Status("Weighing", done, 1000))
        return released.wait(60)

    async with opened("v1") as user:
        app = user.app
        app.watch(app, "job_status", lambda: threads.add(threading.current_thread()), init=False)
        try:
            jobs.start(app.screen, "test", work, results.append)
            await user.wait_for(" 75%")
            assert "Weighing" in user.text and app.jobs and not AttestrumApp(Launch()).jobs
        finally:
            released.set()
        await user.settle()
        assert "Weighing" not in user.text
    assert (results, threads) == ([True], {threading.current_thread()})
