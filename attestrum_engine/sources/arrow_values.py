"""What Arrow's types hold, and a column as JSON would give it, so that no root depends on the format."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

_SECONDS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}

Convert = Callable[[Any], Any]


def is_list(kind: pa.DataType) -> bool:
    return isinstance(
        kind,
        pa.ListType
        | pa.LargeListType
        | pa.FixedSizeListType
        | pa.ListViewType
        | pa.LargeListViewType,
    )


def types_within(kind: pa.DataType) -> Iterator[pa.DataType]:
    """The type itself, and those at any depth inside it."""
    yield kind
    if pa.types.is_dictionary(kind):
        yield from types_within(kind.value_type)
    for index in range(kind.num_fields):
        yield from types_within(kind.field(index).type)


def holds_json(kind: pa.DataType) -> bool:
    return any(isinstance(inner, pa.JsonType) for inner in types_within(kind))


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_binary(kind: pa.DataType) -> bool:
    """Bytes, or the {bytes, path} in which Hugging Face keeps images and audio."""
    if pa.types.is_dictionary(kind):
        return is_binary(kind.value_type)
    if pa.types.is_struct(kind):
        return set(kind.names) == {"bytes", "path"}
    return kind in (
        pa.binary(),
        pa.large_binary(),
        pa.binary_view(),
    ) or pa.types.is_fixed_size_binary(kind)


def holds_binary(kind: pa.DataType) -> bool:
    return any(map(is_binary, types_within(kind)))


def may_hold_text(kind: pa.DataType) -> bool:
    return holds_json(kind) or holds_binary(kind) or any(map(is_text, types_within(kind)))


def _is_counted(kind: pa.DataType) -> bool:
    """Python's own types for these lose nanoseconds, or depend on whether pandas is installed."""
    return bool(
        pa.types.is_timestamp(kind) or pa.types.is_duration(kind) or pa.types.is_time64(kind)
    )


def python_values(column: pa.Array) -> list[Any]:
    """A column of JSON is parsed. Times become ISO 8601 text, and decimals and UUIDs their digits."""
    kind = column.type
    if any(map(_is_counted, types_within(kind))):
        column = column.cast(_with_counts(kind))
    values: list[Any] = column.to_pylist(maps_as_pydicts="strict")
    convert = _converter(kind)
    return list(map(convert, values)) if convert else values


def _with_counts(kind: pa.DataType) -> pa.DataType:
    if _is_counted(kind):
        return pa.int64()
    if pa.types.is_dictionary(kind):
        return _with_counts(kind.value_type)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_with_counts(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(kind.key_type, _with_counts(kind.item_type))
    return pa.large_list(_with_counts(kind.value_type)) if is_list(kind) else kind


def _converter(kind: pa.DataType) -> Convert | None:
    """None where the values are right as they are."""
    convert = _of_present_value(kind)
    if convert is None:
        return None
    return lambda value: None if value is None else convert(value)


def _of_present_value(kind: pa.DataType) -> Convert | None:
    if pa.types.is_dictionary(kind):
        return _of_present_value(kind.value_type)
    if pa.types.is_struct(kind):
        members = {field.name: one for field in kind if (one := _converter(field.type))}
        return partial(_struct, members) if members else None
    if pa.types.is_map(kind):
        item = _converter(kind.item_type)
        return item and (lambda value: {key: item(inner) for key, inner in value.items()})
    if is_list(kind):
        element = _converter(kind.value_type)
        return element and (lambda value: list(map(element, value)))
    if isinstance(kind, pa.JsonType):
        return json.loads
    if pa.types.is_timestamp(kind):
        return lambda count: _moment(count, kind.unit) + ("Z" if kind.tz else "")
    if pa.types.is_time64(kind):
        return lambda count: _moment(count, kind.unit).partition("T")[2]
    if pa.types.is_duration(kind):
        return partial(_duration, _SECONDS[kind.unit])
    if pa.types.is_date(kind) or pa.types.is_time32(kind):
        return lambda value: _trimmed(value.isoformat())
    if pa.types.is_decimal(kind):
        return lambda value: format(value, "f")
    return str if isinstance(kind, pa.UuidType) else None


def _struct(members: dict[str, Convert], value: dict[str, Any]) -> dict[str, Any]:
    return value | {name: convert(value[name]) for name, convert in members.items()}


def _moment(count: int, unit: Any) -> str:
    return _trimmed(str(np.datetime64(count, unit)))


def _duration(per_second: int, count: int) -> str:
    seconds, fraction = divmod(abs(count), per_second)
    digits = _trimmed(f"{seconds}.{fraction * 10**9 // per_second:09}")
    return f"-PT{digits}S" if count < 0 else f"PT{digits}S"


def _trimmed(text: str) -> str:
    """Without the zeros that only show the column's unit."""
    return text.rstrip("0").rstrip(".") if "." in text else text
