"""Batches of rows regrouped so that no document's copies are split between two of them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from attestrum_engine.composing.composition import Rows
from attestrum_engine.composing.tally import Amounts
from attestrum_engine.composing.vocabulary import Codes
from attestrum_engine.diffing.origins import Hashes, Origins, OriginSet, fingerprints
from attestrum_engine.manifest.ids import Ids, Indices, Mask, ranges, take

Pairs = Amounts
"""A document's number and a label's code in one value: number << 32 | code."""


@dataclass(frozen=True)
class DistinctDocuments:
    """Distinct documents, in order. Document n has the labels `codes[bounds[n]:bounds[n + 1]]`."""

    ids: Ids
    copies: Amounts
    sizes: Amounts
    bounds: Indices
    codes: Mapping[str, Codes]
    origins: Origins | OriginSet | None = None
    """None where no comparison needs them."""

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, span: slice) -> "DistinctDocuments":
        start, stop, _ = span.indices(len(self))
        return replace(
            self,
            ids=self.ids[span],
            copies=self.copies[span],
            sizes=self.sizes[span],
            bounds=self.bounds[start : stop + 1],
        )

    def rows_of(self, chosen: Indices) -> tuple[Indices, Indices]:
        """The rows of the chosen documents, and for each row its document's place in `chosen`."""
        starts = self.bounds[chosen]
        lengths = self.bounds[chosen + 1] - starts
        return ranges(starts, lengths), np.repeat(np.arange(len(chosen)), lengths)

    def have_mixed_labels(self, chosen: Indices) -> Mask:
        """For each chosen document, whether its copies differ in any label."""
        rows, numbers = self.rows_of(chosen)
        first_rows = self.bounds[chosen][numbers]
        is_mixed = np.zeros(len(chosen), bool)
        for codes in self.codes.values():
            is_mixed[numbers[codes[rows] != codes[first_rows]]] = True
        return is_mixed

    def origin_fingerprints(self, chosen: Indices) -> Hashes:
        """Equal for two documents that have the same set of URLs and of domains."""
        assert self.origins
        if isinstance(self.origins, OriginSet):
            return self.origins.fingerprint()[chosen]
        rows, numbers = self.rows_of(chosen)
        positions, hashes = self.origins.hashes(rows)
        return fingerprints(numbers[positions], hashes, len(chosen))

    def label_sets(self, column: str, chosen: Indices) -> Pairs:
        """Each distinct label of each chosen document, which is numbered by its place in `chosen`."""
        rows, numbers = self.rows_of(chosen)
        pairs = np.sort(numbers << 32 | self.codes[column][rows])
        distinct: Pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return distinct


def whole_documents(batches: Iterable[Rows]) -> Iterator[DistinctDocuments]:
    # The next batch may hold more copies of its last document.
    held: DistinctDocuments | None = None
    for rows in batches:
        bounds = np.flatnonzero(np.append(rows.firsts, True))
        if held and bounds[0]:
            if len(held) > 1:
                yield held[:-1]
            held = _extended(held[-1:], rows, int(bounds[0]))
        if len(starts := bounds[:-1]):
            if held:
                yield held
            held = DistinctDocuments(
                take(rows.ids, starts),
                np.diff(bounds),
                rows.sizes.take(starts),
                bounds,
                rows.codes,
                Origins.of(rows.batch) if "source_url" in rows.batch.column_names else None,
            )
    if held:
        yield held


def _extended(document: DistinctDocuments, rows: Rows, count: int) -> DistinctDocuments:
    """The document with `count` more copies. Only each column's set of labels is kept."""
    known = slice(*document.bounds)
    sets = {
        name: np.union1d(codes[known], rows.codes[name][:count])
        for name, codes in document.codes.items()
    }
    longest = max(map(len, sets.values()), default=1)
    codes = {name: np.resize(labels, longest) for name, labels in sets.items()}
    origins = document.origins
    if isinstance(origins, Origins):
        first, origins = origins, OriginSet()
        origins.add(first, np.arange(*document.bounds))
    if origins:
        origins.add(Origins.of(rows.batch), np.arange(count))
    bounds = np.array([0, longest])
    return DistinctDocuments(
        document.ids, document.copies + count, document.sizes, bounds, codes, origins
    )
