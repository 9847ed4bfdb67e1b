"""Findings as the values of findings.json."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from attestrum_engine.composing.tally import share
from attestrum_engine.reports.methods import runs_json

if TYPE_CHECKING:
    from attestrum_engine.query.findings.result import (
        Edits,
        Findings,
        KindFound,
        Rate,
        Split,
        VersionFindings,
    )

VERSION = "attestrum-findings/1"

Json = dict[str, Any]


def findings_json(findings: Findings) -> Json:
    roots = [version.root for version in findings.versions]
    changes = None
    if findings.edits:
        moved = {kind: _signed(findings.movement(kind)) for kind in findings.versions[0].kinds}
        changes = {
            "edits": _edits(findings.edits),
            "share_moved": moved,
            "near_duplicate_delta": moved["near_copies"],
        }
    return {
        "version": VERSION,
        "merkle_roots": roots,
        "corpora": list(map(_version, findings.versions)),
        "changes": changes,
    }


def _version(version: VersionFindings) -> Json:
    return {
        "analyses": runs_json(version.runs),
        "kinds": list(map(_kind, version.kinds.values())),
        "clusters": version.clusters,
        "largest_clusters": [
            {"cluster": example.document_id, "source_url": example.source_url, "documents": size}
            for example, size in version.largest_clusters
        ],
        "values": {name: _split(split, ["label"]) for name, split in version.values.items()},
        "contradictions": {
            name: _split(split, ["label", "found"])
            for name, split in version.contradictions.items()
        },
        "overlap": version.overlap,
    }


def _kind(found: KindFound) -> Json:
    return {
        "kind": found.kind.name,
        "title": found.kind.title,
        "where": found.kind.where,
        "share_of": found.kind.out_of,
        **_rate(found.rate),
        "bytes": found.bytes,
        "occurrences": found.occurrences,
        "examples": [example._asdict() for example in found.examples],
        "by": {label: _split(split, ["label"]) for label, split in found.by_label.items()},
    }


def _edits(edits: Edits) -> Json:
    def side(kinds: Mapping[str, int], total: int) -> Json:
        decided = sum(kinds.values())
        return {
            "documents": total,
            "undecided": total - decided,
            "kinds": [
                {
                    "edit": kind,
                    "documents": count,
                    "out_of": decided,
                    "share": _share(count, decided),
                }
                for kind, count in kinds.items()
            ],
        }

    removed, added = (run.coverage.total.documents for run in edits.runs)
    return {
        "analyses": runs_json(edits.runs),
        "pairs": dict(edits.pairs),
        "removed": side(edits.removed, removed),
        "added": side(edits.added, added),
    }


def _split(split: Split, keys: Sequence[str]) -> Json:
    first = [dict(zip(keys, labels, strict=True)) | _rate(rate) for labels, rate in split.first]
    return {"first": first, "rest": {"labels": split.other_labels, **_rate(split.rest)}}


def _rate(rate: Rate) -> Json:
    return {**rate._asdict(), "share": _share(*rate)}


def _share(part: int, whole: int) -> float | None:
    return share(part, whole) if whole else None


def _signed(change: Fraction | None) -> float | None:
    if change is None:
        return None
    size = share(abs(change.numerator), change.denominator)
    return -size if change < 0 and size else size
