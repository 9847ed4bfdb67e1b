"""A kept field has a lens, a cell in the table and a line in the reader."""

import re
from datetime import UTC, datetime

import pytest

import attestrum_engine as engine
from tests.support.corpora import save
from tests.support.driving import opened


@pytest.fixture(autouse=True)
def v1():
    records = [
        {
            "text": f"document {n}",
            "Written by": "[b]ann" if n % 3 else "bob",
            "at": datetime(2020 + n % 2, 1, 2, 3, tzinfo=UTC),
            "tags": ["x", "y"],
        }
        for n in range(6)
    ]
    options = engine.Options(keep=("Written by", "at", "tags"))
    engine.seal(save("a.parquet", records), "v1", options, workers=1)


async def test_from_the_lens_to_the_document():
    async with opened("v1", size=(140, 40)) as user:
        await user.press("/", *"fields.")
        assert 'fields."Written by"  fields.at  fields.tags' in user.text
        await user.press("escape", "1")
        for _ in range(30):
            if "Written by" not in str(user.app.focused.border_title):
                await user.press("right")
        await user.press("enter", "2", "p")
        assert "written by = [b]ann" in user.text and "4 of 6 documents" in user.text
        assert user.text.count('["x","y"]') == 4
        await user.press("enter")
        assert re.search(r"fields.at +202\d-01-02 03:00:00 UTC", user.text)


async def test_a_published_folder_opens_under_its_name_and_without_the_withheld_fields():
    engine.publish("v1", "my-org/corpus", "hub")
    async with opened("hub", size=(140, 40)) as user:
        assert "hub" in user.text.splitlines()[0] and "6 documents" in user.text
        await user.press("2", "enter")
        assert "document_id" in user.text and "fields." not in user.text
