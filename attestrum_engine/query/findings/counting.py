"""From an audit to its findings: one pass over each version's texts, and one over its rows."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.composing.vocabulary import abridged
from attestrum_engine.content.personal.masking import masked_url
from attestrum_engine.filters.condition import Condition
from attestrum_engine.filters.sql.parsing import parse_filter
from attestrum_engine.labels.secrets import publishable
from attestrum_engine.manifest.arrays import release_unused_memory
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.findings.kinds import NEAR_COPIES, OF_OVERLAP, REDUNDANT, USUAL, Kind
from attestrum_engine.query.findings.label_counts import LabelCounts, Ranked, shown_label
from attestrum_engine.query.findings.result import (
    Edits,
    Example,
    Findings,
    KindFound,
    Rate,
    Split,
    VersionFindings,
)
from attestrum_engine.query.listing.masking import masked
from attestrum_engine.query.rows.analysis_runs import runs_behind
from attestrum_engine.query.rows.table import Table

MOST_LABELS, MOST_CLUSTERS, EXAMPLES = 20, 10, 5
CHUNK_ROWS = 1 << 16

LABELS = ("source_dataset_id", "source_type", "registered_domain")
VALUES = ("detected_language", "stated_license")
CONTRADICTIONS = {
    "wrong_language": ("language", "detected_language"),
    "wrong_license": ("license_spdx", "stated_license"),
}


def findings_of(audit: Audit, progress: Progress = unwatched) -> Findings:
    """The findings of an audit's last two versions. For evidence, give an audit without an index."""
    kinds = [*OF_OVERLAP, *USUAL] if audit.settings.against else USUAL
    versions = [
        _of_version(table, composition.root, kinds, progress)
        for table, composition in zip(audit.tables, audit.compositions[-2:], strict=True)
    ]
    return Findings(versions, _edits(audit, progress) if audit.is_comparison else None)


def _edits(audit: Audit, progress: Progress) -> Edits:
    runs = runs_behind(audit.tables[0], ["edit"], progress)
    sides = [audit.content.found(side, "edit").details for side in (0, 1)]
    removed, added = (
        {kind: weight["documents"] for kind, weight in side["kinds"].items()} for side in sides
    )
    return Edits(runs, sides[0]["pairs"], removed, added)


def _of_version(
    table: Table, root: str, kinds: Sequence[Kind], progress: Progress
) -> VersionFindings:
    tests = {f"is {kind.name}": parse_filter(kind.where, table.columns.types) for kind in kinds}
    columns = {*VALUES, *(name for test in tests.values() for name in test.columns)}
    runs = runs_behind(table, columns, progress)
    release_unused_memory()
    counts = _Counts(kinds)
    included = Condition.ours("included")
    for chunk in table.chunks(counts.columns, included, progress, None, CHUNK_ROWS, tests):
        counts.add(chunk)

    overlap = None
    if "overlap" in columns:
        found = table.content.found(table.side, "overlap")
        overlap = found.details["summary"] if found.coverage.read.documents else None
    found_kinds = counts.kinds_found(table)
    largest = _examples(table, counts.largest["row"].to_list())
    in_clusters = found_kinds[NEAR_COPIES.name].rate.documents
    clusters = in_clusters - found_kinds[REDUNDANT.name].rate.documents  # Each keeps one.
    return VersionFindings(
        root,
        runs,
        found_kinds,
        clusters,
        list(zip(largest, counts.largest["near_copies"] + 1, strict=True)),
        counts.values(),
        counts.contradictions(found_kinds),
        overlap,
    )


