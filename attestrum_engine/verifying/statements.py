"""What we sign. The claims that can be checked are made here both for signing and for verifying."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Self

from attestrum_engine.base.names import PAYLOAD_TYPE, SCHEMA_VERSION
from attestrum_engine.base.version import VERSION
from attestrum_engine.composing.composition import Composition
from attestrum_engine.sources.canonical import canonical_json
from attestrum_engine.verifying.manifest import RUST_TDMREP, Examined

STATEMENT_TYPES = ("https://in-toto.io/Statement/v1", "https://in-toto.io/Statement/v0.1")
CORPUS_TYPE = "https://attestrum.com/attestation/training-corpus/v0.3"
EXPORT_TYPE = "urn:attestrum-tui:export:v1"
MERKLE_ALGORITHM = "blake3-rfc6962"


@dataclass(frozen=True)
class Facts:
    composition: Composition
    digests: Mapping[str, str]
    file_bytes: int
    signal_rows: Mapping[str, int]

    @classmethod
    def of(cls, examined: Examined, digests: Mapping[str, str]) -> Self:
        assert examined.composition
        return cls(
            examined.composition,
            digests,
            examined.manifest.path.stat().st_size,
            examined.signal_rows,
        )

    def as_rust_counts(self) -> Self:
        if RUST_TDMREP not in self.signal_rows:  # It has no rows.
            return self
        rows = {**self.signal_rows, "tdmRep": self.signal_rows[RUST_TDMREP]}
        return replace(self, signal_rows=rows)


def corpus_claims(facts: Facts) -> dict[str, Any]:
    rows = facts.composition.rows
    licences = facts.composition.everything.lenses["license_spdx"]
    return {
        "manifest": {
            "digestSet": dict(facts.digests),
            "rowCount": rows,
            "byteCount": facts.file_bytes,
        },
        "merkleRoot": facts.composition.root,
        "merkleAlgorithm": MERKLE_ALGORITHM,
        "signalCoverage": {
            name: count * 1_000_000 // rows
            for name, count in facts.signal_rows.items()
            if name != RUST_TDMREP
        },
        "licenseInventory": [
            {
                "spdxId": name,
                "byteCount": licences[name].bytes,
                "rowCount": licences[name].documents,
            }
            for name in sorted(name for name in licences if name is not None)
        ],
    }


def export_claims(manifests: Sequence[Facts]) -> dict[str, Any]:
    return {
        "merkleAlgorithm": MERKLE_ALGORITHM,
        "manifests": [
            {
                "digestSet": dict(facts.digests),
                "merkleRoot": facts.composition.root,
                "rowCount": facts.composition.rows,
            }
            for facts in manifests
        ],
    }


def _built(epoch: int) -> dict[str, str]:
    moment = datetime.fromtimestamp(epoch, UTC)
    return {
        "builderVersion": f"attestrum-tui/{VERSION}",
        "builtAt": moment.strftime("%Y-%m-%dT%H:%M:%SZ"),
    }


def corpus_statement(facts: Facts, epoch: int, optional: Mapping[str, str | None]) -> bytes:
    predicate: dict[str, Any] = {**corpus_claims(facts), **_built(epoch), **optional}
    predicate["manifest"]["uri"] = facts.composition.name
    predicate |= {
        "attestrumVersion": VERSION,
        "determinism": {
            "targetTriple": "any",
            "seed": str(epoch),
            "manifestSchemaVersion": SCHEMA_VERSION,
        },
        "rulesetMode": "audit-only",
        "rulesetId": "attestrum-default",
        "rulesetVersion": "v0.1.0",
        "licensingPosture": "undisclosed",
    }
    return _statement({facts.composition.name: facts.digests}, CORPUS_TYPE, predicate)


def export_statement(
    reports: Mapping[str, Mapping[str, str]],
    manifests: Sequence[Facts],
    epoch: int,
    roots: Collection[str] = (),
) -> bytes:
    """`roots` are those of proofs. They are stated on their own where there is no manifest."""
    predicate = export_claims(manifests) | _built(epoch)
    if not manifests:
        predicate["merkleRoots"] = sorted(roots)
    return _statement(reports, EXPORT_TYPE, predicate)


def _statement(
    subjects: Mapping[str, Mapping[str, str]], kind: str, predicate: dict[str, Any]
) -> bytes:
    subject = [{"name": name, "digest": dict(subjects[name])} for name in sorted(subjects)]
    return canonical_json(
        {
            "_type": STATEMENT_TYPES[0],
            "subject": subject,
            "predicateType": kind,
            "predicate": predicate,
        }
    )


def parse(payload_type: str, payload: bytes) -> tuple[dict[str, Any], str | None]:
    """The statement, or else what is wrong with it."""
    if payload_type != PAYLOAD_TYPE:
        return {}, f"it is {payload_type}, not {PAYLOAD_TYPE}"
    try:
        statement = json.loads(payload)
        subjects = statement["subject"]
        if (
            statement["_type"] in STATEMENT_TYPES
            and subjects
            and all(type(one["digest"]) is dict for one in subjects)
        ):
            return statement, None
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    return {}, "the payload is not an in-toto statement with a subject"
