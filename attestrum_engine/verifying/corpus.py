"""Whether a corpus gives this manifest: seal it again, keep nothing, and compare the rows."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from attestrum_engine.errors import SchemaError, UsageError
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.progress import Progress, Status
from attestrum_engine.sealing import runs
from attestrum_engine.sealing.executors import pool_for
from attestrum_engine.sealing.hashing import hash_units
from attestrum_engine.sealing.plan import units_of
from attestrum_engine.settings import convert
from attestrum_engine.sources.corpus import RECIPE_VERSION, gather
from attestrum_engine.sources.options import Options
from attestrum_engine.threads import ahead
from attestrum_engine.verifying.checks import NAMED, Check, Named

_POSITION = "input order"


def check_corpus(
    manifest: Manifest,
    sources: Sequence[str],
    options: Options,
    progress: Progress,
    *,
    offline: bool,
) -> list[Check]:
    corpus = gather(
        sources, _options_for(manifest, options), [manifest.path.parent], offline=offline
    )
    units = units_of(corpus.groups)
    comparison = _Comparison()
    with tempfile.TemporaryDirectory(prefix="attestrum-") as folder:
        with pool_for(sum(unit.cost for unit in units), None, None) as pool:
            hashed = hash_units(units, pool, Path(folder), None, progress)

        def sealed_now() -> Iterator[pa.Table]:
            merged = runs.merged(
                hashed.streams, Path(folder), lambda: progress(Status("Sorting", 0, hashed.rows))
            )
            return ahead(_by_occurrence(runs.complete(table)) for table in runs.numbered(merged))

        def sealed_then() -> Iterator[pa.Table]:
            return ahead(_by_occurrence(pa.table(batch)) for batch, _ in manifest.batches())

        done = 0
        for parts in runs.in_step([sealed_then, sealed_now]):
            empty = next(iter(parts.values()))[:0]
            comparison.add(parts.get(0, empty), parts.get(1, empty))
            done += len(parts.get(0, empty))
            progress(Status("Comparing", done, manifest.rows))
    return comparison.checks(manifest)


def _options_for(manifest: Manifest, given: Options) -> Options:
    recipe = manifest.recipe
    if recipe is None:
        return given
    if given.given():
        raise UsageError(
            f"{manifest.location}: has its own recipe, so it takes none of seal's options."
        )
    if recipe.get("version") != RECIPE_VERSION:
        raise SchemaError(
            f"{manifest.location}: its recipe is of a version that this release does not read."
        )
    return convert(recipe.get("options"), Options, f"{manifest.location}: its recipe")


def _by_occurrence(table: pa.Table) -> pa.Table:
    """Rows are paired by id and occurrence, so that one missing document does not shift the rest."""
    flat = table.flatten().drop_columns("chunk_refs")
    renamed = flat.rename_columns({runs.ORDINAL: _POSITION, "occurrence_index": runs.ORDINAL})
    return pa.table(
        renamed.columns, names=renamed.column_names
    )  # Which may be null is beside the point.


class _Comparison:
    def __init__(self) -> None:
        self.missing, self.extra = Named("missing from the corpus"), Named("extra in the corpus")
        self.relabelled = Named("labelled differently")
        self.columns = Counter[str]()
        self.differs = False

    def add(self, then: pa.Table, now: pa.Table) -> None:
        if then.equals(now):
            return
        import polars as pl

        def note(named: Named, rows: pl.DataFrame) -> None:
            first = rows.head(NAMED).select("document_id", "url").iter_rows()
            named.add(*(f"{digest.hex()[:12]} ({url})" for digest, url in first), count=len(rows))

        def ranked(rows: pl.DataFrame, by: list[str]) -> pl.DataFrame:
            return rows.with_columns(rank=pl.int_range(pl.len()).over(by))

        def without(rows: pl.DataFrame, others: pl.DataFrame, by: list[str]) -> pl.DataFrame:
            """Each of the others cancels one row that agrees with it."""
            keys = [*by, "rank"]
            return ranked(rows, by).join(
                ranked(others, by), keys, "anti", nulls_equal=True, maintain_order="left"
            )

        # One missing record renumbers all that follow, which is no change to their labels.
        unnumbered = pl.col("source_url").str.replace(r"#record=\d+$", "")
        old, new = (
            pl.DataFrame(rows).with_columns(url=pl.col("source_url"), source_url=unnumbered)
            for rows in (then, now)
        )
        labels = [name for name in then.column_names if name not in (runs.ORDINAL, _POSITION)]
        old, new, by_id = without(old, new, labels), without(new, old, labels), ["document_id"]
        self.differs = True
        note(self.missing, without(old, new, by_id))
        note(self.extra, without(new, old, by_id))
        both = ranked(old, by_id).join(
            ranked(new, by_id), [*by_id, "rank"], suffix=" now", maintain_order="left"
        )
        note(self.relabelled, both)
        unlike = (pl.col(name).ne_missing(pl.col(f"{name} now")).sum() for name in labels[1:])
        self.columns.update(both.select(unlike).row(0, named=True))

    def checks(self, manifest: Manifest) -> list[Check]:
        content = "; ".join(str(named) for named in (self.missing, self.extra) if named.count)
        labels = None
        if self.relabelled.count:
            labels = f"in {', '.join(+self.columns)}, {self.relabelled}"
        elif self.differs and not content:
            labels = "the corpus has the same documents in another order"
        return [
            Check.of(
                manifest.location,
                "corpus content",
                content,
                "sealing it again gives the same documents and root",
            ),
            Check.of(
                manifest.location,
                "corpus labels",
                labels,
                "the documents that are in both have the same labels",
            ),
        ]
