"""The verifier of proofs, whole. It needs no manifest, and nothing but blake3.

A leaf is BLAKE3(0x00 ‖ id) and a node BLAKE3(0x01 ‖ left ‖ right), so neither passes for the other,
and a path that reaches the root takes the very turns that lead to its leaf in the real tree.
`leafIndex` and `treeSize` only spell those turns, and other numbers may spell the same. So a root
does not prove them, and nothing here rests on them: first, last and adjacent are read off the turns.
"""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from blake3 import blake3

STATEMENT = "https://in-toto.io/Statement/v1"
INCLUSION = "https://attestrum.com/attestation/inclusion-proof/v0.3"
NON_INCLUSION = "https://attestrum.com/attestation/non-inclusion-proof/v0.3"
ALGORITHM = "blake3-rfc6962"
ORDERING, ADJACENCY = "blake3-bytewise-ascending", "leftIndex + 1 == rightIndex"

_COMMON = "proofType corpus queryFingerprint treeSize hashAlgorithm"
_OPTIONAL = "proofGeneratedAt proofGeneratorIdentity"
_OF_INCLUSION = "leafHash leafIndex leafCount auditPath matchEvidence matchedSubject"
_OF_ABSENCE = "queryKey boundaryCase sortedAssertion"
_OF_NEIGHBOR = "leafHash leafIndex orderingKey inclusionProofAuditPath"

Json = dict[str, Any]


class InvalidProof(Exception):
    """Its text says what does not hold."""


@dataclass(frozen=True)
class Claim:
    """What a proof shows. An absence holds only if the leaves are sorted, which no path shows."""

    document_id: str
    is_included: bool
    root: str
    leaves: tuple[str, ...]
    """The ids whose paths reach the root."""
    stated_size: int
    stated_sha256: str
    """These two are the proof's own word."""


def verify_proof(data: bytes, trusted_roots: Collection[str]) -> Claim:
    # 1. It is a statement of one of the two kinds, which every parser reads alike.
    statement = _object(_parsed(data), "the statement", "_type subject predicateType predicate")
    _require(statement["_type"] == STATEMENT, "_type is not that of an in-toto statement")
    _require(
        statement["predicateType"] in (INCLUSION, NON_INCLUSION), "predicateType is no proof's"
    )
    is_included = statement["predicateType"] == INCLUSION
    if is_included:
        kind, keys, optional = "inclusion", _OF_INCLUSION, _OPTIONAL
    else:
        kind, keys, optional = (
            "non-inclusion",
            _OF_ABSENCE,
            f"{_OPTIONAL} leftNeighbor rightNeighbor",
        )
    proof = _object(statement["predicate"], "predicate", f"{_COMMON} {keys}", optional)
    _require(proof["proofType"] == kind, f"proofType is not {kind}, as predicateType is")
    _require(proof["hashAlgorithm"] == ALGORITHM, f"hashAlgorithm is not {ALGORITHM}")
    size = _count(proof["treeSize"], "treeSize")

    # 2. Its root is one that came from outside the proof.
    corpus = _object(proof["corpus"], "corpus", "merkleRoot manifestUri attestationDigest")
    root = _digest(corpus["merkleRoot"], "merkleRoot")
    _require(root in trusted_roots, f"it is for another root, {root}")

    # 3. It has one subject, which is the document that was asked about.
    subjects, query = statement["subject"], proof["queryFingerprint"]
    _require(isinstance(subjects, list) and len(subjects) == 1, "it has not exactly one subject")
    subject = _object(subjects[0], "subject", "name digest")
    digests = _object(subject["digest"], "the subject's digest", "blake3 sha256")
    target, sha256 = (
        _digest(digests[name], f"the subject's {name}") for name in ("blake3", "sha256")
    )
    is_asked = isinstance(query, dict) and query.get("blake3") == target
    _require(is_asked, "queryFingerprint is not the subject's id")

    # 4. The subject is a leaf, or falls between two that are adjacent.
    check = _check_inclusion if is_included else _check_absence
    return Claim(target, is_included, root, check(proof, subject, root), size, sha256)


def _check_inclusion(proof: Json, subject: Json, root: str) -> tuple[str, ...]:
    target, size = subject["digest"]["blake3"], proof["treeSize"]
    _require(proof["leafHash"] == target, "leafHash is not the subject's id")
    _require(proof["matchedSubject"] == subject, "matchedSubject is not the subject")
    _require(proof["matchEvidence"] == {"matchMode": "exact-blake3"}, "the match is not exact")
    _require(_count(proof["leafCount"], "leafCount") == size, "leafCount is not treeSize")
    _follow(target, proof["leafIndex"], size, proof["auditPath"], root, "the leaf")
    return (target,)


