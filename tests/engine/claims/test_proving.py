"""`prove` against a naive prover and the Rust tool's schemas, and on what users give it by mistake."""

import json
import os
import shutil
from hashlib import sha256
from pathlib import Path
from random import Random

import jsonschema
import pytest
from blake3 import blake3

import attestrum_engine as engine
from attestrum_engine.claims.proofs.verifier import verify_proof
from tests.support import manifests, naive, proofs, tree
from tests.support.proofs import id_of, write_corpus

TEN, TWENTY, THIRTY = (id_of(number) for number in (10, 20, 30))


def check_against_naive(leaves, targets, folder="v"):
    root = write_corpus(folder, leaves)
    result = engine.prove(folder, [target.hex() for target in targets], f"{folder}/proofs")
    assert result.root == root
    for target, proof in zip(targets, result.proofs, strict=True):
        data = Path(folder, "proofs", f"{target.hex()}.json").read_bytes()
        assert json.loads(data) == proofs.honest(sorted(leaves), target)
        assert verify_proof(data, [root]).is_included == proof.is_included == (target in leaves)


@pytest.mark.parametrize("size", range(18))
def test_every_leaf_and_every_gap(size, small_pieces):
    random = Random(size)
    small_pieces(random)
    targets = [id_of(number) for number in range(1, 2 * size + 2)]
    check_against_naive(targets[1::2], targets, "distinct")
    check_against_naive(random.choices(targets[1::2][: size // 2 + 1], k=size), targets, "copies")


@pytest.mark.parametrize("seed", range(8))
def test_a_few_ids_that_differ_only_in_their_last_bytes(seed, small_pieces, monkeypatch):
    random = Random(seed)
    small_pieces(random)
    if seed == 0:
        monkeypatch.setattr("attestrum_engine.manifest.merkle.tree.KERNEL_FROM_LEAVES", 0)
    pool = [(number * 128).to_bytes(32, "big") for number in range(90)] + [b"\xff" * 32]
    check_against_naive(random.choices(pool, k=random.randrange(60, 140)), random.sample(pool, 6))


@pytest.mark.parametrize("leaves", [[], [TWENTY], [TEN, TWENTY, TWENTY, THIRTY]])
def test_proofs_fit_the_rust_schemas(shared, leaves):
    write_corpus("v", leaves)
    for proof in engine.prove("v", [id_of(n).hex() for n in (5, 20, 25, 35)], "out").proofs:
        kind = "inclusion" if proof.is_included else "non-inclusion"
        schema = json.loads(
            (shared / f"reference/proofs/{kind}-proof-v0.3.schema.json").read_text()
        )
        statement = json.loads(proof.path.read_bytes())
        jsonschema.validate(statement["predicate"], schema)
        assert statement["predicateType"] + ".schema.json" == schema["$id"]


@pytest.mark.parametrize(
    ("side", "leaves", "said"),
    [("before", [TEN, TWENTY, THIRTY], "is in"), ("after", [TEN, THIRTY], "is NOT in")],
)
def test_the_rust_proofs_verify_and_have_our_paths(shared, attestrum, side, leaves, said):
    theirs = json.loads((shared / "reference/proofs/two-proofs.json").read_text())[side][
        "statement"
    ]
    rows = [manifests.row(leaf, sha256=id_of(leaf[0] + 1)) for leaf in leaves]
    manifests.write_folder("v", manifests.in_order(rows))
    proofs.save(theirs, "theirs/proof.json")
    for anchor in ["--root", naive.root(leaves)], ["v"]:
        assert f"document {TWENTY.hex()} {said}" in attestrum("verify", "theirs", *anchor).out
    ours = json.loads(engine.prove("v", TWENTY.hex(), "out").files[0].read_bytes())["predicate"]
    unlike = {key for key, value in theirs["predicate"].items() if ours.get(key) != value}
    assert unlike - {"matchedSubject", "sortedAssertion"} == {"corpus", "proofGeneratedAt"}


def test_files_and_ids_give_the_same_proof_with_no_label_or_path(attestrum):
    Path("corpus").mkdir()
    for name, text in ("corpus/secret-name.txt", "mine"), ("other.txt", "mine\n"):
        Path(name).write_text(text)
    attestrum("seal", "corpus", "--out", "v")
    mine, other = blake3(b"mine").hexdigest(), blake3(b"mine\n").hexdigest()
    out = attestrum("prove", "v", "corpus/secret-name.txt", "other.txt", mine, "--out", "a").out
    assert "1 document present and 1 absent" in out
    assert f"absent   {Path('a', other)}.json  the bytes of other.txt" in out
    shutil.copy("v/manifest.parquet", "renamed.parquet")
    attestrum("prove", Path("renamed.parquet").absolute(), other, f"{mine.upper()}\r", "--out", "b")
    assert tree("a") == tree("b") and set(tree("a")) == {f"{mine}.json", f"{other}.json"}
    data = b"".join(tree("a").values())
    assert b"secret" not in data and sha256(b"mine").hexdigest().encode() in data


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (TWENTY.hex()[:12], "has 12 hex digits where an id has 64"),
        (TWENTY.hex() + "0", "has 65 hex digits"),
        (proofs.sha256_of(TWENTY), f"Its id, which is a BLAKE3, is {TWENTY.hex()}"),
        ("g" * 64, "neither a file nor an id"),
        ("missing.txt", "neither a file nor an id"),
        ("", "An empty argument"),
        ("v", "not a regular file"),
        ("https://example.com/page", "a URL is a label"),
        (THIRTY.hex(), "also the name of a file"),
    ],
)
def test_a_slip_is_no_proof_of_absence(attestrum, slip, message):
    write_corpus("v", [TEN, TWENTY])
    Path(THIRTY.hex()).write_text("something else")
    assert message in attestrum("prove", "v", TEN.hex(), slip, "--out", "out", code=2).err
    assert not Path("out").exists()


def test_an_id_is_proved_even_if_it_is_also_a_sha256():
    manifests.write("m.parquet", manifests.in_order([manifests.row(TEN, sha256=TEN)]))
    assert engine.prove("m.parquet", TEN.hex(), "out").proofs[0].is_included


def test_too_many_or_none_are_refused(monkeypatch):
    monkeypatch.setattr("attestrum_engine.base.limits.PROOFS", 1)
    for documents, message in ([], "at least one"), ([TEN.hex()] * 2, "limit of 1"):
        with pytest.raises(engine.AttestrumError, match=message):
            engine.prove("v", documents, "out")


def test_an_unsound_manifest_gives_no_proof(attestrum):
    rows = manifests.in_order([manifests.row(leaf) for leaf in (TEN, TWENTY, THIRTY)])
    manifests.write_folder("unsorted", [rows[0], rows[2], rows[1]])
    manifests.write_folder("changed", rows, root="ab" * 32)
    assert "out of order" in attestrum("prove", "unsorted", TEN.hex(), "--out", "out", code=1).err
    assert "merkle.root" in attestrum("prove", "changed", TEN.hex(), "--out", "out", code=6).err
    assert not Path("out").exists()


def test_only_proofs_are_replaced_and_then_all_or_none(attestrum):
    write_corpus("v1", [TEN, TWENTY])
    root = write_corpus("v2", [TEN])
    both = TEN.hex(), TWENTY.hex(), "--out", "out"
    attestrum("prove", "v1", *both)
    attestrum("prove", "v2", *both)
    attestrum("verify", "out", "--root", root)

    last = Path("out", f"{TWENTY.hex()}.json")
    last.write_text('{"my": "notes"}')
    before = tree("out")
    assert "did not write it" in attestrum("prove", "v1", *both, code=2).err
    assert tree("out") == before
    last.unlink()
    last.mkdir()
    assert "is no file" in attestrum("prove", "v1", *both, code=2).err
    assert len(os.listdir("out")) == 2


def test_a_failure_while_writing_leaves_nothing(attestrum, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write_corpus("v", [TEN])
    monkeypatch.setattr("attestrum_engine.base.files.sync", full)
    assert (
        "No space" in attestrum("prove", "v", TEN.hex(), TWENTY.hex(), "--out", "out", code=1).err
    )
    assert not Path("out").exists()
