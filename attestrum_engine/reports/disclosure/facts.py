"""What the manifest proves, for both forms. Only included rows count, unless an answer says so."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import polars as pl

from attestrum_engine.base.progress import Progress
from attestrum_engine.base.text import byte_size, counted
from attestrum_engine.composing.tally import Weight
from attestrum_engine.composing.vocabulary import abridged, has_too_many_long_labels
from attestrum_engine.filters.condition import Condition
from attestrum_engine.manifest.schema import TEXT_COLUMNS
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.counts.breakdown import weight_of
from attestrum_engine.query.counts.counting import Question, weigh
from attestrum_engine.query.counts.grouping import WEIGHTS
from attestrum_engine.query.scope import Scope
from attestrum_engine.reports.disclosure.counts import second_pass

TABLE_ROWS = 30
LARGE_PERCENT = 3
UNSPECIFIED = "(unspecified)"
_INCLUDED = Condition.ours("included")
_FORM_MODALITY = pl.col("modality").replace("pdf", "other")
PDF_NOTE = "The template has no PDF modality, so PDFs are under other."


class Table(NamedTuple):
    """Its last two columns are documents and bytes."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str | int]]
    whole: int | None = None
    """The bytes that the rows are a part of, where they are not all of them."""


class Coverage(NamedTuple):
    label: str
    labelled: int
    rows: int


@dataclass(frozen=True)
class Fact:
    text: str | None
    """None where the manifest can't tell."""
    method: str
    coverage: Sequence[Coverage] = ()
    table: Table | None = None


