"""How a label's share moved between two versions, for the reports and the app alike."""

from typing import NamedTuple

from attestrum_engine.composing.tally import share


class Share(NamedTuple):
    """In rows or in bytes."""

    part: int
    whole: int

    @property
    def fraction(self) -> float:
        return share(self.part, self.whole)


class Movement(NamedTuple):
    key: object
    label: str
    old: Share
    new: Share

    @property
    def points(self) -> float:
        """Percentage points, to the one place that is shown."""
        return round((self.new.fraction - self.old.fraction) * 100, 1)
