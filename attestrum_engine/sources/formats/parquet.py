"""Parquet. Tasks share a file by row groups, and read only the columns that the seal can use."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from attestrum_engine.base import limits
from attestrum_engine.sources import memory
from attestrum_engine.sources.candidates import columns_to_read
from attestrum_engine.sources.documents import BLOCK_BYTES, BLOCK_RECORDS, grouped
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.formats import RecordBlock
from attestrum_engine.sources.formats.batches import pieces
from attestrum_engine.sources.formats.parquet_pages import ColumnPages
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import ArrowRecords

COLUMN_BYTES = 1 << 24
"""What one column of a batch may decode to, give or take a page at each end."""
_PAGE_SHARE = 2  # A page takes half as much memory as a record of its size does.


def records(file: SourceFile, raw: Stream, options: Options, sharers: int) -> Iterator[RecordBlock]:
    with file.seekable(raw) as stream:
        parquet = pq.ParquetFile(
            stream, pre_buffer=False, buffer_size=1 << 20, page_checksum_verification=True
        )
        reader = _Reader(parquet, stream, options)
        groups = [parquet.metadata.row_group(index) for index in range(parquet.num_row_groups)]
        if any(
            group.total_byte_size > (group.num_rows + 1e-3) * limits.RECORD_BYTES
            for group in groups
        ):
            raise file.too_large("a record")
        spans = list(grouped(range(len(groups)), lambda index: groups[index].total_byte_size))
        rows, done = max(parquet.metadata.num_rows, 1), 0
        for span in spans:
            if len(spans) >= 4 * sharers or any(map(reader.has_large_page, span)):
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
    def __init__(self, parquet: pq.ParquetFile, stream: Stream, options: Options) -> None:
        self._parquet, self._stream = parquet, stream
        schema = parquet.schema_arrow
        self._names = schema.names
        self._columns = columns_to_read(schema, options) or self._names[:1]
        self._leaves = [
            index
            for index, path in enumerate(parquet.reader.column_paths)
            if path[0] in self._columns
        ]
        self._measured: tuple[int, list[ColumnPages]] = (-1, [])

    def has_large_page(self, group: int) -> bool:
        if self._parquet.metadata.row_group(group).total_byte_size < memory.LARGE_BYTES:
            return False
        return self._largest_page(group) >= memory.LARGE_BYTES * _PAGE_SHARE

    def read(self, groups: list[int]) -> Iterator[ArrowRecords]:
        held: list[pa.RecordBatch] = []
        rows = size = 0
        for batch in (batch for group in groups for batch in self._batches(group)):
            batch_size = batch.get_total_buffer_size()
            if held and (size + batch_size > BLOCK_BYTES or rows + len(batch) > BLOCK_RECORDS):
                yield from self._blocks(held)
                rows = size = 0
            held.append(batch)
            rows, size = rows + len(batch), size + batch_size
            del batch
            if size > BLOCK_BYTES // 2:
                yield from self._blocks(held)
                rows = size = 0
        if held:
            yield from self._blocks(held)

    def _blocks(self, held: list[pa.RecordBatch]) -> Iterator[ArrowRecords]:
        """Empties `held`."""
        batch = held[0] if len(held) == 1 else pa.concat_batches(held)
        held.clear()
        for piece in pieces(batch):
            yield ArrowRecords(piece, self._names)

    def _batches(self, group: int) -> Iterator[pa.RecordBatch]:
        columns, done = self._pages(group), 0
        memory.make_room(self._largest_page(group) // _PAGE_SHARE)
        metadata = self._parquet.metadata.row_group(group)
        size = sum(metadata.column(leaf).total_uncompressed_size for leaf in self._leaves)
        usual = max(1, min(BLOCK_RECORDS, BLOCK_BYTES * metadata.num_rows // max(size, 1)))

        def safe_rows() -> int:
            return min((column.safe_rows(done, usual) for column in columns), default=usual)

        planned_at = 0
        for batch in self._parquet.iter_batches(
            safe_rows(), [group], self._columns, use_threads=False
        ):
            done += len(batch)
            if done >= planned_at + 256:  # What is safe now stays so, and asking takes time.
                planned_at = done
                self._parquet.reader.set_batch_size(safe_rows())
            yield batch

    def _largest_page(self, group: int) -> int:
        return max((column.largest_page for column in self._pages(group)), default=0)

    def _pages(self, group: int) -> list[ColumnPages]:
        if self._measured[0] != group:
            chunks, schema = self._parquet.metadata.row_group(group), self._parquet.schema
            self._measured = (
                group,
                [
                    ColumnPages(
                        self._stream, chunks.column(leaf), schema.column(leaf), COLUMN_BYTES
                    )
                    for leaf in self._leaves
                ],
            )
        return self._measured[1]
