"""What the app says of a purged document."""

import pytest

import attestrum_engine as engine
from tests.support.driving import opened
from tests.support.purging import GONE, seal


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
async def test_the_preview_and_the_reader_say_purged(size):
    seal([b"the mill by the weir"], [])
    engine.purge("v1", GONE).carry_out()
    async with opened("v1", size=size) as user:
        await user.press("2")
        assert "It was purged" in user.text
        await user.press("enter")
        assert "It was purged from the store" in user.text
        assert "DAMAGED" not in user.text and "weir" not in user.text
