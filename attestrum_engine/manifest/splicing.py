"""One Parquet file from many of one row group each, so that those can be encoded anywhere.

A page does not say where it lies. So the pages are copied as they are, and only the offsets in the
footer move. The result has the bytes that one `ParquetWriter` would give, but for its creator.
"""

import io
from collections.abc import Mapping
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from attestrum_engine.manifest import thrift

CREATED_BY = b"attestrum-tui"
"""In place of pyarrow's name and version."""

_MAGIC = b"PAR1"
# The numbers of fields in parquet.thrift.
_FILE_ROWS, _FILE_GROUPS, _FILE_CREATOR = 3, 4, 6
_GROUP_COLUMNS, _GROUP_ROWS, _GROUP_OFFSET = 1, 3, 5
_COLUMN_METADATA, _DATA_PAGE_OFFSET = 3, 9


def encoded(
    group: pa.Table, options: Mapping[str, Any], footer: Mapping[str, str] | None = None
) -> pa.Buffer:
    """A file of one row group, or of none if there are no rows."""
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, group.schema, **options) as writer:
        if len(group):  # In one piece, since pages may end where a column's chunks do.
            writer.write_table(group.combine_chunks(), len(group))
        if footer:
            writer.add_key_value_metadata(footer)
    return sink.getvalue()


class Splicer:
    """Its parts must have no dictionary, page index or Bloom filter, whose offsets would not move."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._rows = file, 0
        self._groups: list[bytes] = []  # As structs they would take fifty times the memory.
        file.write(_MAGIC)

    def add(self, part: pa.Buffer) -> None:
        pages, footer = _split(part)
        shift = self._file.tell() - len(_MAGIC)
        self._file.write(pages)
        for group in footer[_FILE_GROUPS].value.values:
            group[_GROUP_OFFSET].value += shift
            for column in group[_GROUP_COLUMNS].value.values:
                column[_COLUMN_METADATA].value[_DATA_PAGE_OFFSET].value += shift
            self._rows += group[_GROUP_ROWS].value
            self._groups.append(thrift.struct_bytes(group))

    def finish(self, empty: pa.Buffer) -> None:
        """The rest of the footer is that of `empty`, a file with no rows."""
        _, footer = _split(empty)
        footer[_FILE_ROWS].value = self._rows
        footer[_FILE_GROUPS].value = thrift.Items(thrift.STRUCT, self._groups)
        footer[_FILE_CREATOR].value = CREATED_BY
        length = self._file.write(thrift.struct_bytes(footer))
        self._file.write(length.to_bytes(4, "little") + _MAGIC)


def _split(file: pa.Buffer) -> tuple[memoryview, thrift.Struct]:
    """A file is the magic word, its pages, its footer, the footer's length and the word again."""
    data = memoryview(file)
    start = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    return data[len(_MAGIC) : start], thrift.read_struct(io.BytesIO(data[start:-8]))
