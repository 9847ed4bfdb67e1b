from pathlib import Path

from tests.support import tree
from tests.support.corpora import put
from tests.support.driving import opened


async def test_the_app_replaces_neither_a_manifest_nor_the_users_own_report(demo):
    put("attestrum-report/report.md", "mine")
    before = tree(".")
    async with opened("v1") as app:
        await app.press("e", "enter")
        await app.wait_for("Nothing was written. attestrum-report/report.md")
        await app.press("down")
        app.app.screen.path.value = str(Path("v2", "manifest.parquet"))
        await app.press("enter", "enter")
        await app.wait_for("is a manifest")
    assert tree(".") == before
