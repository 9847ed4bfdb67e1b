"""From files to blocks of documents: a shard's records, an archive's files, or a file's own bytes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.base import limits
from attestrum_engine.manifest.recipe_rules import SHARDS_IN_ARCHIVES, refusal
from attestrum_engine.sources import archives, formats
from attestrum_engine.sources.classify import ARCHIVE_FORMATS
from attestrum_engine.sources.document_bytes import Content
from attestrum_engine.sources.documents import (
    BLOCK_BYTES,
    Block,
    DocumentBatch,
    Item,
    from_items,
    grouped,
)
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.kept import used_fields
from attestrum_engine.sources.labelling.encoded import with_decoded_fields
from attestrum_engine.sources.labelling.further_fields import with_further_fields
from attestrum_engine.sources.layouts import sidecars, unread
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import DictRecords
from attestrum_engine.sources.skipped import left_out

UNREAD_SIDECARS = "labels in a sidecar that is broken or too large"


def whole_file_runs(files: Iterable[SourceFile]) -> Iterator[list[SourceFile]]:
    """Lists of about one block each."""
    return grouped(files, lambda file: file.size + 2048)


class Reader:
    """Cuts blocks for `sharers` tasks to take in turn. Each comes with the file that it is from."""

    def __init__(self, sharers: int, *, may_stream: bool) -> None:
        self._sharers, self._may_stream = sharers, may_stream

    def blocks(
        self, files: Iterable[SourceFile], options: Options, within: Sequence[SourceFile] = ()
    ) -> Iterator[tuple[SourceFile, Block]]:
        """`within` holds the archives that the files lie in, from the outermost."""
        for has_format, alike in groupby(files, lambda file: bool(file.format)):
            if not has_format:
                for run in whole_file_runs(alike):
                    block = Block(partial(_whole_files, run, options), sum(one.size for one in run))
                    yield (within[-1] if within else run[0]), block
                continue
            for file in alike:
                if file.format in ARCHIVE_FORMATS.values():
                    yield from self._archive_blocks(file, options, within)
                else:
                    yield from self._shard_blocks(file, options)

    def _archive_blocks(
        self, archive: SourceFile, options: Options, within: Sequence[SourceFile]
    ) -> Iterator[tuple[SourceFile, Block]]:
        if len(within) >= limits.ARCHIVE_DEPTH:
            problem = f"is past the limit of {limits.ARCHIVE_DEPTH} archives within each other"
            raise refusal(SHARDS_IN_ARCHIVES, archive.fault(f"{problem}. Unpack the outermost"))
        with archives.opened(archive, options, may_stream=self._may_stream) as contents:
            for file, block in self.blocks(contents.files, contents.options, [*within, archive]):
                yield file, block._replace(bytes_read=contents.bytes_read())

    def _shard_blocks(
        self, file: SourceFile, options: Options
    ) -> Iterator[tuple[SourceFile, Block]]:
        for block in formats.blocks(file, options, self._sharers):
            block = block._replace(load=partial(_decoded, block, options))
            if file.layout_fields:
                block = block._replace(
                    load=partial(_with_fields, block, file.layout_fields, options)
                )
            yield file, block


def _decoded(block: Block, options: Options) -> Iterator[DocumentBatch]:
    return map(partial(with_decoded_fields, options=options), block.load())


def _with_fields(
    block: Block, fields: dict[str, object], options: Options
) -> Iterator[DocumentBatch]:
    """Each record of a shard has the fields of its folders."""
    record = DictRecords([fields])
    left_out().add_fields(record.other_fields(used_fields(options)))

    def repeated(count: int, path: str) -> pa.Array | None:
        text = record.text(path)
        return None if text is None else pa.repeat(text[0], count)

    for documents in block.load():
        documents = replace(documents, layout_fields=[fields] * len(documents))
        yield with_further_fields(documents, partial(repeated, len(documents)))


def _whole_files(files: Sequence[SourceFile], options: Options) -> list[DocumentBatch]:
    items = []
    for file in files:
        # A member is read once and in its turn, since a stream can't go back.
        is_streamed = file.size > BLOCK_BYTES and file.content is None
        content: Content = file if is_streamed else file.read()
        if file.labels is None and not options.whole_files:
            unread.require_one_document(file, content)
        items.append(Item(content, file.name, file.labels or {}))
    [documents] = from_items(items)
    if any(file.caption for file in files):
        declared = pa.array(
            [file.caption and file.caption.mime_type for file in files], pa.string()
        )
        documents = replace(documents, mime_types=pc.coalesce(declared, documents.mime_types))
    if not any(file.sidecar or file.layout_fields for file in files):
        return [documents]
    fields = _layout_fields(files, items, options)
    return [with_further_fields(replace(documents, layout_fields=fields), DictRecords(fields).text)]


def _layout_fields(
    files: Sequence[SourceFile], items: Sequence[Item], options: Options
) -> list[dict[str, Any]]:
    in_folders = DictRecords([file.layout_fields for file in files if file.layout_fields])
    left_out().add_fields(in_folders.other_fields(used_fields(options)))
    pairs = zip(files, items, strict=True)
    contents = {file.location: item.content for file, item in pairs if not file.caption}

    def fields_in(sidecar: SourceFile) -> dict[str, Any] | None:
        if sidecar.size > limits.SIDECAR_BYTES:
            return None
        # A streamed member can't be read again, and a file of this block need not be.
        for data in sidecar.content, contents.get(sidecar.location):
            if isinstance(data, bytes):
                return sidecars.fields_in(data)
        return sidecars.fields_in(sidecar.read())

    rows: list[dict[str, Any]] = []
    for sidecar, sample in groupby(files, lambda file: file.sidecar):
        fields = fields_in(sidecar) if sidecar else {}
        for file in sample:
            if fields is None:
                left_out().add_records(UNREAD_SIDECARS, file.name)
            rows.append((file.layout_fields or {}) | (fields or {}))
    return rows
