"""A block of records, whose fields are found by dotted path and in any letter case."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.sources.arrow_values import (
    holds_binary,
    is_text,
    may_hold_text,
    python_values,
)
from attestrum_engine.sources.document_bytes import DocumentBytes

NameIndex = dict[str, list[str]]
"""The spellings of each folded name."""


@lru_cache(maxsize=1 << 12)
def folded(name: str) -> str:
    """A spreadsheet's "Fetched At" is the field fetched_at."""
    return name.strip().casefold().replace(" ", "_").replace("-", "_")


class Records(ABC):
    features: bytes | None = None
    """Hugging Face's description of the columns."""

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def names(self) -> Sequence[str]:
        """The top-level fields."""

    @abstractmethod
    def values(self, path: str) -> list[Any] | None:
        """The field as it is, or None if no record has a value for it."""

    @abstractmethod
    def with_text(self) -> Sequence[object]:
        """Each record, with at least those of its values that may hold text."""

    @abstractmethod
    def _text(self, path: str) -> pa.Array | None: ...

    def has(self, path: str) -> bool:
        return self.values(path) is not None

    @abstractmethod
    def _names_within(self, path: str) -> Sequence[str]:
        """The members of a field, if it is an object in every record that has it."""

    def other_fields(self, used: Iterable[str]) -> list[str]:
        """The fields that are not `used`. Of one that is used in part, they are its other members."""
        used = set(used)
        paths = set(map(folded, used))
        # Beside `text`, a field `Text` is not read.
        exact = set(map(folded, used.intersection(self.names)))
        others = [name for name in self.names if name not in used and folded(name) in exact]
        pending = [name for name in self.names if name not in others]
        while pending:
            name = pending.pop()
            if folded(name) in paths:
                continue
            is_used_in_part = any(path.startswith(f"{folded(name)}.") for path in paths)
            if is_used_in_part and (members := self._names_within(name)):
                pending += [f"{name}.{member}" for member in members]
            else:
                others.append(name)
        return others

    def binary_fields(self) -> list[str]:
        """The top-level fields with a binary value at any depth."""
        return []

    def type_of(self, path: str) -> pa.DataType | None:
        """Where the format declares one."""
        return None

    def utf8(self, path: str) -> DocumentBytes | None:
        """The field's bytes, if it is text in every record and there is a quick way to them."""
        return None

    def text(self, path: str) -> pa.Array | None:
        """The field as trimmed text, with blanks as null. None if it is blank throughout."""
        column = self._text(path)
        if column is None:
            return None
        column = pc.utf8_trim_whitespace(column)
        blank = pc.equal(pc.binary_length(column), 0)
        column = pc.if_else(blank, None, column) if blank.true_count else column
        return column if column.null_count < len(column) else None


def routes(path: str, names: NameIndex) -> Iterable[tuple[str, str]]:
    """Each field that `path` may start with, and the rest of the path. A name may hold dots."""
    head, rest = path, ""
    while head:
        spellings = names.get(folded(head), ())
        yield from ((name, rest) for name in ([head] if head in spellings else spellings))
        head = head.rpartition(".")[0]
        rest = path[len(head) + 1 :]


def name_index(names: Iterable[str]) -> NameIndex:
    index: NameIndex = {}
    for name in sorted(names):
        index.setdefault(folded(name), []).append(name)
    return index


def _as_text(values: list[Any]) -> pa.Array:
    def spelt(value: object) -> str | None:
        if isinstance(value, list) and len(value) < 2:
            return spelt(value[0]) if value else None
        if isinstance(value, str):
            return value.encode(errors="replace").decode()
        if value is None or value != value:  # Tools write NaN for a missing value.
            return None
        return (
            value.decode(errors="replace")
            if isinstance(value, bytes)
            else msgspec.json.encode(value).decode().strip('"')
        )

    if set(map(type, values)) <= {str, type(None)}:
        try:
            return pa.array(values, pa.string())
        except UnicodeEncodeError:
            pass
    return pa.array(list(map(spelt, values)), pa.string())


