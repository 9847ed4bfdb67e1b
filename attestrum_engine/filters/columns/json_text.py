"""Values as JSON. It has no bytes and no infinity, so those are written as strings."""

import os
import re
from collections.abc import Callable
from io import BytesIO

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

Leaf = Callable[[pl.Expr, object], pl.Expr | None]


def with_hex_inside(values: pl.Expr, kind: object) -> pl.Expr | None:
    """The values with all bytes in them as hex. None if this type holds no bytes."""
    return _replaced(
        values, kind, lambda leaf, its: leaf.bin.encode("hex") if its == pl.Binary else None
    )


def as_json(values: pl.Expr) -> pl.Expr:
    def encode(rows: pl.Series) -> pl.Series:
        frame, marked = _with_infinities(rows.alias("value").to_frame())
        texts = frame.select(_encoded(pl.col("value"))).to_series()
        return texts.str.replace_all(marked, "$1") if marked else texts

    return values.map_batches(encode, pl.String, is_elementwise=True)


def json_lines(frame: pl.DataFrame) -> bytes:
    (frame, marked), file = _with_infinities(frame), BytesIO()
    frame.write_ndjson(file)
    return re.sub(marked.encode(), rb"\1", file.getvalue()) if marked else file.getvalue()


def _encoded(values: pl.Expr) -> pl.Expr:
    wrapped = pl.struct(value=values).struct.json_encode()
    bare = wrapped.str.strip_prefix('{"value":').str.strip_suffix("}")
    return pl.when(values.is_not_null()).then(bare)


def _with_infinities(frame: pl.DataFrame) -> tuple[pl.DataFrame, str | None]:
    """The frame with infinities and NaN spelt as PostgreSQL does, where polars would write null.

    A column can't mix numbers and strings, so its numbers go in as marked strings. The pattern
    that is returned finds those in the JSON. The mark is random, so that no text has it.
    """
    mark = os.urandom(16).hex()

    def spelt(number: pl.Expr, kind: object) -> pl.Expr | None:
        if kind not in (pl.Float32, pl.Float64):
            return None
        word = number.cast(pl.String).str.replace("inf", "Infinity")
        return pl.when(number.is_finite()).then(mark + _encoded(number)).otherwise(word)

    changed = []
    for position, (name, kind) in enumerate(frame.schema.items()):
        values = _replaced(pl.nth(position), kind, spelt)
        if values is not None and not _all_finite(frame.to_series(position).to_arrow()):
            changed.append(values.alias(name))
    if not changed:
        return frame, None
    return frame.with_columns(changed), f'"{mark}([^"]*)"'


def _all_finite(values: pa.Array) -> bool:
    if pa.types.is_struct(values.type):
        return all(map(_all_finite, values.flatten()))
    if pa.types.is_nested(values.type):
        return _all_finite(values.flatten())
    return not pa.types.is_floating(values.type) or not pc.is_finite(values).false_count


def _replaced(values: pl.Expr, kind: object, leaf: Leaf) -> pl.Expr | None:
    """The values with what `leaf` makes of the innermost ones. None if it changes none."""
    if isinstance(kind, pl.List):
        items = _replaced(pl.element(), kind.inner, leaf)
        return None if items is None else values.list.eval(items)
    if not isinstance(kind, pl.Struct):
        return leaf(values, kind)
    members = []
    for position, field in enumerate(kind.fields):
        if (member := _replaced(values.struct[position], field.dtype, leaf)) is not None:
            members.append(member.alias(field.name))
    return values.struct.with_fields(members) if members else None
