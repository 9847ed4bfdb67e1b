"""Batches of rows regrouped so that no document's copies are split between two of them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from attestrum_engine.composition import Rows
from attestrum_engine.manifest.ids import Ids, Indices, ranges
from attestrum_engine.tally import Amounts
from attestrum_engine.vocabulary import Codes

Pairs = Amounts
"""A document's number and a label's code in one value: number << 32 | code."""


@dataclass(frozen=True)
class Documents:
    """Distinct documents, in order. Document n has the labels `codes[bounds[n]:bounds[n + 1]]`."""

    ids: Ids
    copies: Amounts
    sizes: Amounts
    bounds: Indices
    codes: Mapping[str, Codes]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, span: slice) -> "Documents":
        start, stop, _ = span.indices(len(self))
        bounds = self.bounds[start : stop + 1]
        return Documents(self.ids[span], self.copies[span], self.sizes[span], bounds, self.codes)

    def label_sets(self, column: str, chosen: Indices) -> Pairs:
        """Each distinct label of each chosen document, which is numbered by its place in `chosen`."""
        starts = self.bounds[chosen]
        lengths = self.bounds[chosen + 1] - starts
        numbers = np.repeat(np.arange(len(chosen)), lengths)
        rows = ranges(starts, lengths)
        pairs = np.sort(numbers << 32 | self.codes[column][rows])
        distinct: Pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return distinct


def whole_documents(batches: Iterable[Rows]) -> Iterator[Documents]:
    held: Documents | None = None  # The next batch may hold more copies of its last document.
    for rows in batches:
        bounds = np.flatnonzero(np.append(rows.firsts, True))
        if held and bounds[0]:
            yield from filter(None, [held[:-1]])
            held = _extended(held[-1:], rows, int(bounds[0]))
        if len(starts := bounds[:-1]):
            yield from filter(None, [held])
            held = Documents(
                rows.ids.take(starts, 0),
                np.diff(bounds),
                rows.sizes.take(starts),
                bounds,
                rows.codes,
            )
    if held:
        yield held


def _extended(document: Documents, rows: Rows, count: int) -> Documents:
    """The document with `count` more copies. Only each column's set of labels is kept."""
    known = slice(*document.bounds)
    sets = {
        name: np.union1d(codes[known], rows.codes[name][:count])
        for name, codes in document.codes.items()
    }
    longest = max(map(len, sets.values()))
    codes = {name: np.resize(labels, longest) for name, labels in sets.items()}
    return Documents(
        document.ids, document.copies + count, document.sizes, np.array([0, longest]), codes
    )
