"""WARC and WET: each response's page, each resource and each conversion. The rest is counted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecordLoader

from attestrum_engine.base import limits
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.manifest.recipe_rules import CRAWLED_PAGES, recut, refusal
from attestrum_engine.sources import memory
from attestrum_engine.sources.documents import Item
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.formats import http_payload
from attestrum_engine.sources.labelling.crawl_fields import Headers, by_name, crawl_fields
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.skipped import left_out

_WITH_PAYLOAD = ("response", "resource", "conversion")
_WITHOUT_PAYLOAD = ("warcinfo", "request", "metadata", "revisit")
_WEB = ("http:", "https:")
# Lookups, and the logs that Wget and Browsertrix keep among their resources.
_CRAWLERS_OWN = re.compile(r"(dns|whois|metadata|urn:pageinfo):", re.IGNORECASE)


class _Record(NamedTuple):
    number: int
    type: str
    uri: str
    headers: Headers
    block: bytes


def items(file: SourceFile, raw: Stream, options: Options) -> Iterator[Item]:
    for record in _records(file, raw):
        number, kind, uri = record.number, record.type.lower(), record.uri
        place = f"{file.name}#record={number}"
        is_segment = "warc_segment_number" in record.headers and kind in _WITH_PAYLOAD
        if is_segment or kind == "continuation":
            problem = Message(
                f"record {number}: is one segment of a longer record. Join the segments first, or "
                "seal the file as it is with ",
                Option("whole_files", True),
            )
            raise refusal(CRAWLED_PAGES, file.fault(problem))
        if kind in _WITHOUT_PAYLOAD:
            left_out().add_records(f"{kind} records", place)
        elif kind not in _WITH_PAYLOAD:
            left_out().add_records("records of an unknown WARC-Type", place)
        elif own := _CRAWLERS_OWN.match(uri):
            left_out().add_records(f"{own[0].lower()} records", place)
            if kind != "resource":
                recut(CRAWLED_PAGES, file.name)
        elif item := _item(file, record, place, options):
            if record.type not in ("response", "conversion"):
                recut(CRAWLED_PAGES, file.name)
            yield item


def _records(file: SourceFile, raw: Stream) -> Iterator[_Record]:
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
            memory.make_room(record.length or 0)
            block = record.raw_stream.read(record.length or 0)
            if len(block) != record.length or not stream.readline(2).isspace():
                raise file.fault(f"record {number}: is cut off, or its Content-Length is wrong")
            headers = by_name(record.rec_headers.headers)
            uri = headers.get("warc_target_uri", [""])[0]
            yield _Record(number, record.rec_type or "", uri, headers, block)


def _item(file: SourceFile, record: _Record, place: str, options: Options) -> Item | None:
    number, kind, uri, headers, block = record
    is_response = kind.lower() == "response"
    response = http_payload.parse_response(block) if is_response else None
    # Release 0.1.0 went by the URI alone, in lower case.
    if is_response and block and uri.startswith(_WEB) != bool(response):
        recut(CRAWLED_PAGES, file.name)
    if response is None:
        return Item(block, place, crawl_fields(headers, None, options))

    is_truncated = "warc_truncated" in headers
    try:
        body = http_payload.unchunked(response, is_truncated=is_truncated)
        page = http_payload.decompressed(response, body, is_truncated=is_truncated)
    except http_payload.BrokenBodyError:
        recut(CRAWLED_PAGES, file.name)
        left_out().add_records("responses whose body can't be decoded", place)
        return None
    if len(page) > limits.RECORD_BYTES:
        raise refusal(CRAWLED_PAGES, file.too_large(f"record {number}, once decoded,"))
    has_odd_chunks = body is not response.body and not response.body.endswith(b"0\r\n\r\n")
    # Release 0.1.0 took trailers, and the headers after an interim response, for part of the page.
    if page is not body or has_odd_chunks or response.follows_interim:
        recut(CRAWLED_PAGES, file.name)
    left_out().statuses[response.status] += 1
    return Item(page, place, crawl_fields(headers, response.headers, options))