class _Counts:
    """All of a version's sums.

    Each kind has the counters `is KIND`, for the documents that match, and `of KIND`, for those
    that could be judged. Overall it also has `bytes KIND`, and its occurrences.
    """

    def __init__(self, kinds: Sequence[Kind]) -> None:
        self._kinds = kinds
        self._texts = sorted({*LABELS, *(name for two in CONTRADICTIONS.values() for name in two)})
        amounts = [kind.occurrences for kind in kinds if kind.occurrences]
        self.columns = ["row", "document", "copies", "size_bytes", "near_copies"]
        self.columns += [*self._texts, *amounts]
        rates = [f"{part} {kind.name}" for kind in kinds for part in ("is", "of")]
        sizes = [f"bytes {kind.name}" for kind in kinds]
        # The key `one` is the same in every row, so this has one label.
        self._overall = LabelCounts(["one"], ["one document", *rates, *sizes, *amounts])
        self._by_label = {label: LabelCounts([label], rates) for label in LABELS}
        self._values = {name: LabelCounts([name], ["one document"]) for name in VALUES}
        self._pairs = {
            kind: LabelCounts(two, ["one document"]) for kind, two in CONTRADICTIONS.items()
        }
        self._examples: dict[str, dict[int, int]] = {kind.name: {} for kind in kinds}
        """The row of each document."""
        self.largest = pl.DataFrame(
            schema=dict.fromkeys(["document", "row", "near_copies"], pl.Int64)
        )

    def add(self, chunk: pl.DataFrame) -> None:
        counters = {"one": pl.lit(1), "one document": pl.lit(1)}
        for kind in self._kinds:
            answer = pl.col(f"is {kind.name}")
            counters[f"is {kind.name}"] = answer.fill_null(False)
            counters[f"of {kind.name}"] = answer.is_not_null()
            counters[f"bytes {kind.name}"] = answer.fill_null(False) * pl.col("size_bytes")
        # Masked first, so that labels which then read alike are added up.
        chunk = chunk.with_columns(*masked(chunk.select(self._texts)), **counters)
        for counts in self._overall, *self._by_label.values():
            counts.add(chunk)
        for name, counts in self._values.items():
            counts.add(chunk.filter(pl.col(name).is_not_null()))
        for name, counts in self._pairs.items():
            counts.add(chunk.filter(f"is {name}"))
        for name, rows in self._examples.items():
            if len(rows) < EXAMPLES:
                found = chunk.select("document", "row").filter(chunk[f"is {name}"])
                for document, row in _first_copies(found).head(EXAMPLES).iter_rows():
                    rows.setdefault(document, row)
        least_ids = chunk.filter(f"is {NEAR_COPIES.name}", ~pl.col(f"is {REDUNDANT.name}"))
        clusters = _first_copies(pl.concat([self.largest, least_ids.select(self.largest.columns)]))
        self.largest = clusters.sort(-pl.col("near_copies"), "row").head(MOST_CLUSTERS)

    def kinds_found(self, table: Table) -> dict[str, KindFound]:
        totals = self._overall.ranked(["one document"], 0)["one document"].rest
        flags = [f"is {kind.name}" for kind in self._kinds]
        ranked = {label: one.ranked(flags, MOST_LABELS) for label, one in self._by_label.items()}
        found = {}
        for kind, flag in zip(self._kinds, flags, strict=True):
            whole = f"of {kind.name}"
            found[kind.name] = KindFound(
                kind,
                Rate(totals[flag], totals[whole]),
                totals[f"bytes {kind.name}"],
                totals[kind.occurrences] if kind.occurrences else None,
                _examples(table, list(self._examples[kind.name].values())[:EXAMPLES]),
                {label: _split(ranked[label][flag], [label], flag, whole) for label in LABELS},
            )
        return found

    def values(self) -> dict[str, Split]:
        return {name: _commonest(counts, [name], None) for name, counts in self._values.items()}

    def contradictions(self, kinds: Mapping[str, KindFound]) -> dict[str, Split]:
        return {
            name: _commonest(counts, CONTRADICTIONS[name], kinds[name].rate.out_of)
            for name, counts in self._pairs.items()
        }


def _first_copies(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.col("document").is_first_distinct())


def _split(ranked: Ranked, keys: Sequence[str], part: str, whole: str | int) -> Split:
    """Each label's rate: the counter `part`, out of the counter or the number `whole`."""

    def rate(sums: Mapping[str, int]) -> Rate:
        return Rate(sums[part], sums[whole] if isinstance(whole, str) else whole)

    first = [(tuple(shown_label(one[key]) for key in keys), rate(one)) for one in ranked.first]
    return Split(first, ranked.other_labels, rate(ranked.rest))


def _commonest(counts: LabelCounts, keys: Sequence[str], out_of: int | None) -> Split:
    counter = "one document"
    ranked = counts.ranked([counter], MOST_LABELS)[counter]
    if out_of is None:
        out_of = ranked.rest[counter] + sum(one[counter] for one in ranked.first)
    return _split(ranked, keys, counter, out_of)


def _examples(table: Table, rows: Sequence[int]) -> list[Example]:
    if not rows:
        return []
    examples = []
    for digest, url in table.take(np.array(rows, np.int64), ["document_id", "source_url"]).rows():
        shown = url and publishable("source_url", url)  # The Rust tool's are local paths.
        examples.append(Example(digest, shown and abridged(masked_url(shown))))
    return examples
