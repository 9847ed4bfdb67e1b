"""What a task sends back: counts, and the names of the files that it wrote."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from attestrum_engine.manifest.recipe_rules import Recuts
from attestrum_engine.sealing.keeping import Keeping
from attestrum_engine.sources.labelling.own_labels import LabelCounts
from attestrum_engine.sources.skipped import Skipped
from attestrum_engine.store.packs import Written


class Span(NamedTuple):
    """Rows that follow each other in the input. Spans sort into the input's order."""

    unit: int
    block: int
    task: int
    start: int
    """The first row's ordinal within its task."""
    rows: int


@dataclass
class Outcome:
    runs: list[Path] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    labels: LabelCounts = field(default_factory=LabelCounts)
    chosen: set[tuple[int, str, tuple[str, ...]]] = field(default_factory=set)
    """Each shard's unit and shown name, with the fields that were taken as its content."""
    formats: set[str | None] = field(default_factory=set)
    totals: Counter[str] = field(default_factory=Counter)
    coverage: Counter[str] = field(default_factory=Counter)
    recuts: Recuts = field(default_factory=set)
    skipped: Skipped = field(default_factory=Skipped)
    keeping: Keeping = field(default_factory=Keeping)
    pack: Written | None = None
