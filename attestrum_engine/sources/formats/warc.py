"""WARC and WET: the payload of each `response`, and each `conversion` record."""

import io
from collections.abc import Iterator
from typing import Any

from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecordLoader

from attestrum_engine.base import limits
from attestrum_engine.sources.documents import Item
from attestrum_engine.sources.file import SourceFile, Stream


def items(file: SourceFile, raw: Stream) -> Iterator[Item]:
    # warcio's own iterator passes over cut-off and misplaced records, so we step through them.
    loader = ArcWarcRecordLoader(verify_http=False)
    number = 0
    with file.decompressed(raw) as stream:
        while line := stream.readline(1 << 16):
            if line.isspace():
                continue
            number += 1
            try:
                record = loader.parse_record_stream(stream, line, "warc", no_record_parse=True)
            except ArchiveLoadFailed:
                raise file.fault(
                    f"record {number}: does not start as a WARC record should"
                ) from None
            if (record.length or 0) > limits.RECORD_BYTES:
                raise file.too_large(f"record {number}")
            block = record.raw_stream.read(record.length or 0)
            if len(block) != record.length or not stream.readline(2).isspace():
                raise file.fault(f"record {number}: is cut off, or its Content-Length is wrong")
            if record.rec_type in ("response", "conversion"):
                yield _item(loader, record, block, f"{file.name}#record={number}")


def _item(loader: Any, record: Any, block: bytes, place: str) -> Item:
    uri, payload = record.rec_headers.get_header("WARC-Target-URI"), io.BytesIO(block)
    mime_type = record.content_type
    if http := loader.load_http_headers(record.rec_type, uri or "", payload, len(block)):
        mime_type = http.get_header("Content-Type")
        is_chunked = "chunked" in (http.get_header("Transfer-Encoding") or "").lower()
        block = (ChunkedDataReader(payload) if is_chunked else payload).read()
    fields = {
        "source_url": uri,
        "fetched_at": record.rec_headers.get_header("WARC-Date"),
        "mime_type": mime_type,
    }
    return Item(block, place, fields)
