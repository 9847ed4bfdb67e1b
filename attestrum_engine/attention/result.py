"""The list as values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from attestrum_engine.query.scope import Scope


class Origin(NamedTuple):
    """The domain that has the most of some documents, or else the dataset."""

    column: str
    label: str
    documents: int


@dataclass(frozen=True)
class Item:
    kind: str
    sentence: str
    figure: int
    """The number that the sentence starts with. It is `documents`, except for test items."""
    documents: int
    """The distinct documents of `scope`."""
    rows: int
    scope: Scope
    origin: Origin | None
    place: str
    """`origin` in a few words, such as "14 in homework.example"."""
    before: int | None
    """The old version's figure, where it has one that can be compared."""

    @property
    def movement(self) -> int | None:
        return None if self.before is None else self.figure - self.before


class Unchecked(NamedTuple):
    kind: str
    sentence: str
    """It is a `Message` where it names an option."""
    scope: Scope | None = None
    """The documents that it is about, where a filter can say."""


@dataclass(frozen=True)
class Attention:
    """No items is no sign of a clean corpus, unless nothing is `unchecked` either."""

    items: Sequence[Item]
    """In a fixed order of kinds."""
    unchecked: Sequence[Unchecked]


class Detail(NamedTuple):
    label: str
    documents: int
    """The distinct ones of `scope`."""
    scope: Scope
    excerpt: str = ""
    """On one line, with found values masked."""
    origin: str = ""
    """The domain, or else the dataset, of the document with the least id."""


class Details(NamedTuple):
    first: Sequence[Detail]
    total: int
    """How many there are."""
