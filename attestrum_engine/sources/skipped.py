"""What a seal leaves out of a corpus. Its summary and `verify --corpus` both tell it from this."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from attestrum_engine.base.credentials import without_credentials

EXAMPLES = 5
MOST_FIELDS = 1000
_FIELDS_SHOWN = 40


@dataclass
class Skipped:
    counts: Counter[str] = field(default_factory=Counter)
    """How many files were left out for each reason."""
    examples: dict[str, list[str]] = field(default_factory=dict)
    """The first names for each reason. A folder's ends in a slash, and stands for its files."""
    fields: list[str] = field(default_factory=list)
    """The records' fields that are neither content nor label, up to `MOST_FIELDS` of them."""

    def add(self, reason: str, name: str, count: int = 1) -> None:
        if not count:
            return
        self.counts[reason] += count
        names = self.examples.setdefault(reason, [])
        if len(names) <= EXAMPLES or name < names[-1]:
            names[:] = sorted({*names, without_credentials(name)})[
                : EXAMPLES + 1
            ]  # One more, to know of more.

    def add_fields(self, names: Iterable[str]) -> None:
        self.fields = sorted({*self.fields, *names})[:MOST_FIELDS]

    def file_lines(self) -> list[str]:
        lines = []
        for reason, count in sorted(self.counts.items()):
            lines.append(f"{count:,} {reason}: {_listed(self.examples[reason], EXAMPLES)}")
        return lines

    def field_line(self) -> str | None:
        if not self.fields:
            return None
        return f"neither content nor label: {_listed(self.fields, _FIELDS_SHOWN)}"


def _listed(names: Sequence[str], most: int) -> str:
    return ", ".join(names if len(names) <= most else [*names[:most], "…"])
