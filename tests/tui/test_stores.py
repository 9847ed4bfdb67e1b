from pathlib import Path

import pytest

import attestrum_engine as engine
from tests.support.driving import opened


@pytest.mark.parametrize("stores", [("a", "b"), (".", "a")], ids=["apart", "one nearer by chance"])
async def test_each_version_is_checked_against_its_own_store(stores):
    versions = "a/v1", "b/v2" if stores[1] == "b" else "a/v2"
    for number, (version, store) in enumerate(zip(versions, stores, strict=True)):
        Path("corpus.jsonl").write_text(f'{{"text": "version {number}"}}\n')
        engine.seal("corpus.jsonl", version, store=f"{store}/.attestrum")
    async with opened(*versions) as app:
        verdict = app.app.screen.session.check_store(lambda status: None)
    stored = [check.outcome for check in verdict.checks if check.name == "store"]
    assert (stored, verdict.failures) == (["passed", "passed"], [])
