"""What must never change: the digests of our outputs, and that earlier releases' files open."""

import json
import shutil
from hashlib import sha256
from pathlib import Path

import pytest
from blake3 import blake3

import attestrum_engine as engine
from tests.support import PROJECT, corpora, tree
from tests.support.planted import seal_planted, versions
from tests.support.takedown import look_up_a_takedown


def digests_of(folder):
    lines = sorted(f"{name} {sha256(data).hexdigest()}\n" for name, data in tree(folder).items())
    return "".join(lines).encode()


@pytest.mark.parametrize("kernel", ["compiled", "plain"])
def test_manifests_and_reports_keep_their_digests(demo, attestrum, monkeypatch, snapshot, kernel):
    monkeypatch.setattr(
        "attestrum_engine.manifest.merkle.tree.KERNEL_FROM_LEAVES",
        0 if kernel == "compiled" else 10**9,
    )
    corpora.pinned_corpus("mixed")
    corpora.save("large.jsonl", corpora.mixed_records(70_000))  # More than one row group.
    corpora.example_corpus()
    shutil.copy(PROJECT / "assets/corpus.toml", ".")
    attestrum("seal", "mixed", "--out", "out/mixed")
    attestrum("seal", "large.jsonl", "--out", "out/large", "--workers", 2)
    attestrum("seal", "corpus.toml", "--out", "out/described")
    attestrum("merge", "out/mixed", "out/large", "v1", "--out", "out/merged")
    attestrum("out/merged", "--export", "out/compose")
    attestrum("v1", "v2", "--export", "out/diff", "--policy", "policy.toml", code=9)
    attestrum("list", "v1", "v2", "--change", "relabelled", "--out", "out/rows.csv")
    attestrum("list", "out/described", "--out", "out/rows.jsonl")
    for template in "eu", "ab2013":
        attestrum("disclose", "v2", "--template", template, "--out", "out/forms")
    snapshot("digests.txt", digests_of("out"))


def test_proofs_keep_their_digests(demo, attestrum, snapshot):
    rows = attestrum("list", "v1", "v2", "--change", "removed", "--columns", "document_id").out
    removed = min(json.loads(line)["document_id"] for line in rows.splitlines())
    for version in "v1", "v2":
        attestrum("prove", version, removed, "0" * 64, "f" * 64, "--out", f"out/{version}")
    snapshot("proof_digests.txt", digests_of("out"))


def test_publications_keep_their_digests(attestrum, snapshot):
    shutil.copytree(PROJECT / "tests/stored/recipe-2", Path.cwd(), dirs_exist_ok=True)
    corpora.pinned_corpus("mixed")
    attestrum("seal", "mixed", "--out", "sealed")
    for arguments in (
        "sealed --out out/unsigned --source-date-epoch 1700000000",
        "v2 --out out/signed --key release.pub",
        "v2 --out out/fields --key release.pub --with-fields",
    ):
        attestrum("publish", "--name", "my-org/corpus", *arguments.split())
    snapshot("publication_digests.txt", digests_of("out"))


CONTENT_COMMANDS = [
    "scan old new --out out/scan --against probes.jsonl",
    "scan old --out out/scan-one --workers 1",
    "overlap new --out out/overlap --against probes.jsonl",
    "old new --export out/gate --policy content.toml --against probes.jsonl",
]


def test_reports_about_content_keep_their_digests(attestrum, snapshot):
    """`make matrix` runs this with the processor's vector instructions, and without them."""
    seal_planted(600)
    for command in CONTENT_COMMANDS:
        attestrum(*command.split(), code=9 if "--policy" in command else 0)
    snapshot("content_digests.txt", digests_of("out"))


def test_a_dossier_of_content_keeps_its_digest(attestrum, snapshot):
    seal_planted()
    review = engine.Review("review.jsonl")
    for record in versions()[1][:24]:
        review.mark(blake3(record["text"].encode()).hexdigest(), "problem", record["url"])
    brought = "--against", "probes.jsonl", "--policy", "content.toml", "--review", review.path
    attestrum("dossier", "old", "new", "--out", "out", *brought, code=9)
    snapshot("dossier_digests.txt", digests_of("out"))


@pytest.mark.parametrize(
    "release", sorted((PROJECT / "tests/stored").iterdir()), ids=lambda folder: folder.name
)
def test_what_a_release_stored_still_opens_whole(attestrum, release):
    shutil.copytree(release, Path.cwd(), dirs_exist_ok=True)
    key = "--key", "release.pub"
    assert (
        "Signed by"
        in attestrum("verify", "v2", "--store", "store", "--corpus", "v2.jsonl", *key).out
    )
    assert (
        "Signed by"
        in attestrum(
            "verify", "changes", "v1", "v2", "--store", "store", "--policy", "policy.toml", *key
        ).out
    )
    attestrum("verify", "composition", "v1")
    assert (
        attestrum(
            "show", "v1", blake3(b"A page that was dropped.").hexdigest(), "--store", "store"
        ).out
        == "A page that was dropped."
    )


@pytest.mark.parametrize("release", ["evidence", "0.2.0"])
def test_stored_evidence_is_still_computed_again(attestrum, release):
    shutil.copytree(PROJECT / "tests/stored" / release, Path.cwd(), dirs_exist_ok=True)
    inputs = "--store store --against probes.jsonl --policy policy.toml --review review.jsonl"
    for arguments, state in {
        f"evidence v1 v2 --key release.pub {inputs}": "signed",
        "published --key release.pub": "signed",
        f"proofs --root {Path('v2/merkle.root').read_text()}": "pinned",
        "form v2/manifest.parquet --key release.pub": "signed",
    }.items():
        verdict = json.loads(attestrum("verify", *arguments.split(), "--json").out)
        assert (verdict["verdict"], verdict["not_recomputed"]) == (state, []), arguments
    taken_back = blake3(b"A page that its author took back.").hexdigest()
    assert "purged" in attestrum("show", "v1", taken_back, "--store", "store", code=1).err


def test_stored_kept_fields_and_recorded_signals_still_read(attestrum):
    shutil.copytree(PROJECT / "tests/stored/recipe-2", Path.cwd(), dirs_exist_ok=True)
    rows = attestrum(
        "list", "v2", "--columns", "input_ordinal,fields.author,fields.year,opt_out"
    ).out
    assert sorted(tuple(json.loads(line).values()) for line in rows.splitlines()) == [
        (0, "A", 2024, False),
        (1, None, None, None),
        (2, None, None, True),
        (3, "C", 2026, None),
    ]


def test_a_lookup_of_content_has_the_same_bytes(snapshot):
    look_up_a_takedown()
    for name in "lookup.csv", "lookup.json":
        snapshot(f"lookup/{name}", Path("out", name).read_bytes())
