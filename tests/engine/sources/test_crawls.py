"""WARC and WET: which records are documents, how they are decoded, and what their headers say."""

import gzip
import zlib

import pyarrow as pa
import pytest

from tests.engine.sources.test_formats import ids, ids_in
from tests.support.corpora import put

PAGE = "<p>Ein Bär.</p>".encode() * 40
GZIPPED = gzip.compress(PAGE)


def record(block, kind="response", uri="https://a.example/", headers=""):
    target = f"WARC-Target-URI: {uri}\r\n" if uri else ""
    head = f"WARC/1.1\r\nWARC-Type: {kind}\r\n{target}{headers}Content-Length: {len(block)}\r\n\r\n"
    return head.encode() + block + b"\r\n\r\n"


def http(body, *headers, status="200 OK"):
    return "\r\n".join([f"HTTP/1.1 {status}", *headers, "", ""]).encode() + body


def chunked(body, end=b"0\r\n\r\n"):
    parts = body[:9], body[9:]
    return b"".join(b"%x;x=y\r\n%s\r\n" % (len(part), part) for part in parts) + end


@pytest.mark.parametrize("workers", [1, 2])
def test_every_record_is_sealed_or_counted(sealed, workers):
    records = [
        record(b"software: x", "warcinfo", None),
        record(b"a.example. 60 IN A 192.0.2.1", uri="dns:a.example"),
        record(b"GET / HTTP/1.1", "request"),
        record(http(b"a"), uri="HTTPS://a.example/"),
        record(http(b"b", status="404 Not Found"), uri=None),
        record(b"c", "resource"),
        record(http(b""), "revisit"),
        record(b"log", "resource", "metadata://gnu.org/software/wget/warc/wget.log"),
    ]
    assert ids_in(sealed(put("a.warc", b"".join(records)), "--workers", workers)) == ids("abc")
    for number, kind in {
        1: "warcinfo",
        2: "dns:",
        3: "request",
        7: "revisit",
        8: "metadata:",
    }.items():
        assert f"1 {kind} records: a.warc#record={number}\n" in sealed.summary
    assert "by HTTP status, 200: 1 · 404: 1\n" in sealed.summary


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (GZIPPED, ["content-encoding: GZIP"]),
        (gzip.compress(PAGE[:5]) + gzip.compress(PAGE[5:]), ["Content-Encoding: x-gzip"]),
        (chunked(GZIPPED), ["Content-Encoding: gzip", "Transfer-Encoding: chunked"]),
        (chunked(PAGE, b"0\r\nExpires: 0\r\n\r\n"), ["Transfer-Encoding: chunked"]),
        (zlib.compress(PAGE), ["Content-Encoding: deflate"]),
        (zlib.compress(PAGE, wbits=-15), ["Content-Encoding: deflate"]),
        (pa.compress(PAGE, "zstd", asbytes=True), ["Content-Encoding: zstd"]),
        (pa.compress(GZIPPED, "brotli", asbytes=True), ["Content-Encoding: gzip, br"]),
        *((PAGE, [f"Content-Encoding: {stale}"]) for stale in ("gzip", "br", "deflate", "UTF-8")),
        (PAGE, ["Transfer-Encoding: chunked"]),
    ],
    ids=range(13),
)
def test_a_page_is_decoded(sealed, body, headers):
    assert ids_in(sealed(put("a.warc", record(http(body, *headers))))) == ids([PAGE])


@pytest.mark.parametrize(
    ("body", "header"),
    [
        (chunked(PAGE)[:-30], "Transfer-Encoding: chunked"),
        (b"1\r\nab\r\n0\r\n\r\n", "Transfer-Encoding: chunked"),
        (GZIPPED[:-9], "Content-Encoding: gzip"),
        (pa.compress(PAGE, "zstd", asbytes=True)[:-3], "Content-Encoding: zstd"),
        (pa.compress(PAGE, "brotli", asbytes=True)[:-3], "Content-Encoding: br"),
    ],
    ids=range(5),
)
def test_a_broken_body_is_never_sealed_half_decoded(sealed, body, header):
    assert ids_in(sealed(put("a.warc", record(http(body, header)) + record(http(b"a"))))) == ids(
        "a"
    )
    assert "1 responses whose body can't be decoded: a.warc#record=1" in sealed.summary


def test_a_body_that_the_crawler_cut_is_sealed_as_far_as_it_goes(sealed):
    block = http(chunked(PAGE, b"")[:-12], "Transfer-Encoding: chunked")
    rows = sealed(put("a.warc", record(block, headers="WARC-Truncated: length\r\n")))
    assert ids_in(rows) == ids([PAGE[:-10]])


def test_a_page_that_decodes_past_the_limit(refused, monkeypatch):
    monkeypatch.setattr("attestrum_engine.base.limits.RECORD_BYTES", 2**20)
    block = http(gzip.compress(bytes(2**22)), "Content-Encoding: gzip")
    assert "once decoded, is over the limit" in refused(put("a.warc", record(block)))


@pytest.mark.parametrize("kind", ["response", "continuation"])
def test_a_segment_is_refused(refused, kind):
    data = record(http(b"a"), kind, headers="WARC-Segment-Number: 1\r\n")
    assert "record 1: is one segment" in refused(put("a.warc", data))


@pytest.mark.parametrize(
    ("headers", "signals"),
    [
        (["TDM-Reservation: 0", "tdm-reservation: 1"], {"tdmrep_reservation": 1}),
        (["tdm-reservation: maybe"], {}),
        (["tdm-policy: https://a.example/p"], {"tdmrep_policy_url": "https://a.example/p"}),
        (["Content-Usage: train-ai=n"], {"aipref_usage_pref": "train-ai=n"}),
        (["X-Robots-Tag: noindex,\r\n NoAI"], {"robots_disallow": True, "robots_user_agent": "*"}),
        (
            ["X-Robots-Tag: CCBot: max-snippet: 5, noai"],
            {"robots_disallow": True, "robots_user_agent": "CCBot"},
        ),
        (["X-Robots-Tag: noindex, noimageai"], {}),
        (["Included: maybe", "Robots-Disallow: true"], {}),
    ],
    ids=range(8),
)
def test_headers_give_signals(sealed, headers, signals):
    (row,) = sealed(put("a.warc", record(http(b"a", *headers))))
    assert {name: value for name, value in row["signals"].items() if value} == signals


def test_the_first_language_of_a_wet_record(sealed):
    data = record(b"a", "conversion", headers="WARC-Identified-Content-Language: deu,eng\r\n")
    rows = sealed(put("a.wet", data + record(b"b", "conversion")))
    assert [row["language"] for row in rows] == ["de", None]


def test_map_reaches_any_header(sealed):
    block = http(b"a", "Content-Language: fr, en", "License: MIT", "WARC-Collection: forged")
    put("a.warc", record(block, headers="WARC-Collection: news\r\n"))
    assert sealed("a.warc")[0]["license_spdx"] is None
    maps = "language=content-language", "license_spdx=License", "source_dataset_id=WARC-Collection"
    (row,) = sealed("a.warc", *(f"--map={one}" for one in maps))
    assert (row["language"], row["license_spdx"], row["source_dataset_id"]) == ("fr", "MIT", "news")
