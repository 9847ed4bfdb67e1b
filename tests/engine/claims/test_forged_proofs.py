"""Every way that we know to forge a proof."""

import ast
import json
from copy import deepcopy
from functools import reduce
from itertools import product
from operator import getitem
from pathlib import Path

import pytest

from attestrum_engine.claims.proofs import verifier
from attestrum_engine.claims.proofs.verifier import InvalidProof, verify_proof
from tests.support import naive, proofs
from tests.support.proofs import absence, honest, id_of, inclusion

LEAVES = [id_of(number) for number in range(10, 90, 10)]
ROOT = naive.root(LEAVES)
SAMPLES = {"present": 30, "interior": 45, "before-first": 5, "after-last": 95}
UNPROVED = {"manifestUri", "attestationDigest", "duplicateLeafPolicy"}


def outcome(statement, root=ROOT):
    try:
        return verify_proof(json.dumps(statement).encode(), [root])
    except InvalidProof:
        return None


def places(value, place=()):
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for key, member in members:
        yield (*place, key)
        if isinstance(member, dict | list):
            yield from places(member, (*place, key))


def changed(statement, place, value):
    """`...` takes the field away."""
    forged = deepcopy(statement)
    parent = reduce(getitem, place[:-1], forged)
    if value is ...:
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    return forged


def others(value):
    near = []
    if isinstance(value, str):
        near = [value[:-1] + "f", value[:-1], value + "\n", value.upper(), id_of(40).hex()]
    elif isinstance(value, int):
        near = [value + 1, value * 2, float(value), str(value), value + 2**64]
    elif isinstance(value, list):
        near = [value[::-1], value + value[-1:], [*value, ROOT], value[1:] + value[:1]]
    elif isinstance(value, dict):
        near = [value | {"trainedOn": True}]
    every = [*near, ..., None, True, False, -1, "", [], {}]
    return [one for one in every if type(one) is not type(value) or one != value]


@pytest.mark.parametrize("sample", SAMPLES)
def test_no_change_of_one_field_alters_what_is_proved(sample):
    statement = honest(LEAVES, id_of(SAMPLES[sample]))
    true = outcome(statement)
    accepted = set()
    for place in places(statement):
        for value in others(reduce(getitem, place, statement)):
            if claim := outcome(changed(statement, place, value)):
                assert (claim.document_id, claim.is_included) == (
                    true.document_id,
                    true.is_included,
                )
                accepted.add(next((key for key in place if key in UNPROVED), place[-1]))
    # Other digests of the query, and of a document that is absent, are nobody's word but the proof's.
    free = {"queryFingerprint"} if true.is_included else {"queryFingerprint", "sha256"}
    assert accepted <= UNPROVED | free


def spellings(statement, key, most):
    """Each index and size that give the path of the neighbour `key` its real turns."""
    one = statement["predicate"][key]
    real = turns(one["leafIndex"], statement["predicate"]["treeSize"])
    return {
        (size, index)
        for size in range(1, most)
        for index in range(size)
        if turns(index, size) == real
    }


def turns(index, size):
    """RFC 9162, section 2.1.3.2, which works from the leaf upward."""
    last, found = size - 1, []
    while last:
        if index % 2 or index < last:
            found.append(index % 2)
        index, last = index // 2, last // 2
    return found


@pytest.mark.parametrize("size", range(1, 10))
def test_no_neighbours_with_any_indices_and_size_hide_a_leaf(size):
    """The forger has every real path, and states whatever numbers make them fit."""
    leaves = [id_of(2 * number + 2) for number in range(size)]
    root, lies = naive.root(leaves), 0
    for left, right in product([None, *range(size)], repeat=2):
        low, high = -1 if left is None else left, size if right is None else right
        is_gap = low + 1 == high
        target = id_of(2 * low + 3) if is_gap else id_of(2 * low + 4)
        statement = absence(leaves, target, left, right)
        keys = [key for key in ("leftNeighbor", "rightNeighbor") if key in statement["predicate"]]
        for chosen in product(*(spellings(statement, key, 20) for key in keys)):
            if len(sizes := {stated for stated, _ in chosen} or {0}) > 1:
                continue
            statement["predicate"]["treeSize"] = stated = sizes.pop()
            for key, (_, index) in zip(keys, chosen, strict=True):
                statement["predicate"][key]["leafIndex"] = index
            assert bool(outcome(statement, root)) == is_gap, (left, right, chosen)
            lies += is_gap and stated != size
    assert lies or size == 1  # So a false size does pass, and the verdict must not repeat it.


