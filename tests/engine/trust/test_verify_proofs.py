"""What `verify` and `sign` make of proofs: where the root comes from, and what the verdict claims."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import attestrum_engine as engine
from tests.support import manifests, naive, proofs, tool
from tests.support.proofs import honest, id_of, save, write_corpus

LEAVES = [id_of(number) for number in (10, 20, 30, 40, 50)]
ROOT = naive.root(LEAVES)
IN, OUT = id_of(20).hex(), id_of(25).hex()
PRESENT, ABSENT = f"proofs/{IN}.json", f"proofs/{OUT}.json"


@pytest.fixture(scope="module")
def key_pairs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name in "lab", "other":
        engine.keygen(folder / name, "a test password")
    return folder


@pytest.fixture(autouse=True)
def proved(own_folder, key_pairs):
    shutil.copytree(key_pairs, ".", dirs_exist_ok=True)
    write_corpus("v", LEAVES)
    write_corpus("w", LEAVES[1:])
    engine.prove("v", [IN, OUT], "proofs")


def orders(attestrum, *arguments):
    verdict = json.loads(attestrum("verify", *arguments, "--json").out)
    return verdict["verdict"], {proof["order"] for proof in verdict["proofs"]}


def test_the_verdict_says_what_was_proved_and_no_more(attestrum):
    out = attestrum("verify", PRESENT, "--root", ROOT.upper()).out
    assert f"Proved: document {IN} is in the corpus with the root {ROOT}." in out
    assert "not whether a document was trained on" in out and "order" not in out
    assert "no path vouches for the number of rows" in out
    out = attestrum("verify", ABSENT, "--root", ROOT).out
    assert f"document {OUT} is NOT in" in out and "ASSUMED" in out
    Path("proofs/letter.txt").write_text("Dear claimant")
    out = attestrum("verify", "proofs", "v").out
    assert (
        "1 document is in, and 1 document is NOT in," in out
        and "was checked in the manifest" in out
    )
    assert out.count("the manifest gives this very proof") == 2
    assert f"Not covered: {Path('proofs/letter.txt')}" in out


def test_the_json_has_the_claim_only_if_all_holds(attestrum):
    verdict = json.loads(attestrum("verify", ABSENT, "--root", ROOT, "--json").out)
    claim = {"document_id": OUT, "is_included": False, "root": ROOT, "order": "assumed"}
    assert verdict["proofs"] == [claim | {"file": str(Path(ABSENT))}]
    assert orders(attestrum, "proofs", "w", "v") == ("consistent", {"checked"})
    assert orders(attestrum, "proofs", "v", "--root", ROOT) == ("pinned", {"checked"})
    Path(PRESENT).write_text("{")
    assert json.loads(attestrum("verify", "proofs", "v", "--json", code=6).out)["proofs"] == []


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ([], 2, "Give the root that you trust with --root"),
        (["--root", ROOT[:12]], 2, "64 hex digits"),
        (["--root", ROOT, "--sha256", ROOT], 2, "--sha256 is checked against a manifest"),
        (["--root", ROOT, "--store", "v"], 2, "--store is checked against a manifest"),
        (["--root", ROOT, "--corpus", "v"], 2, "--corpus is checked against a manifest"),
        (["--root", "ab" * 32], 6, "for another root"),
        (["w"], 6, "for another root"),
        (["v", "--root", "ab" * 32], 6, "a manifest failed first"),
        (["--key", "lab.pub"], 6, "no bundle covers it"),
        (["--key", "lab.pub", "--root", ROOT], 6, "no bundle covers it or its root"),
        (["v", "--key", "lab.pub"], 6, "no bundle covers it"),
    ],
)
def test_a_root_must_come_from_outside(attestrum, arguments, code, message):
    run = attestrum("verify", "proofs", *arguments, code=code)
    assert message in run.out + run.err and "Proved" not in run.out


@pytest.mark.parametrize(
    ("file", "old", "new", "anchor", "code", "message"),
    [
        (PRESENT, '"leafIndex":1', '"leafIndex":0', "root", 6, "does not lead to the root"),
        (PRESENT, '"predicateType"', '"type"', "root", 6, "has no predicateType"),
        (PRESENT, "}]}", "", "root", 6, "cut off"),
        (PRESENT, '"leafHash"', '"LeafHash":"","leafHash"', "root", 6, "unknown key"),
        (PRESENT, "proof/v0.3", "proof/v0.4", "root", 8, "does not read"),
        (PRESENT, "exact-blake3", "min-hash", "root", 8, "no path proves a match by min-hash"),
        (PRESENT, proofs.sha256_of(id_of(20)), "ab" * 32, "v", 6, "sha256 should be"),
        (PRESENT, f'"name":"{IN}"', '"name":"a novel"', "v", 0, "no path vouches for names"),
        (
            ABSENT,
            '"treeSize":5',
            '"treeSize":7',
            "root",
            0,
            "no path vouches for the number of rows",
        ),
        (ABSENT, '"treeSize":5', '"treeSize":7', "v", 6, "treeSize is 7, and should be 5"),
    ],
)
def test_tampering(attestrum, file, old, new, anchor, code, message):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))
    given = ["proofs", *(["--root", ROOT] if anchor == "root" else [anchor])]
    out = attestrum("verify", *given, code=code).out
    assert message in out and "a novel" not in out
    if code:
        attestrum("sign", *given, "--key", "lab.key", code=code)


def test_a_proof_may_be_renamed_but_not_to_another_id(attestrum):
    for name, code in ("answer.json", 0), (f"{IN} (1).json", 6), (f"{IN.upper()}.json", 6):
        shutil.copy(ABSENT, name)
        out = attestrum("verify", name, "--root", ROOT, code=code).out
        assert ("named for another id" in out) == bool(code)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_proof_that_an_editor_saved_again_still_verifies(attestrum, encoding):
    text = json.dumps(json.loads(Path(ABSENT).read_bytes()), indent=2)
    Path(ABSENT).write_text(text, encoding, newline="\r\n")
    assert "this very proof" in attestrum("verify", ABSENT, "v").out


def test_an_unsorted_tree_has_both_proofs_and_only_assuming_lets_one_pass(attestrum):
    leaves = [id_of(number) for number in (10, 30, 20)]
    root = naive.root(leaves)
    lie = save(proofs.absence(leaves, id_of(20), 0, 1), "both/absent.json")
    save(honest(leaves, id_of(20)), "both/present.json")
    assert "ASSUMED" in attestrum("verify", lie, "--root", root).out
    assert "not in order" in attestrum("verify", "both", "--root", root, code=6).out
    rows = manifests.in_order(map(manifests.row, leaves))
    manifests.write_folder("unsorted", [rows[0], rows[2], rows[1]])
    assert "out of order" in attestrum("verify", lie, "unsorted", code=6).out


def test_signed_proofs_need_neither_manifest_nor_root(attestrum):
    attestrum("sign", "proofs", "v", "--key", "lab.key")
    assert orders(attestrum, "proofs", "v", "--key", "lab.pub") == ("signed", {"checked"})
    shutil.rmtree("v")
    for given in "proofs", ABSENT, "proofs/bundle.sigstore.json":
        assert orders(attestrum, given, "--key", "lab.pub") == ("signed", {"vouched"})
    out = attestrum("verify", "proofs", "--key", "lab.pub", "--root", ROOT).out
    assert "the signer vouches for it" in out and "and the labels" not in out
    attestrum("verify", "proofs", "--key", "other.pub", code=6)
    attestrum("verify", "proofs", "--key", "lab.pub", "--root", "ab" * 32, code=6)

    added = save(honest(LEAVES[1:], LEAVES[0]), "proofs/added.json")
    assert "another root" in attestrum("verify", "proofs", "--key", "lab.pub", code=6).out
    Path(added).unlink()
    Path(PRESENT).write_bytes(Path(PRESENT).read_bytes().replace(b"manifest.parquet", b"x"))
    assert (
        "not the file that was signed"
        in attestrum("verify", "proofs", "--key", "lab.pub", code=6).out
    )


def test_one_proof_is_handed_over_with_its_own_bundle(attestrum):
    attestrum("sign", ABSENT, "v", "--key", "lab.key")
    Path(PRESENT).unlink()
    assert Path(f"{ABSENT}.sigstore.json").exists()
    assert orders(attestrum, "proofs", "--key", "lab.pub") == ("signed", {"vouched"})


def test_signing_with_only_a_root_vouches_for_no_order(attestrum):
    assert "--root" in attestrum("sign", "proofs", "--key", "lab.key", code=2).err
    attestrum("sign", "proofs", "--root", ROOT, "--key", "lab.key")
    assert orders(attestrum, "proofs", "--key", "lab.pub") == ("signed", {"assumed"})
    attestrum("verify", "proofs", "v", "--key", "lab.pub", code=6)


def test_a_manifests_bundle_vouches_for_unsigned_proofs(attestrum):
    for name in "v", "w":
        attestrum("sign", name, "--key", "lab.key", "--out", f"{name}.sigstore.json")
    signed = "v.sigstore.json", "--key", "lab.pub"
    assert orders(attestrum, "proofs", *signed) == ("signed", {"vouched"})
    attestrum("verify", "proofs", "v.sigstore.json", code=2)
    attestrum("verify", "proofs", "w.sigstore.json", "--key", "lab.pub", code=6)
    attestrum("verify", "proofs", "w.sigstore.json", "--key", "lab.pub", "--root", ROOT, code=6)
    Path(ABSENT).write_text(Path(ABSENT).read_text().replace('"treeSize":5', '"treeSize":7'))
    assert "should be 5" in attestrum("verify", "proofs", *signed, code=6).out


def test_proofs_in_a_sealed_folder_do_not_take_the_place_of_its_manifest(attestrum):
    engine.prove("v", OUT, "v")
    attestrum("sign", "v", "--key", "lab.key")
    Path("v", f"{OUT}.json").unlink()
    attestrum("verify", "v", "--key", "lab.pub")


def test_stock_cosign_verifies_a_signed_proof(attestrum):
    attestrum("sign", "proofs", "v", "--key", "lab.key")
    Path("root.json").write_text(
        '{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}'
    )
    options = "--new-bundle-format --key lab.pub --insecure-ignore-tlog --trusted-root root.json"
    options += " --type urn:attestrum-tui:export:v1 --bundle proofs/bundle.sigstore.json"
    subprocess.run(
        [tool("cosign"), "verify-blob-attestation", *options.split(), ABSENT], check=True
    )
