"""How much of a version an answer has read, and why it has not read the rest."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

from attestrum_engine.base.text import byte_size, counted
from attestrum_engine.composing.tally import Weight

READ = 0


class Unread(IntEnum):
    """Why a document was not read."""

    EXCLUDED = 1
    NO_TEXT = 2
    NOT_STORED = 3
    DAMAGED = 4
    TOO_LONG = 5
    PURGED = 6
    NOT_ASKED = 7
    """Outside the question, so no coverage counts it."""
    OTHER_ENCODING = 8
    """Its byte-order mark says so. As UTF-8 it would seem to hold nothing."""

    @property
    def reason(self) -> str:
        return _REASONS[self]


_REASONS = {
    Unread.EXCLUDED: "excluded",
    Unread.NO_TEXT: "with no text",
    Unread.NOT_STORED: "in no store",
    Unread.DAMAGED: "damaged in the store",
    Unread.TOO_LONG: "too long",
    Unread.PURGED: "purged",
    Unread.OTHER_ENCODING: "in UTF-16 or UTF-32",
}
FOR_WANT_OF_A_COPY = (Unread.NOT_STORED, Unread.DAMAGED, Unread.PURGED)
"""The reasons that depend on the store, and not on the document."""


@dataclass(frozen=True)
class Coverage:
    """What was read and what was not, in distinct documents and their bytes as sealed."""

    read: Weight
    unread: Mapping[Unread, Weight]
    """Only the reasons that apply."""
    unread_digest: str
    """BLAKE3 of the unread ids, as bytes and in order."""

    @property
    def total(self) -> Weight:
        total = self.read
        for weight in self.unread.values():
            total = total.plus(weight)
        return total

    @property
    def included(self) -> Weight:
        """The total without the excluded documents."""
        excluded = self.unread.get(Unread.EXCLUDED, Weight())
        return Weight(self.total.documents - excluded.documents, self.total.bytes - excluded.bytes)

    @property
    def summary(self) -> str:
        """Such as "read 8 of 10 documents (2.0 kB of 9.1 kB); unread: 2 with no text"."""
        documents = counted(self.total.documents, "document")
        if not self.unread:
            return f"read all {documents} ({byte_size(self.read.bytes)})"
        sizes = f"{byte_size(self.read.bytes)} of {byte_size(self.total.bytes)}"
        return f"read {self.read.documents:,} of {documents} ({sizes}); unread: {self.reasons}"

    @property
    def reasons(self) -> str:
        return ", ".join(f"{one.documents:,} {why.reason}" for why, one in self.unread.items())
