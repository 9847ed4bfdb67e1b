"""Arrow IPC, as a file or as the stream that Hugging Face's `save_to_disk` writes."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa

from attestrum_engine.sources.candidates import columns_to_read
from attestrum_engine.sources.documents import BLOCK_RECORDS
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.formats import RecordBlock
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import ArrowRecords


def records(file: SourceFile, raw: Stream, options: Options, sharers: int) -> Iterator[RecordBlock]:
    done = 0
    with file.seekable(raw) as stream:
        for whole in _batches(stream):
            batch = whole.select(columns_to_read(whole.schema, options))
            batch.validate(full=True)
            for start in range(0, batch.num_rows, BLOCK_RECORDS):
                part = ArrowRecords(batch.slice(start, BLOCK_RECORDS), whole.schema.names)
                yield RecordBlock(partial(list, [part]), done + start, raw.tell())
            done += batch.num_rows


def _batches(stream: Stream) -> Iterator[pa.RecordBatch]:
    is_file = stream.read(6) == b"ARROW1"
    stream.seek(0)
    if is_file:
        reader = pa.ipc.open_file(stream)
        yield from map(reader.get_batch, range(reader.num_record_batches))
        return
    batches = pa.ipc.open_stream(stream)
    end_of_batches = stream.tell()
    for batch in batches:
        end_of_batches = stream.tell()
        yield batch
    if stream.tell() == end_of_batches:  # pyarrow takes a cut between two batches for the end.
        raise EOFError("the stream has no end mark")
    if stream.read(1):
        raise EOFError("data follows the stream's end mark")
