"""A naive prover, straight from RFC 6962. It will prove whatever it is told to, true or not."""

import json
from pathlib import Path

from blake3 import blake3

from tests.support import manifests, naive

TYPE = "https://attestrum.com/attestation/{}-proof/v0.3"
ZEROS = "0" * 64


def id_of(number):
    return bytes([number]) * 32


def sha256_of(leaf):
    return manifests.row(leaf)["sha256"].hex()


def write_corpus(folder, leaves):
    rows = manifests.in_order([manifests.row(leaf) for leaf in leaves])
    manifests.write_folder(folder, rows)
    return naive.root(sorted(leaves))


def path(index, leaves):
    """Section 2.1.1."""
    if len(leaves) == 1:
        return []
    split = 1
    while split * 2 < len(leaves):
        split *= 2
    if index < split:
        return [*path(index, leaves[:split]), naive.root(leaves[split:])]
    return [*path(index - split, leaves[split:]), naive.root(leaves[:split])]


def _statement(kind, leaves, target, subject, **predicate):
    return {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [subject],
        "predicateType": TYPE.format(kind),
        "predicate": {
            "proofType": kind,
            "corpus": {
                "merkleRoot": naive.root(leaves),
                "manifestUri": "manifest.parquet",
                "attestationDigest": {"blake3": ZEROS, "sha256": ZEROS},
            },
            "hashAlgorithm": "blake3-rfc6962",
            "queryFingerprint": {"blake3": target.hex()},
            "treeSize": len(leaves),
            **predicate,
        },
    }


def inclusion(leaves, index):
    leaf = leaves[index]
    subject = {"name": leaf.hex(), "digest": {"blake3": leaf.hex(), "sha256": sha256_of(leaf)}}
    return _statement(
        "inclusion",
        leaves,
        leaf,
        subject,
        leafHash=leaf.hex(),
        leafIndex=index,
        leafCount=len(leaves),
        auditPath=path(index, leaves),
        matchEvidence={"matchMode": "exact-blake3"},
        matchedSubject=json.loads(json.dumps(subject)),
    )


def absence(leaves, target, left, right):
    """With the leaves at these two indices as its neighbours. Either may be None."""
    neighbors = {
        name: {
            "leafHash": leaves[index].hex(),
            "orderingKey": leaves[index].hex(),
            "leafIndex": index,
            "inclusionProofAuditPath": path(index, leaves),
        }
        for name, index in (("leftNeighbor", left), ("rightNeighbor", right))
        if index is not None
    }
    case = "before-first" if left is None else "after-last" if right is None else "interior"
    return _statement(
        "non-inclusion",
        leaves,
        target,
        {"name": f"absent:{target.hex()}", "digest": {"blake3": target.hex(), "sha256": ZEROS}},
        queryKey=target.hex(),
        boundaryCase=case,
        sortedAssertion={
            "ordering": "blake3-bytewise-ascending",
            "adjacencyInvariant": "leftIndex + 1 == rightIndex",
            "duplicateLeafPolicy": "copies are adjacent leaves; the left neighbor is the last of its "
            "copies, and the right neighbor is the first of its own",
        },
        **neighbors,
    )


def honest(leaves, target):
    if target in leaves:
        return inclusion(leaves, leaves.index(target))
    below = [index for index, leaf in enumerate(leaves) if leaf < target]
    above = [index for index, leaf in enumerate(leaves) if leaf > target]
    return absence(leaves, target, max(below, default=None), min(above, default=None))


def leaf_hash(leaf):
    return blake3(b"\0" + leaf).hexdigest()


def save(statement, name="proof.json"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps(statement))
    return name
