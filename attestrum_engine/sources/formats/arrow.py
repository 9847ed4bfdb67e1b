"""Arrow IPC, as a file or as the stream that Hugging Face's `save_to_disk` writes."""

import mmap
import tempfile
from collections.abc import Iterator
from functools import partial

import pyarrow as pa

from attestrum_engine.base.errors import writing
from attestrum_engine.sources import memory
from attestrum_engine.sources.candidates import columns_to_read
from attestrum_engine.sources.documents import BLOCK_BYTES
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.formats import RecordBlock
from attestrum_engine.sources.formats.batches import pieces
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import ArrowRecords

HELD_BYTES = 1 << 27
"""A larger batch is kept on disk."""


class _Source:
    """The stream, for pyarrow, which reads each batch in one call.

    A large one is copied and then mapped. Mapping the file itself would crash if it shrank.
    """

    closed = False

    def __init__(self, stream: Stream) -> None:
        self._stream, self.seek, self.tell = stream, stream.seek, stream.tell
        self.mapped: mmap.mmap | None = None

    def read(self, size: int) -> bytes | mmap.mmap:
        if size <= HELD_BYTES:
            self.mapped = None
            return self._stream.read(size)
        with tempfile.TemporaryFile() as copy:
            while size and (piece := self._stream.read(min(size, BLOCK_BYTES))):
                with writing(tempfile.gettempdir()):
                    size -= copy.write(piece)
                    copy.flush()
            if size:
                raise EOFError("a batch is shorter than it says")
            self.mapped = mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)
        return self.mapped

    def forget(self) -> None:
        """Gives back the memory of the pages that have been read."""
        if self.mapped and hasattr(mmap, "MADV_DONTNEED"):
            self.mapped.madvise(mmap.MADV_DONTNEED)


def records(file: SourceFile, raw: Stream, options: Options, sharers: int) -> Iterator[RecordBlock]:
    done = 0
    with file.seekable(raw) as stream:
        source = _Source(stream)
        for whole in _batches(source):
            names, batch = whole.schema.names, whole.select(columns_to_read(whole.schema, options))
            is_mapped = source.mapped is not None
            batch.validate(full=not is_mapped)
            for piece in pieces(batch):
                load = partial(_copied if is_mapped else _loaded, piece, names)
                yield RecordBlock(load, done, raw.tell())
                done += len(piece)
                source.forget()


def _loaded(piece: pa.RecordBatch, names: list[str]) -> list[ArrowRecords]:
    if len(piece) == 1:
        memory.make_room(piece.nbytes)
    return [ArrowRecords(piece, names)]


def _copied(piece: pa.RecordBatch, names: list[str]) -> list[ArrowRecords]:
    """Validating a slice would read all of its batch."""
    if len(piece) == 1:
        memory.make_room(piece.get_total_buffer_size())
    copy = pa.concat_batches([piece, piece.slice(0, 0)])
    copy.validate(full=True)
    return [ArrowRecords(copy, names)]


def _batches(source: _Source) -> Iterator[pa.RecordBatch]:
    is_file = source.read(6) == b"ARROW1"
    source.seek(0)
    stream = pa.PythonFile(source, "r")
    if is_file:
        reader = pa.ipc.open_file(stream)
        yield from map(reader.get_batch, range(reader.num_record_batches))
        return
    batches = pa.ipc.open_stream(stream)
    end_of_batches = source.tell()
    for batch in batches:
        end_of_batches = source.tell()
        yield batch
    if source.tell() == end_of_batches:  # pyarrow takes a cut between two batches for the end.
        raise EOFError("the stream has no end mark")
    if source.read(1):
        raise EOFError("data follows the stream's end mark")
