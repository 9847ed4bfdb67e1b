"""All that a dossier says. Its page follows from these values alone, and carries them as JSON."""

from typing import Any, Literal

from msgspec import Struct

Json = dict[str, Any]
Passage = list[tuple[str, str]]
"""Pieces of a text, each with what sets it apart: a `ShownText`'s mark, "differs" or "gap"."""

NOT_RECORDED = "not recorded"
"""The label of the bar for the rows that have none."""


class Value(Struct, frozen=True, forbid_unknown_fields=True):
    """A `before` is the old version's figure. A `command` is None if it would show a masked value."""


class Version(Value, frozen=True):
    root: str
    sha256: str
    rows: int
    included_rows: int
    documents: int
    """The distinct ones that are trained on."""
    bytes: int
    """Of the included rows."""


class Bar(Value, frozen=True):
    label: str
    count: int
    before: int | None = None
    is_remainder: bool = False
    """Whether the label is ours, for the rows that have none or for the smaller buckets."""


class Chart(Value, frozen=True):
    column: str
    bars: list[Bar]
    command: str


class Count(Value, frozen=True):
    """Of distinct documents."""

    kind: str
    documents: int
    command: str | None


class Relabel(Value, frozen=True):
    column: str
    old: str
    new: str
    documents: int
    command: str | None


class Changes(Value, frozen=True):
    kinds: list[Count]
    unchanged: int
    domains: dict[str, Chart]
    """Of the rows that were added, and of those that were removed."""
    relabels: list[Relabel]
    other_relabels: int


class Matter(Value, frozen=True):
    """One item of what needs attention."""

    kind: str
    sentence: str
    origin: tuple[str, int] | None
    """The domain or dataset that has the most of its documents, and how many."""
    figure: int
    before: int | None
    documents: int
    is_of_text: bool
    command: str | None


class Rate(Value, frozen=True):
    documents: int
    out_of: int


class Found(Value, frozen=True):
    kind: str
    title: str
    now: Rate
    before: Rate | None
    command: str | None


class TestFile(Value, frozen=True):
    name: str
    items: int
    verdicts: dict[str, int]


class Texts(Value, frozen=True):
    """What the scan found."""

    analyses: list[Json]
    kinds: list[Found]
    test_files: list[TestFile]
    edits: list[Count]
    """Of the removed documents."""
    unchecked: list[str]


class Rule(Value, frozen=True):
    name: str
    is_broken: bool
    where: str | None
    change: str | None
    measured: str
    measured_before: str | None
    limits: list[str]
    examples: list[str]


class Policy(Value, frozen=True):
    analyses: list[Json]
    rules: list[Rule]


class Change(Value, frozen=True):
    old: Passage
    new: Passage


class Edit(Value, frozen=True):
    kind: str
    changes: list[Change]
    other_changes: int
    is_partial: bool
    """Whether the two texts are too long to compare to their ends."""


class Quotation(Value, frozen=True):
    excerpt: Passage | None = None
    """None for a document that is not text."""
    edit: Edit | None = None
    lacking: Literal["purged", "missing"] | None = None
    """Why no store had a sound copy of it, or of its counterpart."""


class Marked(Value, frozen=True):
    document_id: str
    mark: str
    note: str
    source: str | None
    license: str | None
    size: int
    is_trained_on: bool
    is_removed: bool
    quotation: Quotation | None


class Sample(Value, frozen=True):
    size: int
    seed: str
    by: str | None
    where: str
    is_of_old: bool
    population: int
    estimate: str
    command: str | None


class Review(Value, frozen=True):
    digest: str
    analyses: list[Json]
    """Those that a sample's filter needed."""
    marks: list[Count]
    """In the newest version."""
    removed: Count | None
    """The marked documents that only the old version has."""
    elsewhere: int
    """The marks on documents that no version has."""
    samples: list[Sample]
    other_samples: int
    documents: list[Marked]
    other_documents: int
    """Those that would be listed, but for the limit."""


class Dossier(Value, frozen=True):
    version: str
    label: str | None
    versions: list[Version]
    charts: list[Chart]
    changes: Changes | None
    attention: list[Matter]
    unchecked: list[str]
    """What the labels leave open."""
    texts: Texts | None
    """None without a store."""
    policy: Policy | None
    review: Review | None

    @property
    def analyses(self) -> list[Json]:
        parts = self.texts, self.policy, self.review
        every = [run for part in parts if part for run in part.analyses]
        return [run for number, run in enumerate(every) if run not in every[:number]]
