"""A long sort shows its first rows while it sorts the rest."""

import re
import threading

import pytest

from attestrum_engine.query.rows import selection
from tests.support import manifests
from tests.support.driving import opened


@pytest.fixture
def go_on(monkeypatch):
    """The sort of all rows waits for it."""
    rows = (
        manifests.row(n, size_bytes=100 + n, source_url=f"https://a.example/{n}") for n in range(12)
    )
    manifests.write("m.parquet", manifests.in_order(rows))
    go_on, usual = threading.Event(), selection.sorted_records
    monkeypatch.setattr(selection, "SORTED_AT_ONCE", 8)
    monkeypatch.setattr(selection, "LEADING_ROWS", 3)
    monkeypatch.setattr(
        selection, "sorted_records", lambda *given: go_on.wait(60) and usual(*given)
    )
    return go_on


async def test_the_largest_come_before_the_sort_ends(go_on):
    async with opened("m.parquet") as user:
        await user.press("2")
        try:
            await user.pilot.press("s")
            await user.wait_for("3 documents so far · sorting the rest…")
            await user.wait_for("109 B")
            assert re.findall(r"(1\d\d) B", user.text)[:3] == ["111", "110", "109"]
            await user.pilot.press("down")
        finally:
            go_on.set()
        await user.settle()
        assert "row 2 of 12" in user.text and "so far" not in user.text
        assert "100 B" in user.text


async def test_a_reader_opened_on_the_first_rows_gets_the_rest(go_on):
    async with opened("m.parquet") as user:
        await user.press("2")
        try:
            await user.pilot.press("s")
            await user.wait_for("109 B")
            await user.pilot.press("enter")
            await user.wait_for("Document 1 of 3")
        finally:
            go_on.set()
        await user.settle()
        assert "Document 1 of 12" in user.text
        await user.press("n", "n", "n")
        assert "Document 4 of 12" in user.text and "a.example/8" in user.text
        await user.press("escape")
        assert "row 4 of 12" in user.text