class DictRecords(Records):
    """Records from JSON or CSV, in which any field may be absent or change its type."""

    def __init__(self, rows: Sequence[dict[str, Any]]) -> None:
        self.rows = rows
        self._inner: dict[str, DictRecords] = {}

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def names(self) -> Sequence[str]:
        return sorted(set().union(*self.rows))

    def with_text(self) -> Sequence[object]:
        return self.rows

    @cached_property
    def _index(self) -> NameIndex:
        return name_index(self.names)

    def values(self, path: str) -> list[Any] | None:
        if "." not in path and folded(path) not in self._index:  # As most of a label's fields are.
            return None
        found: list[Any] | None = None
        for name, rest in routes(path, self._index):
            values = (
                self._within(name).values(rest) if rest else [row.get(name) for row in self.rows]
            )
            if found and values:
                values = [
                    new if old is None else old for old, new in zip(found, values, strict=True)
                ]
            found = values or found
        return found if found and any(value is not None for value in found) else None

    def utf8(self, path: str) -> DocumentBytes | None:
        values = self.values(path)
        if values is None or set(map(type, values)) != {str}:
            return None
        try:
            return DocumentBytes.of(list(map(str.encode, values)))
        except UnicodeEncodeError:
            return None

    def _names_within(self, path: str) -> Sequence[str]:
        values = self.values(path) or ()
        nested = [value for value in values if type(value) is dict]
        if any(value for value in values if type(value) is not dict):
            return ()
        return list(set().union(*nested))

    def _within(self, name: str) -> "DictRecords":
        if name not in self._inner:
            nested = (row.get(name) for row in self.rows)
            self._inner[name] = DictRecords(
                [value if type(value) is dict else {} for value in nested]
            )
        return self._inner[name]

    def _text(self, path: str) -> pa.Array | None:
        values = self.values(path)
        return None if values is None else _as_text(values)


class ArrowRecords(Records):
    """Records from Parquet or Arrow. `names` lists the file's columns, read or not."""

    def __init__(self, batch: pa.RecordBatch, names: Sequence[str]) -> None:
        self.batch, self._names = batch, names
        self._index = name_index(batch.schema.names)
        self.features = (batch.schema.metadata or {}).get(b"huggingface")

    def __len__(self) -> int:
        return int(self.batch.num_rows)

    @property
    def names(self) -> Sequence[str]:
        return self._names

    def binary_fields(self) -> list[str]:
        return [field.name for field in self.batch.schema if holds_binary(field.type)]

    def type_of(self, path: str) -> pa.DataType | None:
        if (column := self._column(path)) is not None:
            return column.type
        names = self._index.get(folded(path))  # It is null throughout, or not there.
        return self.batch.schema.field(names[0]).type if names else None

    def _names_within(self, path: str) -> Sequence[str]:
        column = self._column(path)
        return column.type.names if column is not None and pa.types.is_struct(column.type) else ()

    def _column(self, path: str) -> pa.Array | None:
        for name, rest in routes(path, self._index):
            if (column := _inside(self.batch.column(name), rest)) is not None:
                return column
        return None

    def values(self, path: str) -> list[Any] | None:
        column = self._column(path)
        try:
            return None if column is None else python_values(column)
        except (KeyError, ValueError, OverflowError) as error:  # Such as a map with a key twice.
            raise pa.ArrowInvalid(f"{path} holds a value that can't be read") from error

    def with_text(self) -> Sequence[object]:
        try:
            columns = [python_values(one) for one in self.batch.columns if may_hold_text(one.type)]
        except (KeyError, ValueError, OverflowError) as error:
            raise pa.ArrowInvalid("it holds a value that can't be read") from error
        return [[column[row] for column in columns] for row in range(len(self))]

    def has(self, path: str) -> bool:
        return self._column(path) is not None

    def utf8(self, path: str) -> DocumentBytes | None:
        column = self._column(path)
        if column is None or column.null_count or not is_text(column.type):
            return None
        return DocumentBytes.of_column(column)

    def _text(self, path: str) -> pa.Array | None:
        column = self._column(path)
        if column is None:
            return None
        column.validate(full=True)  # Parquet does not check that its text is UTF-8.
        if pa.types.is_timestamp(column.type):  # Without its zone, a timestamp reads as UTC.
            column = column.view(pa.timestamp(column.type.unit))
        if is_text(column.type) or pa.types.is_temporal(column.type):
            return column.cast(pa.string())
        return _as_text(column.to_pylist())


def _inside(column: pa.Array, path: str) -> pa.Array | None:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if not path:
        return column if column.null_count < len(column) else None
    if pa.types.is_map(column.type) and is_text(column.type.key_type):
        return _inside(pc.map_lookup(column, pa.scalar(path, column.type.key_type), "last"), "")
    if pa.types.is_struct(column.type):
        for name, rest in routes(path, name_index(column.type.names)):
            if (inner := _inside(pc.struct_field(column, [name]), rest)) is not None:
                return inner
    return None
