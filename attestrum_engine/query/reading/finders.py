"""What a preview of a scope's documents is centred on."""

from collections.abc import Collection

from attestrum_engine.content.personal.finding import found_values
from attestrum_engine.content.personal.kinds import ValueKind
from attestrum_engine.query.listing.hits import sought_in
from attestrum_engine.query.reading.passage import Finder
from attestrum_engine.query.reading.shaping import Span
from attestrum_engine.query.scope import Scope


class _Values:
    reach = 2000

    def __init__(self, kinds: Collection[str]) -> None:
        self._kinds = kinds

    def spans(self, text: str) -> list[Span]:
        return [(start, end) for start, end, kind in found_values(text) if kind in self._kinds]


def finder_for(scope: Scope) -> Finder | None:
    """The text that the scope searches for, or else the kinds of value that it asks about."""
    kinds = scope.where.columns & set(ValueKind)
    return sought_in(scope) or (_Values(kinds) if kinds else None)
