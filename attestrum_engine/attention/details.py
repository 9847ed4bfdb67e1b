"""What stands behind some items: the largest clusters, and the test items that leaked."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import polars as pl

from attestrum_engine.attention.counting import CHUNK_ROWS, ORIGINS, documents_of
from attestrum_engine.attention.result import Detail, Details
from attestrum_engine.base.errors import AttestrumError
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.content.personal.masking import masked as without_values
from attestrum_engine.filters.condition import Condition, has_value
from attestrum_engine.filters.terms import has_probe
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.findings.label_counts import LabelCounts, shown_label
from attestrum_engine.query.listing.masking import masked
from attestrum_engine.query.reading.excerpt import shown_text
from attestrum_engine.query.rows.table import Table
from attestrum_engine.query.scope import Scope, Step
from attestrum_engine.store.tables import ID, find

MOST_CLUSTERS, MOST_PROBES = 20, 2000
EXCERPT = 300


def largest_clusters(audit: Audit, scope: Scope, progress: Progress = unwatched) -> Details:
    """The clusters with the most documents in the scope, each with the start of one of them."""
    table, scope = audit.table(scope), _trained_on(scope)
    where = Condition.all_of([scope.where, Condition.ours("near_copies > 0")])
    counts = LabelCounts(["cluster"], ["one"])
    for chunk in table.chunks(["document", "copies", "cluster"], where, progress, None, CHUNK_ROWS):
        counts.add(chunk.with_columns(one=1))
    ranked, clusters = counts.ranked(["one"], MOST_CLUSTERS)["one"], []
    for one in ranked.first:
        name = one["cluster"]
        step = Step(f"cluster {name[:8]}", has_value("cluster", name))
        clusters.append(
            Detail(name, one["one"], scope.narrowed(step), _start_of(table, name, progress))
        )
    return Details(clusters, len(clusters) + ranked.other_labels)


def leaked_probes(audit: Audit, scope: Scope, progress: Progress = unwatched) -> Details:
    """The probes of which a document in the scope holds half or more, in their files' order."""
    table, scope = audit.table(scope), _trained_on(scope)
    holders = table.content.holders(table.side, progress)
    where = Condition.all_of([scope.where, Condition.ours("overlap >= 0.5")])
    among = documents_of(table, where, progress)
    counts = holders.counts(among)
    listed = np.flatnonzero(counts)[:MOST_PROBES]
    origins = _origins(table, holders.first_holders(listed, among), where, progress)
    texts, probes = _probe_texts(table, listed), []
    for done, (probe, (name, text), origin) in enumerate(zip(listed, texts, origins, strict=True)):
        progress(Status("Masking", done, len(listed)))
        own = scope.narrowed(Step(f"holds {name}", has_probe(name)))
        excerpt = _one_line(without_values(text, 0, min(len(text), EXCERPT)).text)
        probes.append(Detail(name, int(counts[probe]), own, excerpt, origin))
    return Details(probes, int(np.count_nonzero(counts)))


def _trained_on(scope: Scope) -> Scope:
    """The scope's included rows. An excluded copy shares a document's findings, but is not counted."""
    if scope.counted == "excluded":
        return scope.narrowed(Step("trained on", Condition.ours("included")))
    return scope.counting("included")


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _start_of(table: Table, document_id: str, progress: Progress) -> str:
    reader = table.content.reader(table.side, progress)
    (number,), _ = find(reader.documents.ids, np.frombuffer(bytes.fromhex(document_id), ID))
    size = int(reader.documents.sizes[number])
    with suppress(AttestrumError):
        return _one_line(shown_text(reader.stores, document_id, size, progress, most=EXCERPT).text)
    return "(its text can no longer be read)"


def _probe_texts(table: Table, probes: Indices) -> Iterator[tuple[str, str]]:
    # The readers of records would slow every list of labels.
    from attestrum_engine.content.overlap.files import probe_files
    from attestrum_engine.content.overlap.reading import probe_texts

    content = table.content
    known = content.found(table.side, "overlap").details["summary"]["files"]
    ranges = content.holders(table.side).files.items()
    for file, then, (name, own) in zip(
        probe_files(content.settings.against), known, ranges, strict=False
    ):
        numbers = [probe - own.start + 1 for probe in probes.tolist() if probe in own]
        texts = probe_texts(file._replace(blake3=then["blake3"]), numbers)
        yield from ((f"{name}#{number}", "\n".join(texts[number])) for number in numbers)


def _origins(table: Table, wanted: Indices, where: Condition, progress: Progress) -> list[str]:
    documents, found = table.content.reader(table.side, progress).documents, dict[int, str]()
    for chunk in table.chunks(["row", *ORIGINS], where, progress, chunk_rows=CHUNK_ROWS):
        numbers = documents.of_rows(chunk["row"].to_numpy())
        some = chunk.with_columns(number=numbers).filter(pl.Series(np.isin(numbers, wanted)))
        some = masked(some.filter(pl.col("number").is_first_distinct()))
        for number, origin in some.select("number", pl.coalesce(ORIGINS)).iter_rows():
            found.setdefault(number, shown_label(origin) or "")
    return [found[number] for number in wanted.tolist()]
