"""Findings as values. All counts are of distinct documents that are trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from attestrum_engine.query.findings.kinds import Kind
from attestrum_engine.query.rows.analysis_runs import AnalysisRun


class Rate(NamedTuple):
    documents: int
    out_of: int

    @property
    def share(self) -> Fraction | None:
        """None where there was nothing to judge, which is not a share of 0."""
        return Fraction(self.documents, self.out_of) if self.out_of else None


class Example(NamedTuple):
    document_id: str
    source_url: str | None


@dataclass(frozen=True)
class Split:
    """The labels with the most documents, and the rest summed. A document counts for each it has."""

    first: Sequence[tuple[tuple[str | None, ...], Rate]]
    other_labels: int
    rest: Rate


@dataclass(frozen=True)
class KindFound:
    kind: Kind
    rate: Rate
    bytes: int
    occurrences: int | None
    examples: Sequence[Example]
    by_label: Mapping[str, Split]


@dataclass(frozen=True)
class VersionFindings:
    root: str
    runs: Sequence[AnalysisRun]
    kinds: Mapping[str, KindFound]
    clusters: int
    """Those of two documents or more."""
    largest_clusters: Sequence[tuple[Example, int]]
    """The document that names each, and its size."""
    values: Mapping[str, Split]
    """Of `detected_language` and `stated_license`."""
    contradictions: Mapping[str, Split]
    """By kind. Each label is a pair: what the row says, and what the text does."""
    overlap: Mapping[str, Any] | None
    """As in overlap.json. None without probes, or with nothing read."""


@dataclass(frozen=True)
class Edits:
    runs: Sequence[AnalysisRun]
    pairs: Mapping[str, int]
    """By how they were found."""
    removed: Mapping[str, int]
    """By kind of edit. The rest of its run's coverage is undecided."""
    added: Mapping[str, int]


@dataclass(frozen=True)
class Findings:
    versions: Sequence[VersionFindings]
    """One, or the old and the new."""
    edits: Edits | None

    def movement(self, kind: str) -> Fraction | None:
        """The new version's share less the old one's, if there are both."""
        shares = [version.kinds[kind].rate.share for version in self.versions]
        known = [share for share in shares if share is not None]
        return known[1] - known[0] if len(known) == 2 else None
