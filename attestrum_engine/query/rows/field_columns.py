"""The columns of one version's kept fields, which have a file of their own."""

import sys
from collections.abc import Collection
from functools import cached_property

import polars as pl

from attestrum_engine.base.names import FIELD_PREFIX
from attestrum_engine.filters.columns.column import Columns, Source
from attestrum_engine.filters.columns.declared import kept_field
from attestrum_engine.filters.columns.json_text import with_hex_inside
from attestrum_engine.filters.columns.stored import exact_floats
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.rows import ranges


class FieldColumns:
    def __init__(self, manifest: Manifest, columns: Columns) -> None:
        self._manifest, self._columns = manifest, columns

    @cached_property
    def scan(self) -> pl.LazyFrame:
        fields = self._manifest.fields
        assert fields and fields.metadata
        scan = ranges.scan(fields.path).rename(lambda name: FIELD_PREFIX + name)
        try:
            schema = scan.collect_schema()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            raise fields.unreadable() from None
        for name, kind in schema.items():
            if kind.is_nested() and (values := with_hex_inside(pl.col(name), kind)) is not None:
                scan = scan.with_columns(values)
        return scan

    def most_rows(self, names: Collection[str]) -> int:
        """How many may be in memory at once. There is no limit unless a field is named."""
        fields = self._manifest.fields
        if fields is None or {FIELD_PREFIX + name for name in fields.kinds}.isdisjoint(names):
            return sys.maxsize
        return ranges.rows_within(fields.metadata, ranges.FIELD_BYTES)

    def values(
        self, names: Collection[str], *, for_output: bool
    ) -> tuple[list[pl.Expr], list[pl.Expr]]:
        """Those of the fields that this version has, and nulls for those that it has not."""
        kinds = self._manifest.fields.kinds if self._manifest.fields else {}
        values, absent = [], []
        for name in self._columns.expressions(Source.KEPT_FIELD, names):
            field, kind = name.removeprefix(FIELD_PREFIX), self._columns[name].type
            if field not in kinds:
                absent.append(pl.lit(None, kind).alias(name))
                continue
            own = kept_field(field, kinds[field])  # The other version may have another type.
            assert own.values is not None
            if for_output and own.listed is not None:
                values.append(pl.col(name))
            elif kinds[field] == "integer" and kind == pl.Float64:
                values.append(exact_floats(own.values, name).alias(name))
            else:
                values.append(own.values.cast(kind).alias(name))
        return values, absent
