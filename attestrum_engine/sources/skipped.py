"""What a seal leaves out of a corpus. Its summary and `verify --corpus` both tell it from this."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from attestrum_engine.base.credentials import without_credentials

EXAMPLES = 5
MOST_FIELDS = 1000
_FIELDS_SHOWN = 40
_LINKS = "followed out of the corpus"


@dataclass
class Skipped:
    counts: Counter[str] = field(default_factory=Counter)
    """How many files, or members of archives, were left out for each reason."""
    records: Counter[str] = field(default_factory=Counter)
    """How many records were left out for each reason."""
    examples: dict[str, list[str]] = field(default_factory=dict)
    """The first names for each reason. A folder's ends in a slash, and stands for its files."""
    fields: list[str] = field(default_factory=list)
    """The records' fields that are neither content nor label, up to `MOST_FIELDS` of them."""
    statuses: Counter[str] = field(default_factory=Counter)
    """A crawl's payloads by HTTP status. They are sealed, but an error page is not the page."""
    links: int = 0
    """Links that lead out of the corpus. What they lead to is sealed, but does not lie in it."""

    def add(self, reason: str, name: str, count: int = 1) -> None:
        if count:
            self.counts[reason] += count
            self._add_example(reason, name)

    def add_records(self, reason: str, place: str, count: int = 1) -> None:
        """`reason` reads on from a number, as in "3 revisit records"."""
        if count:
            self.records[reason] += count
            self._add_example(reason, place)

    def add_link(self, name: str) -> None:
        self.links += 1
        self._add_example(_LINKS, name)

    def add_fields(self, names: Iterable[str]) -> None:
        self.fields = sorted({*self.fields, *names})[:MOST_FIELDS]

    def update(self, other: "Skipped") -> None:
        self.counts.update(other.counts)
        self.records.update(other.records)
        self.statuses.update(other.statuses)
        self.links += other.links
        self.add_fields(other.fields)
        for reason, names in other.examples.items():
            for name in names:
                self._add_example(reason, name)

    def _add_example(self, reason: str, name: str) -> None:
        names = self.examples.setdefault(reason, [])
        if len(names) <= EXAMPLES or name < names[-1]:
            # One more than are shown, to know that there are more.
            names[:] = sorted({*names, without_credentials(name)})[: EXAMPLES + 1]

    def file_lines(self) -> list[str]:
        return self._lines(self.counts)

    def record_lines(self) -> list[str]:
        return self._lines(self.records)

    def _lines(self, counts: Counter[str]) -> list[str]:
        return [
            f"{count:,} {reason}: {_listed(self.examples[reason], EXAMPLES)}"
            for reason, count in sorted(counts.items())
        ]

    def field_line(self) -> str | None:
        if not self.fields:
            return None
        return f"neither content nor label: {_listed(self.fields, _FIELDS_SHOWN)}"

    def link_line(self) -> str | None:
        return self._lines(Counter({_LINKS: self.links}))[0] if self.links else None

    def status_line(self) -> str | None:
        if not self.statuses:
            return None
        parts = [f"{status}: {count:,}" for status, count in sorted(self.statuses.items())]
        return f"by HTTP status, {' · '.join(parts)}"


def _listed(names: Sequence[str], most: int) -> str:
    return ", ".join(names if len(names) <= most else [*names[:most], "…"])


_current: ContextVar[Skipped] = ContextVar("skipped")


@contextmanager
def counting(skipped: Skipped) -> Iterator[None]:
    """Within this block, and on this thread, `left_out()` is `skipped`."""
    token = _current.set(skipped)
    try:
        yield
    finally:
        _current.reset(token)


def left_out() -> Skipped:
    """Where a reader counts what it passes over. Ask each time: it changes between blocks."""
    return _current.get(None) or Skipped()
