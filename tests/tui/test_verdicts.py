"""The Checks tab claims no more than verify does."""

from pathlib import Path

import attestrum_engine as engine
from tests.support import manifests
from tests.support.driving import opened
from tests.support.manifests import row


async def test_an_export_is_held_to_the_signer_and_its_broken_rules_show():
    manifests.write_folder("v1", manifests.in_order([row(1)]))
    Path("policy.toml").write_text('[[rule]]\nname = "Nothing at all"\nmax = 0')
    engine.keygen("k", "")
    key = engine.WithKey("k.key", str)
    engine.sign(["v1"], key)
    engine.export(["v1"], "attestrum-report", policy="policy.toml")
    Path("attestrum-report/extra.txt").touch()
    async with opened("v1", size=(140, 40), signer=engine.Signer("k.pub")) as user:
        await user.press("4", "down", "down", "down", "enter", "enter")
        assert "FAILED · see Checks" in user.text and "FAILED   Export" in user.text

        engine.sign(["attestrum-report", "v1"], key, engine.Expected(policy="policy.toml"))
        await user.press("enter", "enter")
        assert "FAILED" not in user.text and "passed   Export" in user.text
        for words in (
            "1 of 1 rule broken (as signed)",
            "Nothing at all",
            "attestrum-report/extra.txt",
        ):
            assert words in user.text
