"""The documents of a small corpus file, as the format's usual reader finds them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import tarfile
import zipfile
from pathlib import PurePath

import pyarrow as pa
import pyarrow.parquet as pq

_DECOMPRESSORS = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zst": lambda data: pa.CompressedInputStream(pa.BufferReader(data), "zstd").read(),
}
_RECORDS = {
    ".jsonl": lambda data: [json.loads(line) for line in data.split(b"\n") if line.strip()],
    ".json": json.loads,
    ".csv": lambda data: csv.DictReader(io.StringIO(data.decode(), newline="")),
    ".parquet": lambda data: pq.read_table(pa.BufferReader(data), columns=["text"]).to_pylist(),
    ".arrow": lambda data: pa.ipc.open_stream(data).read_all().select(["text"]).to_pylist(),
}


def documents(name, data):
    suffix = PurePath(name).suffix
    if suffix in _DECOMPRESSORS:
        return documents(PurePath(name).stem, _DECOMPRESSORS[suffix](data))
    if suffix in _RECORDS:
        return [record["text"] for record in _RECORDS[suffix](data)]
    return {".tar": _members_of_tar, ".zip": _members_of_zip, ".warc": _pages}[suffix](data)


def _members_of_tar(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return [archive.extractfile(member).read() for member in archive if member.isfile()]


def _members_of_zip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return [archive.read(member) for member in archive.infolist() if not member.is_dir()]


def _pages(data):
    """The body of each response, by ISO 28500's framing and HTTP's chunks."""
    pages = []
    while data.strip():
        head, _, rest = data.partition(b"\r\n\r\n")
        length = int(re.search(rb"(?im)^content-length: *(\d+)", head)[1])
        block, data = rest[:length], rest[length:].lstrip()
        if not re.search(rb"(?im)^warc-type: *response\r$", head):
            continue
        if not re.match(rb"\s*HTTP/[\d.]+ +\d{3}", block):
            pages.append(block)
        else:
            headers, body = [*re.split(rb"\n\r?\n", block, maxsplit=1), b""][:2]
            is_chunked = re.search(rb"(?im)^transfer-encoding: *chunked\r?$", headers)
            pages.append(_unchunked(body) if is_chunked else body)
    return [page for page in pages if page is not None]


def _unchunked(body):
    """Crawlers often store a decoded body under the old header, so what has no chunks stays."""
    page, rest = b"", body
    while size := re.match(rb"([0-9a-fA-F]{1,16}) *\r?\n", rest):
        end = size.end() + int(size[1], 16)
        if end == size.end():
            return page
        if not rest[end:].startswith((b"\r\n", b"\n")):
            return None
        page, rest = page + rest[size.end() : end], rest[end:].partition(b"\n")[2]
    return body if rest is body else None
