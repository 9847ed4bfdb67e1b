"""A kept field has a lens, a cell in the table and a line in the reader."""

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


@pytest.mark.parametrize("size", [(80,24),(140,40)])
async def test_from_the_lens_to_the_document(size):
    async with opened("v1", size=size) as user:
        for _ in range(30):
            if "Written by" in str(user.app.focused.border_title): break
            await user.press("right")
        print(user.text, user.app.focused.id)
        await user.press("enter")
        print(user.text)
        await user.press("2")
        print(user.text)
        for _ in range(8): await user.press("s")
        await user.press("escape","2")
        await user.press("enter")
        print(user.text)
        await user.press("escape", "/", *"fields.")
        print(user.text)
