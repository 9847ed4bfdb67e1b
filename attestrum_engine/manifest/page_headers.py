"""The headers of a Parquet column's pages, as parquet.thrift defines them. pyarrow hides them."""

from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import pyarrow.parquet as pq

from attestrum_engine.manifest.thrift import read_signed, read_unsigned

_DATA, DICTIONARY, _DATA_V2 = 0, 2, 3


class PageHeader(NamedTuple):
    kind: int
    size: int
    """Uncompressed."""
    values: int
    encoding: int
    rows: int | None
    start: int
    end: int
    crc: int | None
    """The CRC-32 of the bytes from `start` to `end`, as a signed number, if the writer kept one."""


def page_headers(stream: IO[bytes], chunk: pq.ColumnChunkMetaData) -> Iterator[PageHeader]:
    """Those of one column of one row group. Raises EOFError at one that is damaged."""
    at, values = chunk.data_page_offset, 0
    if chunk.has_dictionary_page and 0 < chunk.dictionary_page_offset < at:
        at = chunk.dictionary_page_offset
    while values < chunk.num_values:
        try:
            stream.seek(at)
            page = _struct(stream)
            kind, start, crc = page[1], stream.tell(), page.get(4)
            at = start + page[3]
            if min(page[2], page[3]) < 0:
                raise ValueError
            if kind == _DATA_V2:
                header = PageHeader(
                    kind, page[2], page[8][1], page[8][4], page[8][3], start, at, crc
                )
            elif kind in (_DATA, DICTIONARY):
                own = page[5 if kind == _DATA else 7]
                header = PageHeader(kind, page[2], own[1], own[2], None, start, at, crc)
            else:
                continue
            if min(header.values, header.rows or 0) < 0:
                raise ValueError
        except (LookupError, TypeError, ValueError, OverflowError):
            raise EOFError(f"a page of {chunk.path_in_schema} has no sound header") from None
        values += 0 if kind == DICTIONARY else header.values
        yield header


def _struct(stream: IO[bytes]) -> dict[int, Any]:
    """The whole numbers and inner structs of a struct in Thrift's compact protocol, by field id."""
    fields: dict[int, Any] = {}
    number = 0
    while byte := stream.read(1)[0]:
        number = number + (byte >> 4) if byte >> 4 else read_signed(stream)
        fields[number] = _value(stream, byte & 15)
    return fields


def _value(stream: IO[bytes], kind: int) -> Any:
    if kind in (4, 5, 6):
        return read_signed(stream)
    if kind == 12:
        return _struct(stream)
    if kind == 8:  # Bytes, such as a page's least value.
        stream.seek(read_unsigned(stream), 1)
    elif kind in (3, 7):  # One byte, or a double.
        stream.seek(1 if kind == 3 else 8, 1)
    elif kind not in (1, 2):  # True and false take no more room.
        raise ValueError
    return None
