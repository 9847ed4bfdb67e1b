"""Parquet. Tasks share a file by row groups, and read only the columns that the seal can use."""

from collections.abc import Iterator
from functools import partial

import pyarrow.parquet as pq

from attestrum_engine.base import limits
from attestrum_engine.sources.candidates import columns_to_read
from attestrum_engine.sources.documents import BLOCK_BYTES, BLOCK_RECORDS, grouped
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.formats import RecordBlock
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import ArrowRecords


def records(file: SourceFile, raw: Stream, options: Options, sharers: int) -> Iterator[RecordBlock]:
    with file.seekable(raw) as stream:
        parquet = pq.ParquetFile(
            stream, pre_buffer=False, buffer_size=1 << 20, page_checksum_verification=True
        )
        reader = _Reader(parquet, options)
        groups = [parquet.metadata.row_group(index) for index in range(parquet.num_row_groups)]
        if any(
            group.total_byte_size > (group.num_rows + 1e-3) * limits.RECORD_BYTES
            for group in groups
        ):
            raise file.too_large("a record")
        spans = list(grouped(range(len(groups)), lambda index: groups[index].total_byte_size))
        rows, done = max(parquet.metadata.num_rows, 1), 0
        for span in spans:
            if len(spans) >= 4 * sharers:
                count = sum(groups[index].num_rows for index in span)
                yield RecordBlock(
                    partial(reader.read, span), done, file.size * (done + count) // rows
                )
                done += count
                continue
            for batch in reader.read(span):  # Too few groups to go round, so all tasks decode.
                yield RecordBlock(
                    partial(list, [batch]), done, file.size * (done + len(batch)) // rows
                )
                done += len(batch)


class _Reader:
    def __init__(self, parquet: pq.ParquetFile, options: Options) -> None:
        self._parquet = parquet
        schema = parquet.schema_arrow
        self._names = schema.names
        self._columns = columns_to_read(schema, options) or self._names[:1]
        # The footer's sizes say little of dictionary columns, so a large file is entered with care.
        self._batch_rows = 16 if parquet.metadata.num_rows > 256 else 256

    def read(self, groups: list[int]) -> Iterator[ArrowRecords]:
        for batch in self._parquet.iter_batches(
            self._batch_rows, groups, self._columns, use_threads=False
        ):
            fitting = BLOCK_BYTES * batch.num_rows // (batch.get_total_buffer_size() + 1)
            self._batch_rows = max(1, min(fitting, BLOCK_RECORDS, self._batch_rows * 32))
            self._parquet.reader.set_batch_size(self._batch_rows)
            yield ArrowRecords(batch, self._names)
