"""An honest report, given with other manifests than those that it was made from."""

import json
from pathlib import Path

import pytest

TEXTS = [
    "The ferryman measured the old footbridge by the weir, because the timber had split.",
    "Nine crates of pears went to market on a borrowed handcart before dawn that winter.",
    "Visitors were coming, so an apprentice tarred the landing stage below the orchard.",
]
POLICY = '[[rule]]\nname = "Few go"\nchange = "removed"\nwhere = "edit = \'none\'"\nmax = 5\n'
MAKING = {
    "export": "{} {} --export out",
    "scan": "scan {} {} --out out",
    "dossier": "dossier {} {} --out out",
    "policy": "{} {} --export out --policy policy.toml",
}


@pytest.fixture(autouse=True)
def versions(attestrum):
    """Only the kept id pairs one version's document with the next one's."""
    Path("policy.toml").write_text(POLICY)
    for number, text in enumerate(TEXTS, 1):
        Path("corpus.jsonl").write_text(json.dumps({"id": "page", "text": text}))
        attestrum("seal", "corpus.jsonl", "--keep", "id", "--out", f"v{number}")


def root(version):
    return Path(version, "merkle.root").read_text().strip()


@pytest.mark.parametrize("kind", ["export", "scan", "dossier"])
@pytest.mark.slow(keep=1)
def test_the_failure_says_which_manifest_is_wrong(attestrum, kind):
    attestrum(*MAKING[kind].format("v1", "v2").split())
    swapped = attestrum("verify", "out", "v2", "v1", code=6).out
    assert "its old version is v1/manifest.parquet: give that first" in swapped
    other = attestrum("verify", "out", "v1", "v3", code=6).out
    assert f"it names the root {root('v2')}, which no given manifest has" in other
    alone = attestrum("verify", "out", code=2).err
    assert alone.index(root("v1")[:16]) < alone.index(root("v2")[:16])


@pytest.mark.parametrize("kind", ["scan", "dossier", "policy"])
@pytest.mark.slow(keep=1)
def test_edits_of_published_folders_verify_against_the_sealed_ones(attestrum, kind):
    for version in "v1", "v2":
        attestrum("publish", version, "--name", "lab/corpus", "--out", f"hub-{version}")
    attestrum(*MAKING[kind].format("hub-v1", "hub-v2").split(), "--store", ".attestrum")
    policy = ["--policy", "policy.toml"] if kind == "policy" else []
    verdict = attestrum("verify", "out", "v1", "v2", *policy).out
    assert "withholds the kept field id" in verdict
    assert verdict.splitlines()[-1].startswith("Consistent")


def test_edits_that_neither_pairing_gives_still_fail(attestrum):
    attestrum("scan", "v1", "v2", "--out", "out")
    findings = Path("out/findings.json")
    assert '"by_name":1' in findings.read_text()
    findings.write_text(findings.read_text().replace('"by_name":1', '"by_name":0'))
    assert "by_name is 0, and should be 1" in attestrum("verify", "out", "v1", "v2", code=6).out
