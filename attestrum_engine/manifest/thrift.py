"""Thrift's compact protocol, as far as the footers that we write use it.

What is read is written back byte for byte. It is not for files from elsewhere, since it trusts lengths.
"""

from dataclasses import dataclass
from typing import IO, Any, NamedTuple

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(1, 13)
_LONG_LIST = 15


@dataclass(slots=True)
class Field:
    kind: int
    value: Any


class Items(NamedTuple):
    kind: int
    values: list[Any]


Struct = dict[int, Field]
"""By the numbers of its fields."""


def read_struct(stream: IO[bytes]) -> Struct:
    fields, number = Struct(), 0
    while byte := stream.read(1)[0]:
        step, kind = divmod(byte, 16)
        number = number + step if step else read_signed(stream)
        fields[number] = Field(kind, None if kind in (TRUE, FALSE) else _read(stream, kind))
    return fields


def _read(stream: IO[bytes], kind: int) -> Any:
    if kind in (I16, I32, I64):
        return read_signed(stream)
    if kind == STRUCT:
        return read_struct(stream)
    if kind == BINARY:
        return stream.read(read_unsigned(stream))
    if kind == BYTE:
        return stream.read(1)
    if kind == LIST:
        count, kind = divmod(stream.read(1)[0], 16)
        if count == _LONG_LIST:
            count = read_unsigned(stream)
        return Items(kind, [_read(stream, kind) for _ in range(count)])
    raise ValueError(f"a footer has a value of Thrift's type {kind}")


def read_signed(stream: IO[bytes]) -> int:
    number = read_unsigned(stream)
    return (number >> 1) ^ -(number & 1)


def read_unsigned(stream: IO[bytes]) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        number |= (byte & 127) << shift
        if byte < 128:
            return number
    raise ValueError


def struct_bytes(fields: Struct) -> bytes:
    """A struct within it may be given as its bytes."""
    out = bytearray()
    _write(out, STRUCT, fields)
    return bytes(out)


def _write(out: bytearray, kind: int, value: Any) -> None:
    if kind in (I16, I32, I64):
        _write_unsigned(out, (value << 1) ^ (value >> 63))
    elif kind == BINARY:
        _write_unsigned(out, len(value))
        out += value
    elif isinstance(value, bytes):
        out += value
    elif kind == STRUCT:
        _write_fields(out, value)
    elif kind == LIST:
        count = len(value.values)
        out.append(16 * min(count, _LONG_LIST) + value.kind)
        if count >= _LONG_LIST:
            _write_unsigned(out, count)
        for item in value.values:
            _write(out, value.kind, item)


def _write_fields(out: bytearray, fields: Struct) -> None:
    last = 0
    for number, field in fields.items():
        if 0 < number - last < 16:
            out.append(16 * (number - last) + field.kind)
        else:
            out.append(field.kind)
            _write(out, I16, number)
        _write(out, field.kind, field.value)
        last = number
    out.append(0)


def _write_unsigned(out: bytearray, number: int) -> None:
    while number >= 128:
        out.append(number & 127 | 128)
        number >>= 7
    out.append(number)