class Facts:
    def __init__(self, audit: Audit, template: str, progress: Progress) -> None:
        audit = audit.for_evidence(progress).require_roots()
        self._table, self._grouper = audit.tables[-1], audit.grouper(Scope())
        self._manifest, self._progress = self._table.manifest, progress
        self.composition = audit.compositions[-1]
        self._included = self.composition.included
        self._counts = second_pass(
            self._manifest,
            self.composition,
            progress,
            with_opt_outs=template == "eu" and self._manifest.has_signals(progress),
            with_domains=template == "eu" and self.rows_of("crawl") > 0,
        )

    def _grouped(
        self, *keys: str | pl.Expr, where: Sequence[Condition] = (_INCLUDED,)
    ) -> pl.DataFrame:
        expressions = [pl.col(key) if isinstance(key, str) else key for key in keys]
        label = keys[0] if isinstance(keys[0], str) else ""
        if label in TEXT_COLUMNS and has_too_many_long_labels(self._manifest, label):
            expressions[0] = pl.col(label).map_elements(abridged, pl.String)
        return self._grouper.grouped(expressions, where, self._progress)

    def _coverage(self, *labels: str) -> list[Coverage]:
        return [
            Coverage(
                label, self._included.labelled(label).documents, self._included.total.documents
            )
            for label in labels
        ]

    def rows_of(self, source_type: str | None) -> int:
        return self._included.lenses["source_type"].get(source_type, Weight()).documents

    def has_modality(self, modality: str) -> bool:
        return modality in self._included.lenses["modality"]

    def size(self) -> Fact:
        return Fact(
            _weighed(self._included.total), "Included rows, with each copy of a document counted."
        )

    def by(self, label: str, title: str) -> Fact:
        method = f"Included rows by {label}, as the corpus labels them."
        if not self._included.labelled(label).documents:
            return Fact(None, f"No included row has a {label} label.", self._coverage(label))
        return Fact("", method, self._coverage(label), _table([title], self._grouped(label)))

    def eu_modalities(self) -> Fact:
        return Fact(
            _weighed(self._included.total),
            f"Included rows by modality. {PDF_NOTE}",
            self._coverage("modality"),
            _table(["Modality"], self._grouped(_FORM_MODALITY)),
        )

    def image_band(self) -> Fact:
        images = self._included.lenses["modality"].get("image", Weight()).documents
        if images < 10**6:
            band = "under 1 million"
        elif images <= 10**9:
            band = "1 million to 1 billion"
        else:
            band = "over 1 billion"
        return Fact(
            f"{band} images ({images:,})",
            "Included rows whose modality is image.",
            self._coverage("modality"),
        )

    def presence(self, source_type: str, *, pdf_as_other: bool) -> Fact:
        method, coverage = (
            f"Included rows whose source_type is {source_type}.",
            self._coverage("source_type"),
        )
        if unplaced := self.rows_of(None):
            method += f" {counted(unplaced, 'row')} with no source_type can't be placed."
        if not self.rows_of(source_type):
            return Fact(None if unplaced else "No.", method, coverage)
        rows = self._grouped(
            _FORM_MODALITY if pdf_as_other else "modality", where=_of_type(source_type)
        )
        if pdf_as_other and self.has_modality("pdf"):
            method += f" {PDF_NOTE}"
        return Fact(
            f"Yes: {_weighed(weight_of(rows))}.", method, coverage, _table(["Modality"], rows)
        )

    def public_datasets(self) -> Fact:
        rows = self._grouped("source_dataset_id", _FORM_MODALITY, where=_of_type("public_dataset"))
        exact = pl.col("bytes").cast(pl.Int128)
        dataset = pl.col("source_dataset_id")
        large = rows.filter(exact * 100 > exact.sum().over("modality") * LARGE_PERCENT)
        large_names = large["source_dataset_id"].drop_nulls().unique()
        is_large, is_unnamed = dataset.is_in(large_names.implode()), dataset.is_null()
        small, unnamed = rows.filter(~is_large), rows.filter(is_unnamed)
        listed = (
            rows.filter(is_large)
            .sort("bytes", "source_dataset_id", "modality", descending=[True, False, False])
            .rows()
        )
        if len(small):
            others = counted(small["source_dataset_id"].n_unique(), "other dataset")
            listed.append((f"({others})", "any", *weight_of(small)))
        if len(unnamed):
            listed.append(("(no dataset named)", "any", *weight_of(unnamed)))
        total = weight_of(rows).documents
        return Fact(
            f"{counted(len(large_names), 'large dataset')}." if len(unnamed) < len(rows) else None,
            f"A dataset is large when it has more than {LARGE_PERCENT}% of the bytes of all "
            "public data of a modality. The rest are summed.",
            [
                Coverage("source_dataset_id", total - weight_of(unnamed).documents, total),
                *self._coverage("source_type"),
            ],
            Table(["Dataset", "Modality", "Documents", "Bytes"], listed),
        )

    @cached_property
    def _dates(self) -> pl.DataFrame:
        def ends(rows: pl.LazyFrame) -> pl.LazyFrame:
            time = pl.col("fetched_at")
            return rows.group_by(is_crawl=pl.col("source_type") == "crawl").agg(
                first=time.min(), last=time.max(), dated=time.count(), rows=pl.len()
            )

        return pl.concat(
            self._table.chunks(["fetched_at", "source_type"], _INCLUDED, self._progress, ends)
        )

    def period(self, *, crawls_only: bool = False) -> Fact:
        dates = self._dates.filter("is_crawl") if crawls_only else self._dates
        first, last = dates["first"].min(), dates["last"].max()
        coverage = [Coverage("fetched_at", sum(dates["dated"]), sum(dates["rows"]))]
        if not isinstance(first, datetime) or not isinstance(last, datetime):
            return Fact(None, "No such row has a fetched_at date.", coverage)
        return Fact(
            f"From {first.date()} to {last.date()}.",
            "The earliest and latest fetched_at, in UTC.",
            coverage,
        )

    @cached_property
    def _domains(self) -> pl.DataFrame:
        if self._counts.domains is not None:
            return self._counts.domains
        return self._grouped("registered_domain", where=_of_type("crawl"))

    def top_domains(self, is_small_enterprise: bool | None) -> pl.DataFrame:
        named = self._domains.drop_nulls()
        if is_small_enterprise:
            count = min(math.ceil(len(named) / 20), 1000)
        else:
            count = math.ceil(len(named) / 10)
        contenders = named.filter(pl.col("bytes") >= pl.col("bytes").top_k(count).min())
        ranked = contenders.sort("bytes", "registered_domain", descending=[True, False]).head(count)
        return ranked.with_row_index("rank", 1).rename({"registered_domain": "domain"})

    def domains(self, is_small_enterprise: bool | None) -> Fact:
        top, named = self.top_domains(is_small_enterprise), self._domains.drop_nulls()
        part = (
            "a twentieth of the domains, rounded up, or 1,000 if that is fewer"
            if is_small_enterprise
            else "a tenth of the domains, rounded up"
        )
        method = (
            "Included crawl rows by registered_domain, ranked by bytes and then by name. "
            f"The list holds {part}."
        )
        coverage = [
            Coverage("registered_domain", weight_of(named).documents, self.rows_of("crawl")),
            *self._coverage("source_type"),
        ]
        if top.is_empty():
            return Fact(None, method, coverage)
        listed = f"domains.csv lists the top {len(top):,} of {counted(len(named), 'domain')}."
        first = top.drop("rank").head(10).rows()
        table = Table(["Domain", "Documents", "Bytes"], first, weight_of(self._domains).bytes)
        return Fact(f"{listed} The first of them:", method, coverage, table)

    def opt_outs(self) -> Fact:
        if not self._manifest.has_signals(self._progress):
            return Fact(
                None,
                "Opt-out signals were not recorded in the manifest, which is not the same as none.",
            )
        weights = self._counts.opt_outs
        included, excluded = weights["included"], weights["excluded"]
        unchecked = weights["unchecked"]
        answer = (
            f"{counted(included.documents + excluded.documents, 'document')} with an opt-out, "
            f"of which {included.documents:,} still included."
        )
        if unchecked.documents:
            answer += f" No signal was recorded for {counted(unchecked.documents, 'document')}."
        method = "All rows with a signal that refuses training."
        if self._manifest.recorded is None:
            method += " A row with no signal may never have been checked."
        return Fact(
            answer,
            method,
            table=Table(
                ["Opted out", "Documents", "Bytes"],
                [("excluded", *excluded), ("still included", *included)],
            ),
        )

    def exclusions(self) -> Fact:
        method = "Excluded rows by exclusion_reason. What was removed before sealing is not seen."
        if not self.composition.excluded:
            return Fact("The manifest records no exclusions.", method)
        rows = self._grouped("exclusion_reason", where=[Condition.ours("NOT included")])
        coverage = [
            Coverage(
                "exclusion_reason",
                weight_of(rows.drop_nulls()).documents,
                self.composition.excluded,
            )
        ]
        return Fact(
            f"Excluded: {_weighed(weight_of(rows))}.", method, coverage, _table(["Reason"], rows)
        )

    def copies(self) -> Fact:
        (distinct,) = weigh(self._table, [Question(_INCLUDED, distinct=True)], self._progress)
        repeats = self._included.total.documents - distinct.documents
        return Fact(
            f"{counted(repeats, 'included row')} repeating another, byte for byte.",
            "Included rows less their distinct ids.",
        )


def _of_type(source_type: str) -> list[Condition]:
    return [_INCLUDED, Condition.ours(f"source_type = '{source_type}'")]


def _weighed(weight: Weight) -> str:
    return f"{counted(weight.documents, 'document')}, {byte_size(weight.bytes)}"


def _table(titles: Sequence[str], frame: pl.DataFrame) -> Table:
    """The largest labels, then the rest summed, then the rows with no label."""
    key = frame.columns[0]
    named = frame.drop_nulls().sort("bytes", key, descending=[True, False]).select(key, *WEIGHTS)
    rows = named.head(TABLE_ROWS).rows()
    if len(rest := named[TABLE_ROWS:]):
        rows.append((f"({len(rest):,} more)", *weight_of(rest)))
    if len(blank := frame.filter(pl.col(key).is_null())):
        rows.append((UNSPECIFIED, *weight_of(blank)))
    return Table([*titles, "Documents", "Bytes"], rows)
