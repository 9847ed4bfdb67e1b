"""Slow panels are answered together only while none holds up the others."""

from types import SimpleNamespace

from attestrum_engine.base.progress import Status, unwatched
from attestrum_tui.widgets.panels import grid


def panel_reading(rows):
    def ask(view, progress):
        progress(Status("Reading", 0, rows))
        return rows

    return SimpleNamespace(ask=ask, view=None, is_slow=True)


def test_a_long_read_is_left_to_a_job_of_its_own(monkeypatch):
    monkeypatch.setattr(grid, "TOGETHER_SECONDS", 3600)
    panels = list(map(panel_reading, [1, 2, 10**7, 3]))
    assert grid._job_for(panels)(unwatched) == [1, 2]
    assert grid._job_for(panels[2:])(unwatched) == [10**7, 3]
