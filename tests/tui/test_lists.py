"""A list, opened as a scope in the app."""

from tests.support import manifests
from tests.support.corpora import put
from tests.support.driving import opened


async def test_a_lists_path_narrows_to_its_rows():
    rows = [manifests.row(n, source_url=f"https://site{n}.example/page") for n in range(9)]
    manifests.write_folder("v1", manifests.in_order(rows))
    put(
        "works.csv",
        b"Title;Link\nOne;site1.example/page\nTwo;http://www.site2.example/page/\nThree;?\n",
    )
    async with opened("v1") as app:
        await app.find("works.csv")
        assert "listed in works.csv" in app.text
        assert "a list of 3 entries, 1 perhaps unreadable" in app.text
        assert [n for n in range(9) if f"site{n}.example" in app.text] == [1, 2]
        await app.find("list:missing.txt")
        assert "✗ missing.txt" in app.text
