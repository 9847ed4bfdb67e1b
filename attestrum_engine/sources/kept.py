"""Finds the values of the fields that --keep names: in a record, or else in what describes it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import pyarrow as pa

from attestrum_engine.labels.fields import label_fields
from attestrum_engine.sources.arrow_values import is_list
from attestrum_engine.sources.documents import DocumentBatch
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import DictRecords, Records, folded, name_index, routes

KEPT = "\0kept"
"""Among a file's fields, this holds its `KeptValues`. There they are not text, and feed no label."""

Declared = str | dict[str | None, "Declared"] | None
"""A type's name, or what is declared of each member. The member None stands for every item."""

ZONED = " UTC"


class Typed(NamedTuple):
    """A value as JSON would give it, from a format that declares its type."""

    value: Any
    declared: Declared


class KeptValues(dict[str, Any]):
    """One record's values, by kept field."""


def values_of(documents: DocumentBatch, path: str, keep: Sequence[str]) -> list[Any]:
    """One for each document."""
    values = values_in(documents.records, path, keep) or [None] * len(documents)
    if documents.record_numbers is not None:
        values = [values[number] for number in documents.record_numbers.to_pylist()]
    if documents.layout_fields is None:
        return values
    further = values_in(DictRecords(documents.layout_fields), path, keep)
    return [other if own is None else own for own, other in zip(values, further, strict=True)]


def values_in(records: Records, path: str, keep: Sequence[str]) -> list[Any]:
    """Any letter case will do, as for --content, unless `keep` tells two spellings apart."""
    is_exact = sum(folded(other) == folded(path) for other in keep) > 1
    if isinstance(records, DictRecords):
        return [_value_in(row, path, is_exact) for row in records.rows]
    values = records.values(path)
    if values is None or (is_exact and not _routes(tuple(records.names), path, is_exact)):
        return [None] * len(records)
    return typed(values, records.type_of(path) or pa.null())


def found_in(records: Records, keep: Sequence[str]) -> Iterator[KeptValues]:
    columns = [values_in(records, path, keep) for path in keep]
    return (KeptValues(zip(keep, values, strict=True)) for values in zip(*columns, strict=True))


def typed(values: list[Any], kind: pa.DataType) -> list[Any]:
    """`values` are the `python_values` of a column of that type."""
    declared = _declared(kind)
    if declared is None:
        return values
    return [None if value is None else Typed(value, declared) for value in values]


def used_fields(options: Options) -> list[str]:
    """Those that go into the seal, beside the content."""
    return [*label_fields(options.map), *options.keep, KEPT]


def names_in(documents: DocumentBatch) -> Iterable[str]:
    return {*documents.records.names, *DictRecords(documents.layout_fields or ()).names} - {KEPT}


def _value_in(row: Mapping[str, Any], path: str, is_exact: bool) -> Any:
    """Each record is looked at alone, so that its neighbours in a block make no difference."""
    if (value := row.get(path)) is not None:
        return value
    if type(found := row.get(KEPT)) is KeptValues and found.get(path) is not None:
        return found[path]
    for name, rest in _routes(tuple(row), path, is_exact):
        value = row[name]
        if rest:
            value = _value_in(value, rest, is_exact) if type(value) is dict else None
        if value is not None:
            return value
    return None


@lru_cache(maxsize=256)
def _routes(names: tuple[str, ...], path: str, is_exact: bool) -> list[tuple[str, str]]:
    found = routes(path, name_index(names))
    return [
        (name, rest)
        for name, rest in found
        if not is_exact or path.removesuffix(rest) in (name, f"{name}.")
    ]


def _declared(kind: pa.DataType) -> Declared:
    """None where the values say it all."""
    if pa.types.is_dictionary(kind):
        return _declared(kind.value_type)
    if pa.types.is_struct(kind):
        return {field.name: _declared(field.type) for field in kind}
    if pa.types.is_map(kind):
        return {None: _declared(kind.item_type)}
    if is_list(kind):
        return {None: _declared(kind.value_type)}
    if pa.types.is_timestamp(kind):  # Parquet has neither seconds nor the names of zones.
        name = f"timestamp[{'ms' if kind.unit == 's' else kind.unit}]"
        return name + ZONED if kind.tz else name
    if pa.types.is_date(kind):
        return "date32"
    if pa.types.is_decimal(kind) and 0 <= kind.scale <= kind.precision <= 38:
        return f"decimal {kind.precision} {kind.scale}"
    if pa.types.is_integer(kind):
        return str(kind)
    return "float32" if kind in (pa.float16(), pa.float32()) else None
