"""A proof's exact bytes: an in-toto Statement with one of the Rust tool's two predicates.

It holds no label, path or time. So it gives away nothing but ids, and is the same wherever it is made.
"""

import orjson

from attestrum_engine.base.names import MANIFEST_FILE
from attestrum_engine.claims.proofs import verifier
from attestrum_engine.claims.proofs.locating import Leaf, Located
from attestrum_engine.claims.proofs.verifier import Json

NOT_STATED = "0" * 64
"""Stands where the schemas require a digest, and there is none."""

_COPIES = (
    "copies are adjacent leaves; the left neighbor is the last of its copies, "
    "and the right neighbor is the first of its own"
)


def proof_bytes(located: Located, document_id: str) -> bytes:
    if leaf := located.leaf_of(document_id):
        subject = _subject(document_id, document_id, leaf.sha256)
        kind, predicate = verifier.INCLUSION, _inclusion(located, leaf, subject)
    else:
        subject = _subject(f"absent:{document_id}", document_id, NOT_STATED)
        kind, predicate = verifier.NON_INCLUSION, _absence(located, document_id)
    predicate |= {
        "corpus": {
            "merkleRoot": located.root,
            "manifestUri": MANIFEST_FILE,
            "attestationDigest": {"blake3": NOT_STATED, "sha256": NOT_STATED},
        },
        "hashAlgorithm": verifier.ALGORITHM,
        "queryFingerprint": {"blake3": document_id},
        "treeSize": located.size,
    }
    statement = {
        "_type": verifier.STATEMENT,
        "subject": [subject],
        "predicateType": kind,
        "predicate": predicate,
    }
    return orjson.dumps(statement, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE)


def _subject(name: str, document_id: str, sha256: str) -> Json:
    return {"name": name, "digest": {"blake3": document_id, "sha256": sha256}}


def _inclusion(located: Located, leaf: Leaf, subject: Json) -> Json:
    return {
        "proofType": "inclusion",
        "leafHash": leaf.document_id,
        "leafIndex": leaf.position,
        "leafCount": located.size,
        "auditPath": located.tree.path(leaf.position),
        "matchEvidence": {"matchMode": "exact-blake3"},
        "matchedSubject": subject,
    }


def _absence(located: Located, document_id: str) -> Json:
    left, right = located.places[document_id]
    if left is None:
        case = "before-first"
    elif right is None:
        case = "after-last"
    else:
        case = "interior"
    neighbors = {
        name: {
            "leafHash": leaf.document_id,
            "orderingKey": leaf.document_id,
            "leafIndex": leaf.position,
            "inclusionProofAuditPath": located.tree.path(leaf.position),
        }
        for name, leaf in (("leftNeighbor", left), ("rightNeighbor", right))
        if leaf
    }
    return {
        "proofType": "non-inclusion",
        "queryKey": document_id,
        "boundaryCase": case,
        "sortedAssertion": {
            "ordering": verifier.ORDERING,
            "adjacencyInvariant": verifier.ADJACENCY,
            "duplicateLeafPolicy": _COPIES,
        },
        **neighbors,
    }
