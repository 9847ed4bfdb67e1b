"""What a key needs is loaded while the app is idle, and Numba only where there are texts."""

import subprocess
import sys

import pytest

import attestrum_engine as engine
from attestrum_engine.base.names import STORE_FOLDER

SCRIPT = """
import asyncio, sys
from tests.support.driving import opened

async def main():
    async with opened(sys.argv[1]) as user:
        while user.app._to_preload:
            await asyncio.sleep(0.05)
        await user.settle()
        idle = set(sys.modules)
        await user.press("/", "a", "escape", "2", "enter", "/", "a", "enter")
        print("numba" in idle, *(set(sys.modules) - idle))

asyncio.run(main())
"""


@pytest.mark.parametrize("has_store", [True, False])
@pytest.mark.slow(keep=1)
def test_the_first_letter_and_the_first_find_wait_for_no_library(has_store, tmp_path, pytestconfig):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus" / "a.txt").write_text("a word")
    engine.seal(
        [tmp_path / "corpus"],
        tmp_path / "v1",
        store=tmp_path / STORE_FOLDER if has_store else None,
    )
    output = subprocess.check_output(
        [sys.executable, "-c", SCRIPT, str(tmp_path / "v1")], cwd=pytestconfig.rootpath, text=True
    )
    had_numba, *loaded_by_keys = output.split()
    assert had_numba == str(has_store)
    assert "sqlglot" not in loaded_by_keys
    assert not (has_store and "numba" in loaded_by_keys)
