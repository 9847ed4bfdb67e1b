"""What a history says of one version."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from attestrum_engine.composing.tally import Weight
from attestrum_engine.content.coverage import Coverage
from attestrum_engine.query.counts.breakdown import Bucket


class Split(NamedTuple):
    """A version's matching rows, by one lens."""

    buckets: Mapping[object, Bucket]
    total: Weight
    is_whole: bool
    """Otherwise it has only the `MOST_BUCKETS` largest, so any other is under 0.1%."""


@dataclass(frozen=True)
class Version:
    """One version's figures. Each is None where it can't be told, which is not the same as 0."""

    label: str
    root: str
    rows: int | None
    bytes: int | None
    changes: Mapping[str, Weight | None]
    """Of each kind, from the version before: the distinct documents that have a matching copy."""
    coverage: Coverage | None = None
    """What was read, if the filter is about content."""
    note: str | None = None
    """Why a figure is missing, or may be too low."""
    included_rows: int | None = None
    splits: Mapping[str, Split] = field(default_factory=dict)
    """Those that can be told, of the lenses that were asked for."""
    filter_notes: tuple[str, ...] = ()
    """What could not be read, or was left out, of the lists that the filter names."""

    @property
    def unread(self) -> int:
        """How many distinct documents were not read."""
        return self.coverage.total.documents - self.coverage.read.documents if self.coverage else 0

    def as_json(self) -> dict[str, Any]:
        line = {"label": self.label, "root": self.root, "rows": self.rows, "bytes": self.bytes}
        for kind, weight in self.changes.items():
            line[kind] = None if weight is None else weight.documents
        if self.coverage:
            line |= {"read": self.coverage.read.documents, "unread": self.unread}
        if self.note:
            line["note"] = self.note
        return line
