"""What the top lines keep in sight at 80 columns."""

import pytest

from tests.support.driving import opened
from tests.support.texts import seal_records

URL = "https://forum.example/" + "a-long/shared/path/" * 4 + "4711"
TEXT = " ".join(f"word{number}" for number in range(60))


def version(name, text):
    return seal_records(name, [{"text": text, "url": URL}])


async def test_the_reader_and_the_difference_keep_the_end_of_a_url():
    async with opened(version("v1", TEXT), version("v2", f"{TEXT} more")) as user:
        await user.press("2", "enter")
        assert "…/4711" in user.text.splitlines()[1]
        await user.press("d")
        assert all(line.rstrip().endswith("…/4711") for line in user.text.splitlines()[1:3])


@pytest.mark.slow
async def test_the_last_tab_stands_apart_from_what_is_counted():
    async with opened(*(version(f"v{number}", TEXT) for number in range(3))) as user:
        for key in "bxxbxx":
            await user.press(key)
            assert "6 History  " in user.text.splitlines()[1]
