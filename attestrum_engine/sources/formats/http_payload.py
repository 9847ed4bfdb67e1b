"""An HTTP response as a crawler stored it: its status, its headers, and the page that it carries."""

import re
import zlib
from typing import NamedTuple

import pyarrow as pa

from attestrum_engine.base import limits
from attestrum_engine.sources.labelling.crawl_fields import Headers, by_name

_STATUS = re.compile(rb"\s*HTTP/[\d.]+ +(\d{3})", re.IGNORECASE)
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_HEADER = re.compile(r"\n([^:\n]+):(.*)")
_FOLD = re.compile(r"\r?\n[ \t]+")
_CHUNK = re.compile(rb"([0-9a-fA-F]{1,16})[ \t]*(;[^\r\n]*)?\r?\n")
_LINE_END = re.compile(rb"\r?\n")
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"


class BrokenBodyError(Exception):
    pass


class Response(NamedTuple):
    status: str
    headers: Headers
    body: bytes
    follows_interim: bool

    def codings(self, header: str) -> list[str]:
        values = self.headers.get(header)
        return [coding.strip() for coding in ",".join(values).lower().split(",")] if values else []


def parse_response(block: bytes) -> Response | None:
    """None if the block does not start as an HTTP response."""
    status = _STATUS.match(block)
    if not status:
        return None
    end = _END_OF_HEAD.search(block, status.end())
    follows_interim = False
    # 100 Continue and 103 Early Hints come before the response itself.
    while status[1].startswith(b"1") and end and (later := _STATUS.match(block, end.end())):
        status, end, follows_interim = later, _END_OF_HEAD.search(block, later.end()), True
    lines = block[status.end() : end.start() if end else None]
    try:
        head = lines.decode()
    except UnicodeDecodeError:
        head = lines.decode("latin-1")  # HTTP's own charset for headers.
    if "\n " in head or "\n\t" in head:
        head = _FOLD.sub(" ", head)
    headers = by_name(_HEADER.findall(head))
    body = block[end.end() :] if end else b""
    return Response(status[1].decode(), headers, body, follows_interim)


def unchunked(response: Response, *, is_truncated: bool) -> bytes:
    """Crawlers often store a decoded body under the old header, so what has no chunks stays."""
    body = response.body
    if "chunked" not in response.codings("transfer_encoding") or not _CHUNK.match(body):
        return body
    chunks, at = list[bytes](), 0
    while size := _CHUNK.match(body, at):
        end = size.end() + int(size[1], 16)
        if end == size.end():
            return b"".join(chunks)
        chunks.append(body[size.end() : end])
        line_end = _LINE_END.match(body, end) if end < len(body) else None
        at = line_end.end() if line_end else end
        if not line_end:
            break
    if is_truncated and b"\n" not in body[at:]:
        return b"".join(chunks)
    raise BrokenBodyError


def decompressed(response: Response, body: bytes, *, is_truncated: bool) -> bytes:
    """At most one byte more than a record may have. Here too a decoded body stays."""
    codings = [*response.codings("content_encoding"), *response.codings("transfer_encoding")]
    for coding in reversed(codings):
        if not body or len(body) > limits.RECORD_BYTES:
            break
        try:
            body = _decoded(coding, body, is_truncated)
        except (zlib.error, OSError, pa.ArrowException, BrokenBodyError):
            if not _is_text(body):
                raise BrokenBodyError from None
    return body


def _decoded(coding: str, body: bytes, is_truncated: bool) -> bytes:
    if coding in ("gzip", "x-gzip") and body.startswith(_GZIP):
        return _inflated(body, 16 + zlib.MAX_WBITS, is_truncated)
    if coding == "deflate":  # Servers send it with zlib's header and without.
        has_header = body[0] & 15 == 8 and not int.from_bytes(body[:2]) % 31
        bits = zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS
        return _inflated(body, bits, is_truncated and has_header)
    if coding == "br" or (coding == "zstd" and body.startswith(_ZSTD)):
        codec = "brotli" if coding == "br" else coding
        stream, page = pa.CompressedInputStream(pa.BufferReader(body), codec), bytearray()
        while len(page) <= limits.RECORD_BYTES and (piece := stream.read(1 << 18)):
            page += piece
        return bytes(page)
    if coding in ("compress", "x-compress", "dcb", "dcz", "sdch"):
        raise BrokenBodyError
    return body  # Such as identity, or a charset in the wrong header.


def _inflated(body: bytes, window_bits: int, is_truncated: bool) -> bytes:
    members, room = [], limits.RECORD_BYTES + 1
    while True:
        inflater = zlib.decompressobj(window_bits)
        members.append(inflater.decompress(body, room))
        room, body = room - len(members[-1]), inflater.unused_data
        if room and not (inflater.eof or is_truncated):
            raise BrokenBodyError
        if body and window_bits < 0:  # With no checksum, text may pass for a short stream.
            raise BrokenBodyError
        if not room or not body.startswith(_GZIP):
            return b"".join(members)


def _is_text(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True
