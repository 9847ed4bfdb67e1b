"""What a column's declaration holds. Filters, completion, lenses, tables and lists all follow it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

import polars as pl

from attestrum_engine.base.errors import UsageError, nearest
from attestrum_engine.filters.columns.lenses import Buckets
from attestrum_engine.filters.columns.stored import SIGNAL_TYPES
from attestrum_engine.filters.condition import Condition, has_value
from attestrum_engine.filters.samples import Sample, is_sample
from attestrum_engine.filters.terms import is_term


class Source(Enum):
    """Where a column's values come from."""

    MANIFEST = "an expression on the manifest's stored columns"
    KEPT_FIELD = "an expression on the columns of fields.parquet"
    DERIVED = "an expression on columns that are declared before it"
    SNAPSHOT = "the first pass over one version"
    COMPARISON = "the first pass over two versions"
    CONTENT = "an analysis of the documents' texts"
    REVIEW = "a reviewer's marks, by id"


@dataclass(frozen=True)
class Cell:
    """A column in the table of documents."""

    width: int
    heading: str | None = None
    """By default, the column's title."""
    place: int = 90
    """Cells stand in this order, from the left."""
    rank: int = 90
    """Where there is no room for all cells, those with the highest rank are left out first."""
    text: Callable[[Mapping[str, Any]], str] | None = None
    """Makes the cell's text from a row. By default, it is the value as it is."""
    also_reads: Sequence[str] = ()
    """The other columns that `text` needs."""
    unknown: str | None = None
    """What to show for a content column's null, in place of the column's `unknown`."""


@dataclass(frozen=True, eq=False)
class Column:
    """One declaration. `declared.py` and `content.py` list them."""

    name: str
    type: pl.DataType
    title: str
    source: Source
    values: pl.Expr | None = None
    """Computes it from its source. None if the first pass or an analysis gives it ready to show."""
    unknown: str | None = "unspecified"
    """What a null is called. None if there can be none."""
    known: str = "labelled"
    """What the rows that are not null are called."""
    buckets: Buckets | None = None
    """How its lens splits the values. Without them it has no lens."""
    cell: Cell | None = None
    listed: pl.Expr | None = None
    """What `list` writes, where that differs from `values`."""


@dataclass(frozen=True)
class Lens:
    """A way to split rows by one column."""

    column: Column
    buckets: Buckets
    depth: int = 0
    """How often it was drilled into, as from years to months."""

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def title(self) -> str:
        return self.column.title

    @property
    def key(self) -> pl.Expr:
        return self.buckets.key(pl.col(self.name)).alias("key")

    def finer(self) -> "Lens":
        if self.buckets.finer is None:
            return self
        return Lens(self.column, self.buckets.finer, self.depth + 1)

    def label_of(self, key: object) -> str:
        return str(self.column.unknown) if key is None else self.buckets.label(key)

    def condition(self, key: object) -> Condition:
        return has_value(self.name, None) if key is None else self.buckets.condition(self.name, key)


class Columns(Mapping[str, Column]):
    """The columns that some rows have, by name and in the order of their declarations."""

    def __init__(self, declared: Iterable[Column]) -> None:
        """A derived column is left out if one that it stands on is not among them."""
        self._columns: dict[str, Column] = {}
        for column in declared:
            if _inputs(column) <= self._columns.keys():
                self._columns[column.name] = column

    def __getitem__(self, name: str) -> Column:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    @cached_property
    def types(self) -> dict[str, pl.DataType]:
        return {name: column.type for name, column in self.items()}

    @cached_property
    def lenses(self) -> dict[str, Lens]:
        return {
            name: Lens(column, column.buckets) for name, column in self.items() if column.buckets
        }

    @cached_property
    def signal_names(self) -> list[str]:
        return [f"signals.{name}" for name in SIGNAL_TYPES]

    def lens(self, name: str) -> Lens:
        if name not in self.lenses:
            raise UsageError(f"{name} is not a lens. {nearest(name, self.lenses)}")
        return self.lenses[name]

    def with_inputs(self, names: Collection[str]) -> set[str]:
        """These names, and those of all columns that they are derived from."""
        needed = set(names)
        for column in reversed(self._columns.values()):
            if column.name in needed:
                needed |= _inputs(column)
        return needed

    def expressions(self, source: Source, names: Collection[str]) -> dict[str, pl.Expr]:
        """The expression of each named column that has this source."""
        return {
            name: column.values.alias(name)
            for name, column in self.items()
            if name in names and column.source == source and column.values is not None
        }

    def derived(self, rows: pl.LazyFrame, names: Collection[str]) -> pl.LazyFrame:
        """The rows with those of the named columns that are derived."""
        for values in self.expressions(Source.DERIVED, self.with_inputs(names)).values():
            rows = rows.with_columns(values)
        return rows

    def of_content(self, names: Collection[str]) -> list[str]:
        """The content columns that the named ones are or derive from, a filter's terms included."""
        needed = self.with_inputs(names)
        declared = [name for name in self if name in needed and self[name].source == Source.CONTENT]
        return declared + sorted(filter(is_term, needed))

    def of_review(self, names: Collection[str]) -> list[str]:
        return [name for name in self if name in names and self[name].source == Source.REVIEW]

    def need_marks(self, names: Collection[str]) -> bool:
        return bool(self.of_review(with_what_samples_read(names)))

    def follow_from_manifests(self, names: Collection[str]) -> bool:
        """Whether the manifests alone decide these columns, so that the index may keep an answer."""
        return not (self.of_content(with_what_samples_read(names)) or self.need_marks(names))

    def need_signals(self, names: Collection[str]) -> bool:
        return "signals" in self.with_inputs(names)


def with_what_samples_read(names: Collection[str]) -> set[str]:
    """These names, and those of the columns that the samples among them are drawn by."""
    return set(names).union(*(Sample.named(name).reads for name in names if is_sample(name)))


def _inputs(column: Column) -> set[str]:
    if column.source != Source.DERIVED or column.values is None:
        return set()
    return set(column.values.meta.root_names())