@pytest.mark.parametrize("target", [20, 30, 40, 50])
def test_adjacent_neighbours_must_lie_on_either_side(target):
    assert not outcome(absence(LEAVES, id_of(target), 2, 3))
    assert not outcome(absence(LEAVES, id_of(target), 3, 2))


def test_an_edge_must_lie_beyond_the_target():
    for target in 10, 40, 80:
        assert not outcome(absence(LEAVES, id_of(target), None, 0))
        assert not outcome(absence(LEAVES, id_of(target), 7, None))


def test_an_inner_node_or_a_leafs_hash_is_no_leaf():
    for level in (
        [bytes.fromhex(naive.root(LEAVES[at : at + 2])) for at in range(0, 8, 2)],
        [bytes.fromhex(proofs.leaf_hash(leaf)) for leaf in LEAVES],
        [bytes.fromhex(ROOT)],
    ):
        forged = inclusion(level, 0)
        steps = len(forged["predicate"]["auditPath"])
        forged["predicate"]["auditPath"] = proofs.path(0, LEAVES)[3 - steps :]
        forged["predicate"]["corpus"]["merkleRoot"] = ROOT
        with pytest.raises(InvalidProof, match="does not lead to the root"):
            verify_proof(json.dumps(forged).encode(), [ROOT])


def test_a_real_path_proves_no_other_subject():
    forged = json.loads(json.dumps(inclusion(LEAVES, 2)).replace(LEAVES[2].hex(), "33" * 32))
    assert not outcome(forged)
    forged["predicate"]["leafHash"] = LEAVES[2].hex()
    assert not outcome(forged)


@pytest.mark.parametrize(("target", "other"), [(30, "non-inclusion"), (35, "inclusion")])
def test_the_kinds_do_not_pass_for_each_other(target, other):
    forged = honest(LEAVES, id_of(target)) | {"predicateType": proofs.TYPE.format(other)}
    assert not outcome(forged)
    forged["predicate"]["proofType"] = other
    assert not outcome(forged)


def test_a_sound_proof_under_the_forgers_own_root_fails():
    assert not outcome(honest(LEAVES[1:], LEAVES[0]))
    assert not outcome(changed(honest([], LEAVES[0]), ("predicate", "corpus", "merkleRoot"), ROOT))


@pytest.mark.parametrize("key", ["leafHash", "leaf\\u0048ash"])
def test_a_key_that_stands_twice_fails(key):
    text = json.dumps(inclusion(LEAVES, 2)).replace(
        '"leafHash"', f'"{key}": "{"33" * 32}", "leafHash"'
    )
    with pytest.raises(InvalidProof, match="same key twice"):
        verify_proof(text.encode(), [ROOT])


@pytest.mark.parametrize(
    "data", [b"", b"[]", b'{"_type"', b"\xff", b"[" * 100_000, b"9" * 9000], ids=len
)
def test_what_is_no_statement_fails(data):
    with pytest.raises(InvalidProof):
        verify_proof(data, [ROOT])


def test_the_verifier_stands_alone():
    nodes = list(ast.walk(ast.parse(Path(verifier.__file__).read_bytes())))
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {one.name for node in nodes if isinstance(node, ast.Import) for one in node.names}
    assert imported == {"json", "re", "collections.abc", "dataclasses", "typing", "blake3"}
