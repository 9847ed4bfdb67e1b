"""The app holds a corpus to rules about content as `--export` does."""

from pathlib import Path

from tests.support import tree
from tests.support.driving import opened


async def test_the_gate_and_its_export_are_those_of_the_command(planted, attestrum):
    Path(".attestrum").rename("elsewhere")
    given = "--policy", "content.toml", "--store", "elsewhere", "--against", "probes.jsonl"
    attestrum("old", "new", "--export", "out", *given, code=9)
    options = {"policy": "content.toml", "store": "elsewhere", "against": ("probes.jsonl",)}
    async with opened("old", "new", size=(140, 40), **options) as user:
        await user.press("4")
        await user.wait_for("3 of 4 rules broken")
        assert "2 documents and 1 undecided" in user.text
        await user.press("e", "enter")
    assert tree("attestrum-report") == tree("out")
