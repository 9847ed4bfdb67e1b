"""Formats, told by extension.

A module that reads records has `records(file, raw, options, sharers)`, and one that reads items
has `items(file, raw, options)`. To add a format, write one of these and list its extensions here.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from typing import NamedTuple

from attestrum_engine.sources.content import from_records
from attestrum_engine.sources.documents import Block, DocumentBatch, item_blocks
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import Records

RECORD_FORMATS = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".arrows": "arrow",
    ".feather": "arrow",
    ".jsonl": "json_lines",
    ".ndjson": "json_lines",
    ".json": "json_array",
    ".csv": "delimited",
    ".tsv": "delimited",
}
ITEM_FORMATS = {".warc": "warc", ".wet": "warc"}


class RecordBlock(NamedTuple):
    load: Callable[[], Iterable[Records]]
    skipped: int
    """How many records come before it in the file."""
    bytes_read: int


def record_blocks(
    file: SourceFile, raw: Stream, options: Options, sharers: int = 1
) -> Iterator[RecordBlock]:
    yield from import_module(f"{__name__}.{file.format}").records(file, raw, options, sharers)


def blocks(file: SourceFile, options: Options, sharers: int) -> Iterator[Block]:
    """A shard's or a crawl's blocks, cut for `sharers` tasks to take in turn."""
    with file.open() as raw:
        if file.format in ITEM_FORMATS.values():
            items = import_module(f"{__name__}.{file.format}").items(file, raw, options)
            yield from item_blocks(items, raw.tell)
        else:
            for block in record_blocks(file, raw, options, sharers):
                yield Block(partial(_documents, file, block, options), block.bytes_read)


def _documents(file: SourceFile, block: RecordBlock, options: Options) -> Iterator[DocumentBatch]:
    skipped = block.skipped
    for records in block.load():
        yield from from_records(file, records, skipped, options)
        skipped += len(records)