def _check_absence(proof: Json, subject: Json, root: str) -> tuple[str, ...]:
    target, size = subject["digest"]["blake3"], proof["treeSize"]
    _require(proof["queryKey"] == target, "queryKey is not the subject's id")
    _require(subject["name"] == f"absent:{target}", "the subject is not named absent:ID")
    keys = "ordering adjacencyInvariant duplicateLeafPolicy"
    order = _object(proof["sortedAssertion"], "sortedAssertion", keys)
    is_known = (order["ordering"], order["adjacencyInvariant"]) == (ORDERING, ADJACENCY)
    _require(is_known, "sortedAssertion states another order")

    left, to_left = _neighbor(proof, "leftNeighbor", root)
    right, to_right = _neighbor(proof, "rightNeighbor", root)
    _require(not left or left < target, "leftNeighbor is not below the subject's id")
    _require(not right or target < right, "rightNeighbor is not above the subject's id")
    if left and right:
        # The paths part at one node. From there, one keeps right and the other keeps left.
        fork = to_left.rstrip("R")
        is_adjacent = fork.endswith("L") and to_right.rstrip("L") == fork[:-1] + "R"
        _require(is_adjacent, "the neighbours are not adjacent")
        cases = ["interior"]
    elif left:
        _require("L" not in to_left, "leftNeighbor stands alone, and is not the last leaf")
        cases = ["after-last"]
    elif right:
        _require("R" not in to_right, "rightNeighbor stands alone, and is not the first leaf")
        cases = ["before-first"]
    else:
        is_empty = size == 0 and root == blake3().hexdigest()
        _require(is_empty, "it has no neighbour, and the tree is not empty")
        cases = ["before-first", "after-last"]
    _require(proof["boundaryCase"] in cases, f"boundaryCase is not {cases[0]}")
    return tuple(leaf for leaf in (left, right) if leaf)


def _neighbor(proof: Json, name: str, root: str) -> tuple[str, str]:
    """Its id and the turns that lead to it. Both are empty if there is no such neighbour."""
    if proof.get(name) is None:
        return "", ""
    one = _object(proof[name], name, _OF_NEIGHBOR)
    leaf, path = _digest(one["leafHash"], f"{name}'s leafHash"), one["inclusionProofAuditPath"]
    _require(one["orderingKey"] == leaf, f"{name}'s orderingKey is not its leafHash")
    return leaf, _follow(leaf, one["leafIndex"], proof["treeSize"], path, root, name)


def _follow(leaf: str, index: Any, size: int, path: Any, root: str, name: str) -> str:
    """Checks an audit path, and gives its turns from the root down, as in "LRR"."""
    _require(_count(index, f"{name}'s index") < size, f"{name}'s index is not below treeSize")
    turns = ""
    while size > 1:  # RFC 6962 splits at the largest power of two that is below the size.
        split = 1 << (size - 1).bit_length() - 1
        if index < split:
            turns, size = turns + "L", split
        else:
            turns, size, index = turns + "R", size - split, index - split
    fits = isinstance(path, list) and len(path) == len(turns)
    _require(fits, f"{name}'s path does not have the length that its index and treeSize give")
    node = blake3(b"\0" + bytes.fromhex(leaf)).digest()
    for turn, step in zip(reversed(turns), path, strict=True):
        sibling = bytes.fromhex(_digest(step, f"a step of {name}'s path"))
        node = blake3(b"\1" + (node + sibling if turn == "L" else sibling + node)).digest()
    _require(node.hex() == root, f"{name}'s path does not lead to the root")
    return turns


def _parsed(data: bytes) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> Json:
        _require(len(dict(pairs)) == len(pairs), "an object has the same key twice")
        return dict(pairs)

    try:
        return json.loads(data, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError):
        raise InvalidProof("it is cut off or damaged: it is not valid JSON") from None


def _object(value: Any, name: str, required: str, optional: str = "") -> Json:
    _require(isinstance(value, dict), f"{name} is not an object")
    for key in required.split():
        _require(key in value, f"{name} has no {key}")
    for key in value:
        _require(
            key in f"{required} {optional}".split(), f"{name} has the unknown key {key[:40]!r}"
        )
    return dict(value)


def _digest(value: Any, name: str) -> str:
    is_digest = isinstance(value, str) and re.fullmatch("[0-9a-f]{64}", value)
    _require(bool(is_digest), f"{name} is not 64 hex digits in lower case")
    return str(value)


def _count(value: Any, name: str) -> int:
    _require(type(value) is int and 0 <= value < 1 << 64, f"{name} is not a count")
    return int(value)


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise InvalidProof(fault)
